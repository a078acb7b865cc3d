package alerts

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"payrecon/internal/secret"
	"payrecon/reconcile"
)

const (
	checkTimeout  = 5 * time.Second
	postTimeout   = 30 * time.Second
	uploadTimeout = 5 * time.Minute
)

// Slack posts reports by bot token or incoming webhook.
type Slack struct {
	// Shop, if set, is named in every message.
	Shop string

	// Pages, if set, is the address of the review pages, to which each case then links.
	Pages string

	settings SlackSettings
	zone     *time.Location
	api      *slack.Client
	redact   func(string) string
}

var _ reconcile.Notifier = (*Slack)(nil)

// NewSlack checks the settings, without any I/O. A bad one is a *sources.SettingError. Messages give times in zone.
func NewSlack(settings SlackSettings, zone *time.Location) (*Slack, error) {
	settings = settings.trimmed()
	if err := settings.validate(); err != nil {
		return nil, err
	}
	apiURL := strings.TrimRight(cmp.Or(settings.APIURL, slack.APIURL), "/") + "/"
	client := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return &Slack{
		settings: settings,
		zone:     zone,
		api:      slack.New(string(settings.Token), slack.OptionAPIURL(apiURL), slack.OptionHTTPClient(client), slack.OptionAppLevelToken(string(settings.appToken()))),
		redact:   secret.Redactor(settings.Token, settings.WebhookURL, settings.appToken()),
	}, nil
}

// Check asks Slack whether it knows the token. A webhook cannot be tried without posting, and an
// outage is no reason to skip a run.
func (s *Slack) Check(ctx context.Context) error {
	if s.settings.Token == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	if _, err := s.api.AuthTestContext(ctx); slices.Contains(wrongToken, slackErrorCode(err)) {
		return &reconcile.SetupError{Reason: "slack.token: Slack answered " + slackErrorCode(err) + "; " + tokenRemedy}
	}
	return nil
}

// Send posts the summary, and then the details, the CSV and the workbook in its thread. After each step it saves what is left to post.
func (s *Slack) Send(ctx context.Context, stored []byte, save func(rest []byte) error) error {
	m, err := decode(stored)
	if err != nil {
		return fmt.Errorf("slack: %w", err)
	}
	channel, setting := s.settings.destination(m.Teams)
	switch {
	case setting == "":
		return nil // The main channel's message holds the team's findings too.
	case s.settings.Token == "":
		return s.explain(s.sendByWebhook(ctx, m), "post the summary", "slack.webhook_url")
	}
	if m.Thread != nil && !sameChannel(m.Thread.Channel, channel) {
		m.Thread = nil
	}
	for mayMove := m.Thread != nil; ; {
		step, err := s.sendNext(ctx, m, channel)
		if mayMove && slices.Contains(threadGone, slackErrorCode(err)) {
			// An earlier try's thread is out of reach, as with a token of another workspace.
			m.Thread, mayMove = nil, false
			continue
		}
		if err != nil || m.done() {
			return s.explain(err, step+" "+channel, setting)
		}
		rest, err := m.encode()
		if err == nil {
			err = save(rest)
		}
		if err != nil {
			return fmt.Errorf("slack: save what is left to post: %w", err)
		}
	}
}

// sendNext makes one post or upload and, if that worked, takes it off the message.
func (s *Slack) sendNext(ctx context.Context, m *message, channel string) (step string, err error) {
	switch {
	case m.Thread == nil:
		text, blocks := s.threadOpening(m)
		if m.Thread, err = s.post(ctx, channel, "", text, blocks); err == nil {
			m.Summary = nil
		}
		return "post the summary to", err
	case len(m.Details) > 0:
		if _, err = s.post(ctx, m.Thread.ChannelID, m.Thread.TS, "Details of the payment reconciliation", m.Details[0]); err == nil {
			m.Details = m.Details[1:]
		}
		return "the summary is posted; add the details in", err
	case m.File != nil:
		if err = s.upload(ctx, m.Thread, m.File); err == nil {
			m.File = nil
		}
	case m.Workbook != nil:
		if err = s.upload(ctx, m.Thread, m.Workbook); err == nil {
			m.Workbook = nil
		}
		return "the summary is posted; upload the workbook to", err
	}
	return "the summary is posted; upload the CSV to", err
}

// threadOpening is a thread's first post: the summary or, if that went to another thread, a line that refers to it.
func (s *Slack) threadOpening(m *message) (text string, blocks []block) {
	if len(m.Summary) == 0 {
		text = "The rest of an earlier payment reconciliation is in this thread: " + m.Run
		return text, []block{{plain, text}}
	}
	if mention := s.settings.mention(); m.Urgent && mention != "" {
		return mention + " " + m.Headline, slices.Insert(slices.Clone(m.Summary), 1, block{markup, mention + " there is a new critical case"})
	}
	return m.Headline, m.Summary
}

func (s *Slack) post(ctx context.Context, channel, threadTS, text string, blocks []block) (*thread, error) {
	options := []slack.MsgOption{
		slack.MsgOptionText(text, false), slack.MsgOptionBlocks(slackBlocks(blocks)...),
		slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl(),
	}
	if threadTS != "" {
		options = append(options, slack.MsgOptionTS(threadTS))
	}
	posted := &thread{Channel: channel}
	err := retryThrottled(ctx, postTimeout, func(ctx context.Context) (err error) {
		posted.ChannelID, posted.TS, err = s.api.PostMessageContext(ctx, channel, options...)
		if err == nil && posted.TS == "" {
			return errors.New("the answer is not Slack's; check slack.api_url")
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return posted, nil
}

func (s *Slack) upload(ctx context.Context, t *thread, f *file) error {
	content, err := decompress(f.Gzipped)
	if err != nil {
		return err
	}
	return retryThrottled(ctx, uploadTimeout, func(ctx context.Context) error {
		_, err := s.api.UploadFileContext(ctx, slack.UploadFileParameters{
			Filename: f.Name, Title: f.Name, FileSize: len(content), Reader: bytes.NewReader(content),
			Channel: t.ChannelID, ThreadTimestamp: t.TS,
		})
		return err
	})
}
