package alerts

import (
	"context"
	"fmt"
)

// Failed posts why a run produced no report. It bypasses the outbox, since the store that holds the outbox may be what failed.
func (s *Slack) Failed(ctx context.Context, cause error) error {
	const verdict = "FAILED: the run ended without a report, so mismatches may be missing"
	stored, err := (&message{
		Headline: title(s.Shop) + ". " + verdict,
		Summary: append(paragraphs(markup, "⛔ *"+verdict+"*", shopLine(s.Shop)),
			block{plain, escape(maskEmails(s.redact(cause.Error())), threadLimits.sentenceBytes)}),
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
