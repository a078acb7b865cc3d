package alerts

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// Tell posts a headline and a few lines of plain text directly, without the outbox.
func (s *Slack) Tell(ctx context.Context, headline string, lines []string) error {
	inert := func(text string) string { return escape(maskEmails(s.redact(text)), threadLimits.sentenceBytes) }
	escaped := []string{inert(headline)}
	for _, line := range lines {
		escaped = append(escaped, inert(line))
	}
	stored, err := (&message{
		Headline: title(s.Shop) + ". " + escaped[0],
		Summary:  append(paragraphs(plain, escaped...), paragraphs(markup, shopLine(s.Shop))...),
	}).encode()
	if err != nil {
		return fmt.Errorf("slack: %w", err)
	}
	return s.Send(ctx, stored, func([]byte) error { return nil })
}

// InboxReading holds the inbox's metrics for one provider.
type InboxReading struct {
	Provider             string
	Events               map[string]int // by state
	LastArrival          time.Time
	OldestWait           time.Duration
	Failures, Rejections int
}

// InboxMetrics are labelled like Metrics.
func InboxMetrics(shop string, turnedAway int, readings []InboxReading) prometheus.Gatherer {
	var set metricSet
	set.add(prometheus.CounterValue, "inbox_turned_away_total", "Requests that this process could not store.", float64(turnedAway))
	for _, in := range readings {
		for state, n := range in.Events {
			set.gauge("inbox_events", "Events and rejected requests that have not reached the shop.", float64(n), "provider", in.Provider, "state", state)
		}
		set.time("inbox_last_event", "When the last verified event arrived.", in.LastArrival, "provider", in.Provider)
		set.gauge("inbox_oldest_undelivered_seconds", "The age of the oldest event that is waiting or failed.", in.OldestWait.Seconds(), "provider", in.Provider)
		set.gauge("inbox_failures_in_a_row", "Deliveries that failed since the last that worked.", float64(in.Failures), "provider", in.Provider)
		set.gauge("inbox_rejections_in_a_row", "Requests that were rejected since the last verified event.", float64(in.Rejections), "provider", in.Provider)
	}
	return set.registry(prometheus.Labels{"shop": shop})
}
