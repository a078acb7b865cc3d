package alerts

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/slack-go/slack"
)

// sendByWebhook posts the summary unless it is already posted. A webhook can neither thread nor upload.
func (s *Slack) sendByWebhook(ctx context.Context, m *message) error {
	if len(m.Summary) == 0 {
		return nil
	}
	text, blocks := s.threadOpening(m)
	return s.postToWebhook(ctx, &slack.WebhookMessage{
		Text: text, Blocks: &slack.Blocks{BlockSet: slackBlocks(blocks)}, UnfurlLinks: new(false), UnfurlMedia: new(false),
	})
}

func (s *Slack) postToWebhook(ctx context.Context, post *slack.WebhookMessage) error {
	return postTo(ctx, string(s.settings.WebhookURL), post)
}

// postTo takes the address of an incoming webhook, or a command's response URL.
func postTo(ctx context.Context, address string, post *slack.WebhookMessage) error {
	return retryThrottled(ctx, postTimeout, func(ctx context.Context) error {
		return slack.PostWebhookCustomHTTPContext(ctx, address, &http.Client{Transport: webhookTransport{}}, post)
	})
}

var codeForm = regexp.MustCompile(`^[a-z_]{1,60}$`)

// webhookTransport reads the answer's body, which slack-go drops. It holds the reason for a refusal,
// and tells a delivery from the web page or redirect that a mistyped URL leads to.
type webhookTransport struct{}

func (webhookTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil || response.StatusCode == http.StatusTooManyRequests || response.StatusCode >= http.StatusInternalServerError {
		return response, err
	}
	defer func() { _ = response.Body.Close() }()
	// An error in reading the body is ignored. Treating it as a failure would post a delivered message again.
	body, _ := io.ReadAll(io.LimitReader(response.Body, 256))
	switch text := strings.TrimSpace(string(body)); {
	case response.StatusCode == http.StatusOK && !strings.HasPrefix(text, "<"):
		return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
	case codeForm.MatchString(text):
		return nil, slack.SlackErrorResponse{Err: text}
	}
	return nil, fmt.Errorf("the answer (HTTP %d) is not a Slack webhook's; check slack.webhook_url", response.StatusCode)
}
