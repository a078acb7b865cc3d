package fakeslack

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const maxFileBytes = 1 << 30

// answer has the fields of every method's reply.
type answer struct {
	OK        bool           `json:"ok"`
	Error     string         `json:"error,omitempty"`
	Needed    string         `json:"needed,omitempty"`
	Team      string         `json:"team,omitempty"`
	User      string         `json:"user,omitempty"`
	Channel   string         `json:"channel,omitempty"`
	TS        string         `json:"ts,omitempty"`
	URL       string         `json:"url,omitempty"`
	UploadURL string         `json:"upload_url,omitempty"`
	FileID    string         `json:"file_id,omitempty"`
	Files     []fileRef      `json:"files,omitempty"`
	Channels  []conversation `json:"channels,omitempty"`
	Metadata  struct {
		NextCursor string `json:"next_cursor"`
	} `json:"response_metadata,omitzero"`
}

type fileRef struct {
	ID    string `json:"id"`
	Title string `json:"title,omitempty"`
}

type upload struct {
	name      string
	length    int
	content   []byte
	completed bool
}

func (s *Slack) serveAPI(w http.ResponseWriter, r *http.Request) {
	method := r.PathValue("method")
	reply := s.call(method, r)
	reply.OK = reply.Error == ""
	if reply.Error == "missing_scope" && reply.Needed == "" {
		family, _, _ := strings.Cut(method, ".")
		reply.Needed = family + ":write"
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.Header().Set("X-OAuth-Scopes", strings.Join(s.scopes, ","))
	_ = json.NewEncoder(w).Encode(reply)
}

func (s *Slack) call(method string, r *http.Request) answer {
	if method == "apps.connections.open" {
		return s.socket.open(r)
	}
	switch token := cmp.Or(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), r.PostFormValue("token")); {
	case token == "":
		return answer{Error: "not_authed"}
	case token != Token:
		return answer{Error: "invalid_auth"}
	case s.refusals[method] != "":
		return answer{Error: s.refusals[method]}
	}
	switch method {
	case "auth.test":
		return answer{Team: "Demo shop", User: "payrecon"}
	case "users.conversations":
		return s.conversations(r)
	case "chat.postMessage":
		return s.post(r.FormValue("channel"), r.FormValue("thread_ts"), r.FormValue("text"), []byte(r.FormValue("blocks")))
	case "files.getUploadURLExternal":
		return s.startUpload(r)
	case "files.completeUploadExternal":
		return s.completeUpload(r)
	}
	return answer{Error: "unknown_method"}
}

var channelIDForm = regexp.MustCompile(`^[CGD][A-Z0-9]+$`)

// channel finds a channel by name or id, or returns the code that refuses it.
func (s *Slack) channel(nameOrID string) (id, name, refusal string) {
	switch {
	case nameOrID == "":
		return "", "", "channel_not_found"
	case channelIDForm.MatchString(nameOrID):
		id = nameOrID
		name = cmp.Or(s.channels[nameOrID], nameOrID)
	default:
		name = "#" + strings.TrimPrefix(nameOrID, "#")
		id = fmt.Sprintf("C%010X", crc32.ChecksumIEEE([]byte(name)))
		s.channels[id] = name
	}
	return id, name, s.refusals[name]
}

func (s *Slack) threadRefusal(channel, ts string) string {
	if ts == "" || slices.ContainsFunc(s.posts, func(p Post) bool { return p.Channel == channel && p.TS == ts }) {
		return ""
	}
	return "thread_not_found"
}

func (s *Slack) post(channel, threadTS, text string, blocksJSON []byte) answer {
	id, name, refusal := s.channel(channel)
	blocks, invalid := checkMessage(text, blocksJSON)
	if code := cmp.Or(refusal, invalid, s.threadRefusal(name, threadTS)); code != "" {
		return answer{Error: code}
	}
	ts := fmt.Sprintf("1800000000.%06d", len(s.posts)+1)
	s.posts = append(s.posts, Post{name, ts, threadTS, text, blocks})
	return answer{Channel: id, TS: ts}
}

func (s *Slack) startUpload(r *http.Request) answer {
	length, err := strconv.Atoi(r.FormValue("length"))
	switch {
	case err != nil || length <= 0 || r.FormValue("filename") == "":
		return answer{Error: "invalid_arguments"}
	case length > maxFileBytes:
		return answer{Error: "file_upload_size_restricted"}
	}
	id := fmt.Sprintf("F%010d", len(s.uploads)+1)
	s.uploads[id] = &upload{name: r.FormValue("filename"), length: length}
	// RequestURI still has the prefix under which the handler may be mounted.
	prefix := r.RequestURI[:max(0, strings.LastIndex(r.RequestURI, APIPath))]
	return answer{FileID: id, UploadURL: "http://" + r.Host + prefix + "/upload/" + id}
}

// serveUpload takes the bytes raw or as a multipart form.
func (s *Slack) serveUpload(w http.ResponseWriter, r *http.Request) {
	var body io.Reader = r.Body
	if form, err := r.MultipartReader(); err == nil {
		if part, err := form.NextPart(); err == nil {
			body = part
		}
	}
	content, err := io.ReadAll(body)
	u := s.uploads[r.PathValue("id")]
	if err != nil || u == nil || len(content) != u.length {
		http.Error(w, "upload failed", http.StatusBadRequest)
		return
	}
	u.content = content
	_, _ = fmt.Fprintf(w, "OK - %d", len(content))
}

func (s *Slack) completeUpload(r *http.Request) answer {
	var files []fileRef
	if json.Unmarshal([]byte(r.FormValue("files")), &files) != nil || len(files) == 0 {
		return answer{Error: "invalid_arguments"}
	}
	var channel string
	if id := r.FormValue("channel_id"); id != "" {
		if !channelIDForm.MatchString(id) {
			return answer{Error: "invalid_arguments"}
		}
		_, name, refusal := s.channel(id)
		if code := cmp.Or(refusal, s.threadRefusal(name, r.FormValue("thread_ts"))); code != "" {
			return answer{Error: code}
		}
		channel = name
	}
	for _, f := range files {
		u := s.uploads[f.ID]
		if u == nil || u.content == nil || u.completed {
			return answer{Error: "file_not_found"}
		}
		u.completed = true
		s.files = append(s.files, File{channel, r.FormValue("thread_ts"), u.name, u.content})
	}
	return answer{Files: files}
}

func (s *Slack) serveWebhook(w http.ResponseWriter, r *http.Request) {
	var payload struct {
		Text     string          `json:"text"`
		Blocks   json.RawMessage `json:"blocks"`
		ThreadTS string          `json:"thread_ts"`
	}
	if r.URL.Path != WebhookPath {
		http.Error(w, "no_service", http.StatusNotFound)
	} else if json.NewDecoder(r.Body).Decode(&payload) != nil {
		http.Error(w, "invalid_payload", http.StatusBadRequest)
	} else if reply := s.post(WebhookChannel, payload.ThreadTS, payload.Text, payload.Blocks); reply.Error != "" {
		http.Error(w, reply.Error, http.StatusBadRequest)
	} else {
		_, _ = io.WriteString(w, "ok")
	}
}
