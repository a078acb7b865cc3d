package alerts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/slack-go/slack"

	"payrecon/internal/report"
)

const (
	maxTries = 5
	// A longer wait is left to the next run.
	maxWait = time.Minute
)

// retryThrottled repeats a call that Slack throttled. It repeats nothing else, since after any other failure the message may have been
// posted.
func retryThrottled(ctx context.Context, timeout time.Duration, call func(context.Context) error) error {
	var waited time.Duration
	for try := 1; ; try++ {
		callCtx, cancel := context.WithTimeout(ctx, timeout)
		err := call(callCtx)
		cancel()
		wait, throttled := retryAfter(err)
		waited += wait
		if !throttled || try == maxTries || waited > maxWait {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
	}
}

func retryAfter(err error) (wait time.Duration, throttled bool) {
	if limited, ok := errors.AsType[*slack.RateLimitedError](err); ok {
		return limited.RetryAfter, true
	}
	status, _ := errors.AsType[slack.StatusCodeError](err)
	return time.Second, status.Code == http.StatusTooManyRequests
}

// slackErrorCode is Slack's code for why it refused a call, or blank.
func slackErrorCode(err error) string {
	response, _ := errors.AsType[slack.SlackErrorResponse](err)
	return response.Err
}

var (
	wrongToken = []string{"invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired", "not_allowed_token_type"}
	threadGone = []string{"channel_not_found", "is_archived", "thread_not_found"}
)

const tokenRemedy = "copy the Bot User OAuth Token (xoxb-…) from the Slack app's OAuth & Permissions page"

// explain describes a failure and its remedy. It wraps the error only if it is a cancellation, because HTTP errors quote the secret URL.
func (s *Slack) explain(err error, step, setting string) error {
	if err == nil {
		return nil
	}
	step = s.redact(step)
	if errors.Is(err, context.Canceled) {
		return fmt.Errorf("slack: %s: %w", step, context.Canceled)
	}
	err = withoutURL(err)
	cause := err.Error()
	if response, ok := errors.AsType[slack.SlackErrorResponse](err); ok {
		cause = report.Join("; ", "Slack answered "+response.Err, remedy(response, setting))
	}
	return fmt.Errorf("slack: %s: %s", step, report.Clip(s.redact(cause), 500))
}

func remedy(response slack.SlackErrorResponse, setting string) string {
	switch code := response.Err; {
	case setting == "slack.webhook_url":
		return "create a new incoming webhook and put its URL in " + setting
	case slices.Contains(wrongToken, code):
		return tokenRemedy + " into slack.token"
	case code == "missing_scope":
		return "add " + cmp.Or(response.Needed, "chat:write and files:write") + " to the Slack app's bot scopes and reinstall the app"
	case code == "not_in_channel" || code == "channel_not_found":
		return "invite the app to the channel with /invite, or correct " + setting
	case code == "is_archived":
		return "unarchive the channel, or correct " + setting
	}
	return ""
}
