package alerts

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"payrecon/internal/checkup"
)

const unreachableRemedy = "check that this machine can reach Slack, and slack.api_url"

// Examine checks the tokens, the bot's scopes and each channel, and posts nothing.
func (s *Slack) Examine(ctx context.Context) []checkup.Result {
	results := s.examinePosting(ctx)
	if s.settings.Command != nil {
		results = append(results, s.examineAppToken(ctx))
	}
	return results
}

// examineAppToken asks for a socket's address and does not connect, since Slack would send commands there.
func (s *Slack) examineAppToken(ctx context.Context) checkup.Result {
	const name = checkup.Name("slack.command.app_token")
	err := retryThrottled(ctx, postTimeout, func(ctx context.Context) error {
		_, _, err := s.api.StartSocketModeContext(ctx)
		return err
	})
	if code := slackErrorCode(err); code != "" {
		return name.Fail("Slack answered %s", code).WithRemedy(appTokenRemedy)
	}
	if err != nil {
		return name.Error(s.explain(err, "test the token", string(name)), unreachableRemedy)
	}
	return name.Pass("it opens Socket Mode")
}

func (s *Slack) examinePosting(ctx context.Context) []checkup.Result {
	const name = checkup.Name("slack.token")
	if s.settings.Token == "" {
		return []checkup.Result{s.examineWebhook(ctx)}
	}
	var identity *slack.AuthTestResponse
	err := retryThrottled(ctx, postTimeout, func(ctx context.Context) (err error) {
		identity, err = s.api.AuthTestContext(ctx)
		return err
	})
	if err != nil {
		return []checkup.Result{name.Error(s.explain(err, "test the token", string(name)), unreachableRemedy)}
	}
	scopes := strings.FieldsFunc(identity.Header.Get("X-Oauth-Scopes"), func(r rune) bool { return r == ',' || r == ' ' })
	// A proxy may drop the header, and then nothing is known to be missing.
	granted := func(scope string) bool { return len(scopes) == 0 || slices.Contains(scopes, scope) }
	token := name.Pass("%s in %s", identity.User, identity.Team)
	if missing := slices.DeleteFunc([]string{"chat:write", "files:write"}, granted); len(missing) > 0 {
		token = name.Fail("it lacks %s", strings.Join(missing, " and ")).WithRemedy("add that to the Slack app's bot scopes and reinstall the app")
	}

	joined, unseen, err := s.joinedChannels(ctx)
	judge := func(name checkup.Name, channel string) checkup.Result {
		switch {
		case slices.ContainsFunc(joined, func(c slack.Channel) bool { return c.ID == channel || sameChannel(c.Name, channel) }):
			return name.Pass("the app is in %s", channel)
		case err != nil:
			return name.Error(s.explain(err, "list the app's channels", string(name)), unreachableRemedy).AsWarning()
		case slices.Contains(unseen, "channels:read"):
			return name.Warn("whether the app is in %s cannot be seen without posting", channel).
				WithRemedy("invite it with /invite; to have that checked, add %s to its bot scopes", strings.Join(unseen, " or, for a private channel, "))
		case len(unseen) > 0:
			return name.Warn("the app is in no public channel %s, and private ones cannot be seen", channel).
				WithRemedy("invite it with /invite, or correct %s; if the channel is private, add groups:read to have it checked", name)
		}
		return name.Fail("the app is not in %s, or the channel is archived", channel).WithRemedy("invite it with /invite, or correct %s", name)
	}
	results := []checkup.Result{token, judge("slack.channel", s.settings.Channel)}
	for _, team := range slices.Sorted(maps.Keys(s.settings.Teams)) {
		results = append(results, judge(checkup.Name("slack.teams").Sub(team), s.settings.Teams[team]))
	}
	return results
}

// examineWebhook sends a message without text, which an incoming webhook refuses with no_text.
func (s *Slack) examineWebhook(ctx context.Context) checkup.Result {
	const name = checkup.Name("slack.webhook_url")
	// A workflow's trigger, or another product's webhook, might act on it.
	if !strings.Contains(string(s.settings.WebhookURL), "/services/") {
		return name.Skip("not checked, as only an incoming webhook of Slack is known to refuse an empty message")
	}
	err := s.postToWebhook(ctx, &slack.WebhookMessage{})
	switch code := slackErrorCode(err); {
	case code == "no_text" || code == "missing_text_or_fallback_or_attachments":
		return name.Pass("Slack knows it, and refused an empty message as it should")
	case err == nil || code == "invalid_payload":
		return name.Warn("it could not be checked, as its answer to an empty message tells nothing").WithRemedy("see whether the first run's summary arrives")
	}
	return name.Error(s.explain(err, "try the webhook", string(name)), "check that this machine can reach Slack")
}

// joinedChannels returns the channels that the app is in, and the missing scopes that hide other channels from it.
func (s *Slack) joinedChannels(ctx context.Context) (channels []slack.Channel, unseen []string, err error) {
	for _, sort := range []struct{ name, scope string }{{"public_channel", "channels:read"}, {"private_channel", "groups:read"}} {
		request := slack.GetConversationsForUserParameters{Types: []string{sort.name}, ExcludeArchived: true, Limit: 200}
		for more := true; more; more = err == nil && request.Cursor != "" {
			err = retryThrottled(ctx, postTimeout, func(ctx context.Context) error {
				page, next, err := s.api.GetConversationsForUserContext(ctx, &request)
				if err == nil {
					channels = append(channels, page...)
					request.Cursor = next
				}
				return err
			})
		}
		if slackErrorCode(err) == "missing_scope" {
			unseen = append(unseen, sort.scope)
		} else if err != nil {
			return channels, unseen, err
		}
	}
	return channels, unseen, nil
}
