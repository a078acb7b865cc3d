package fakeslack

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
)

type conversation struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Private bool   `json:"is_private"`
}

// SetScopes sets the scopes that replies show and that users.conversations asks for. They start as chat:write and files:write.
func (s *Slack) SetScopes(scopes ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scopes = scopes
}

// Join makes users.conversations list the channel.
func (s *Slack) Join(channel string, private bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	id, name, _ := s.channel(channel)
	s.joined = append(s.joined, conversation{id, strings.TrimPrefix(name, "#"), private})
}

// conversations has one channel on a page, since Slack may return fewer than the limit.
func (s *Slack) conversations(r *http.Request) (reply answer) {
	private, scope := r.FormValue("types") == "private_channel", "channels:read"
	if private {
		scope = "groups:read"
	}
	if !slices.Contains(s.scopes, scope) {
		return answer{Error: "missing_scope", Needed: scope}
	}
	matching := slices.DeleteFunc(slices.Clone(s.joined), func(c conversation) bool { return c.Private != private })
	at, _ := strconv.Atoi(r.FormValue("cursor"))
	reply.Channels = matching[min(at, len(matching)):min(at+1, len(matching))]
	if at+1 < len(matching) {
		reply.Metadata.NextCursor = strconv.Itoa(at + 1)
	}
	return reply
}
