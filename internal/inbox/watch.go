package inbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"payrecon/alerts"
	"payrecon/internal/report"
	"payrecon/internal/store"
)

const (
	// An incident is this many failures in a row. Those of deliveries must also outlast a restart of the shop.
	incidentRun, incidentAfter = 3, time.Minute
	// Signatures have recovered after this long without a rejection, so that a mix of good and bad is one incident.
	calmFor = 5 * time.Minute
	// Undelivered events are collected into one message this often, and more rarely while their cause is known.
	eventsEvery, eventsInIncidentEvery = 15 * time.Minute, time.Hour
	eventsNamed                        = 5
	tellWithin                         = 20 * time.Second
)

// alert is a message, and what people know once they have it.
type alert struct {
	headline  string
	lines     []string
	told      store.InboxTold
	events    []*Event
	recovered bool
}

// watch posts what is news. A claim makes sure that one replica does.
func (r *Route) watch(ctx context.Context) (err error) {
	if a, err := r.news(ctx); a == nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tellWithin)
	defer cancel()
	var claimed int64
	holder, lanes := rand.Text(), []int64{r.in.Store.Lane(r.name+" alerts", "")}
	if err := r.in.Store.Change(ctx, "claim an alert", func(c store.InboxChange) (err error) {
		claimed, err = c.Claim(holder, lanes)
		return err
	}); err != nil || claimed == 0 {
		return err
	}
	a, err := r.news(ctx)
	if a != nil {
		r.in.Log.Warn(a.headline)
		if r.in.Tell != nil {
			err = r.in.Tell(ctx, a.headline, a.lines)
		}
	}
	sent := a != nil && err == nil
	return errors.Join(err, r.in.Store.Change(ctx, "record an alert", func(c store.InboxChange) error {
		if _, err := c.Release(holder, lanes); err != nil || !sent {
			return err
		}
		if a.recovered {
			if err := c.Hasten(r.name, r.in.Now()); err != nil {
				return err
			}
		}
		return c.SaveTold(r.name, a.told, a.events)
	}))
}

// news returns the first thing that people do not know yet, or nil.
func (r *Route) news(ctx context.Context) (*alert, error) {
	ctx, cancel := context.WithTimeout(ctx, tellWithin)
	defer cancel()
	h, err := r.in.Store.Health(ctx, r.name)
	if err != nil {
		return nil, err
	}
	now, a := r.in.Now(), &alert{told: h.Told}
	switch {
	case !h.Told.Failing && h.Failures >= incidentRun && now.Sub(h.FailingSince) >= incidentAfter:
		a.told.Failing, a.headline = true, "⛔ The shop is not taking the notifications of "+r.name
		a.lines = []string{fmt.Sprintf("%d deliveries in a row have failed: %s.", h.Failures, h.LastError), "The inbox keeps every event. See: payrecon inbox list"}
	case h.Told.Failing && h.Failures == 0:
		a.told.Failing, a.recovered, a.headline = false, true, "✅ The shop is taking the notifications of "+r.name+" again"
		a.lines = []string{"Waiting and failed events go out now. Refused ones need: payrecon inbox retry --state refused"}
	case !h.Told.Rejecting && h.Rejections >= incidentRun:
		a.told.Rejecting, a.headline = true, "⛔ The notifications of "+r.name+" fail verification"
		a.lines = []string{
			fmt.Sprintf("%d requests in a row were rejected. See why: payrecon inbox list --state rejected", h.Rejections),
			"If the secret is wrong, correct it and restart payrecon serve, which verifies the kept requests again.",
		}
	case h.Told.Rejecting && h.LastArrival.After(h.LastRejection) && now.Sub(h.LastRejection) >= calmFor:
		a.told.Rejecting, a.headline = false, "✅ The notifications of "+r.name+" verify again"
	case now.Sub(h.Told.EventsAt) < eventsEvery || h.Told.Failing && now.Sub(h.Told.EventsAt) < eventsInIncidentEvery:
		return nil, nil
	default:
		if a.events, err = r.in.Store.Untold(ctx, r.name); err != nil || len(a.events) == 0 {
			return nil, err
		}
		a.told.EventsAt, a.headline = now, "⚠️ "+report.Count(len(a.events), "notification")+" of "+r.name+" did not reach the shop"
		a.lines = append(report.Cut(a.events, eventsNamed, func(e *Event) string {
			return fmt.Sprintf("%s %s: %s: %s", Ref(e), e.State, report.Clip(report.Join(" ", typeOf(e), e.PaymentID), 120), e.LastError)
		}), "Failed events are tried every hour, and when the shop recovers. Refused ones wait for: payrecon inbox retry --state refused")
	}
	return a, nil
}

// Readings are for the metrics. They come from the store, so every replica tells the same.
func (in *Inbox) Readings(ctx context.Context) (readings []alerts.InboxReading, err error) {
	for _, r := range in.routes {
		h, healthErr := in.Store.Health(ctx, r.name)
		backlog, err := in.Store.Backlog(ctx, r.name)
		if err := errors.Join(healthErr, err); err != nil {
			return nil, err
		}
		reading := alerts.InboxReading{Provider: r.name, Events: map[string]int{}, LastArrival: h.LastArrival, Failures: h.Failures, Rejections: h.Rejections}
		for _, b := range backlog {
			if reading.Events[string(b.State)] = b.Events; b.Events > 0 && (b.State == store.Waiting || b.State == store.Failed) {
				reading.OldestWait = max(reading.OldestWait, in.Now().Sub(b.Oldest))
			}
		}
		readings = append(readings, reading)
	}
	return readings, nil
}
