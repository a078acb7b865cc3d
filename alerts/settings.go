// Package alerts tells people about a run.
package alerts

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"payrecon/internal/secret"
	"payrecon/internal/strictyaml"
	"payrecon/sources"
)

// SlackSettings is the `slack:` section. It needs Token and Channel, or WebhookURL.
type SlackSettings struct {
	Token      secret.Value `yaml:"token"`
	Channel    string       `yaml:"channel"`
	WebhookURL secret.Value `yaml:"webhook_url"`
	APIURL     string       `yaml:"api_url"`
	// Mention is who to notify of a new critical finding: a user group's or a member's id, "here" or "channel".
	Mention string `yaml:"mention"`
	// Teams gives a team of the rule table its own channel.
	Teams map[string]string `yaml:"teams"`
	// Command turns on /payrecon.
	Command *CommandSettings `yaml:"command"`
}

// CommandSettings is the `slack.command:` section.
type CommandSettings struct {
	AppToken secret.Value `yaml:"app_token"`
	// Channels are the only ones in which the command is answered, each by its name or id.
	Channels []string `yaml:"channels"`
}

func (s SlackSettings) appToken() secret.Value {
	if s.Command == nil {
		return ""
	}
	return secret.Value(strings.TrimSpace(string(s.Command.AppToken)))
}

var (
	tokenForm   = regexp.MustCompile(`^[!-~]+$`)
	channelForm = regexp.MustCompile(`^#?[^\s#,/]+$`)
	idForm      = regexp.MustCompile(`^[SUW][A-Z0-9]{2,}$`)
)

const channelRemedy = `give one channel's id, or its name in quotes, such as "#payments" (without quotes, YAML reads # as a comment)`

// trimmed drops the line break that a secret read from a file often ends with.
func (s SlackSettings) trimmed() SlackSettings {
	s.Token = secret.Value(strings.TrimSpace(string(s.Token)))
	s.WebhookURL = secret.Value(strings.TrimSpace(string(s.WebhookURL)))
	s.Channel = strings.TrimSpace(s.Channel)
	s.Mention = strings.TrimPrefix(strings.TrimSpace(s.Mention), "@")
	return s
}

// validate quotes no value, since a secret may have been put in the wrong place.
func (s SlackSettings) validate() error {
	bad := func(setting, remedy string) error { return &sources.SettingError{Setting: setting, Remedy: remedy} }
	switch {
	case s.Token == "" && s.WebhookURL == "":
		return bad("token", "give a bot token and a channel, or a webhook_url; remove the slack section to post nothing")
	case s.Token != "" && s.WebhookURL != "":
		return bad("webhook_url", "give either token or webhook_url; only a token can post the details and the CSV")
	case isHTTP(string(s.Token)):
		return bad("token", "this is a URL; put an incoming webhook's URL under webhook_url")
	case s.Token != "" && !tokenForm.MatchString(string(s.Token)):
		return bad("token", "it holds a space or an unusual character; copy the Bot User OAuth Token (xoxb-…) again")
	case s.Token != "" && !channelForm.MatchString(s.Channel):
		return bad("channel", channelRemedy)
	case s.WebhookURL != "" && !isHTTP(string(s.WebhookURL)):
		return bad("webhook_url", "give the incoming webhook's whole URL, which starts with https://hooks.slack.com/")
	case s.APIURL != "" && !isHTTP(s.APIURL):
		return bad("api_url", "give a whole URL, such as https://slack.com/api/")
	case s.Mention != "" && s.mention() == "":
		return bad("mention", "give here, channel, or the id of a user group (S…) or member (U…); Slack cannot mention by name")
	case len(s.Teams) > 0 && s.Token == "":
		return bad("teams", "a webhook posts to one channel only; use a token, or remove teams")
	case s.Command != nil && !strings.HasPrefix(string(s.appToken()), "xapp-"):
		return bad("command.app_token", appTokenRemedy)
	case s.Command != nil && (len(s.Command.Channels) == 0 || slices.ContainsFunc(s.Command.Channels, notChannel)):
		return bad("command.channels", `list the channels in which /payrecon works, by id or by name in quotes, such as ["#support"]`)
	}
	for _, team := range slices.Sorted(maps.Keys(s.Teams)) {
		if !channelForm.MatchString(s.Teams[team]) {
			return bad("teams."+team, channelRemedy)
		}
	}
	return nil
}

// CheckTeams refuses a team that no rule names, whose channel would stay silent for ever.
func (s SlackSettings) CheckTeams(known []string) error {
	known = slices.Compact(slices.Sorted(slices.Values(known)))
	for _, team := range slices.Sorted(maps.Keys(s.Teams)) {
		if !slices.Contains(known, team) {
			return &sources.SettingError{Setting: "teams." + team, Remedy: "no rule names this team; " + strictyaml.Suggest(team, known)}
		}
	}
	return nil
}

func notChannel(text string) bool { return !channelForm.MatchString(text) }

func isHTTP(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "https" || u.Scheme == "http") && u.Host != ""
}

// mention is Slack's markup for the setting, or blank.
func (s SlackSettings) mention() string {
	switch {
	case s.Mention == "here" || s.Mention == "channel":
		return "<!" + s.Mention + ">"
	case !idForm.MatchString(s.Mention):
		return ""
	case s.Mention[0] == 'S':
		return "<!subteam^" + s.Mention + ">"
	}
	return "<@" + s.Mention + ">"
}

// teamsByChannel groups the teams that have a channel other than the main one.
func (s SlackSettings) teamsByChannel() [][]string {
	var groups [][]string
	for _, team := range slices.Sorted(maps.Keys(s.Teams)) {
		channel := s.Teams[team]
		if i := slices.IndexFunc(groups, func(g []string) bool { return sameChannel(s.Teams[g[0]], channel) }); i >= 0 {
			groups[i] = append(groups[i], team)
		} else if !sameChannel(channel, s.Channel) {
			groups = append(groups, []string{team})
		}
	}
	return groups
}

// destination returns the channel that the current settings give the teams (the main one for no teams), and the name of that setting. The
// name is blank if the teams no longer have a channel of their own.
func (s SlackSettings) destination(teams []string) (channel, setting string) {
	if len(teams) == 0 {
		return s.Channel, "slack.channel"
	}
	for _, team := range teams {
		if channel := s.Teams[team]; channel != "" && !sameChannel(channel, s.Channel) {
			return channel, "slack.teams." + team
		}
	}
	return "", ""
}

func sameChannel(a, b string) bool { return strings.TrimPrefix(a, "#") == strings.TrimPrefix(b, "#") }
