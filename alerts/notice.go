package alerts

import (
	"context"
	"fmt"
)

// Failed says why a run left no report. It posts at once, since the cause may be the store that holds the outbox.
func (s *Slack) Failed(ctx context.Context, cause error) error {
	const verdict = "FAILED: the run ended without a report, so mismatches may be missing"
	stored, err := (&message{
		Headline: title(s.Shop) + ". " + verdict,
		Summary: append(paragraphs(markup, "⛔ *"+verdict+"*", shopLine(s.Shop)),
			block{plain, escape(maskEmails(s.redact(cause.Error())), inThread.sentenceBytes)}),
	}).encode()
	if err != nil {
		return fmt.Errorf("slack: %w", err)
	}
	return s.Send(ctx, stored, func([]byte) error { return nil })
}

func title(shop string) string {
	if shop == "" {
		return "Payment reconciliation"
	}
	return "Payment reconciliation of " + escape(shop, maxIDBytes)
}

func shopLine(shop string) string {
	if shop == "" {
		return ""
	}
	return "Shop: " + code(shop)
}
