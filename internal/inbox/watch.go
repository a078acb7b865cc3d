package inbox

import (
	"cmp"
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

// alert is a message, and the state to record once it is posted.
type alert struct {
	headline string
	lines    []string
	events   []*Event
	record   func(store.InboxChange) error // may be nil
}

func (in *Inbox) post(ctx context.Context, a *alert) error {
	in.Log.Warn(a.headline)
	if in.Tell == nil {
		return nil
	}
	return in.Tell(ctx, a.headline, a.lines)
}

// announce posts the alert that nextAlert returns, if anything. A claim on the subject makes sure that one process does.
func (in *Inbox) announce(ctx context.Context, subject string, nextAlert func(context.Context) (*alert, error)) (sent bool, err error) {
	if a, err := nextAlert(ctx); a == nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tellWithin)
	defer cancel()
	var claimed int64
	holder, lanes := rand.Text(), []int64{in.Store.Lane(subject, "")}
	if err := in.Store.Change(ctx, "claim an alert", func(c store.InboxChange) (err error) {
		claimed, err = c.Claim(holder, lanes)
		return err
	}); err != nil || claimed == 0 {
		return false, err
	}
	a, err := nextAlert(ctx)
	if a != nil {
		err = in.post(ctx, a)
	}
	sent = a != nil && err == nil
	return sent, errors.Join(err, in.Store.Change(ctx, "record an alert", func(c store.InboxChange) error {
		if _, err := c.Release(holder, lanes); err != nil || !sent {
			return err
		}
		if err := c.MarkTold(a.events); err != nil || a.record == nil {
			return err
		}
		return a.record(c)
	}))
}

func (r *Route) watch(ctx context.Context) error {
	_, err := r.in.announce(ctx, r.name+" alerts", r.nextAlert)
	return err
}

// expiries goes by the store and not by the routes, since a provider may have left the configuration.
func (in *Inbox) expiries(ctx context.Context) (*alert, error) {
	events, err := in.Store.UntoldExpired(ctx)
	if len(events) == 0 || err != nil {
		return nil, err
	}
	return &alert{
		headline: "⛔ " + report.Count(len(events), "notification") + " of " + events[0].Provider + " expired without reaching the shop",
		lines: append(eventLines(events),
			"The payloads are erased. Resend them from the provider's panel, or update the orders by hand. See: payrecon inbox list --state expired"),
		events: events,
	}, nil
}

func eventLines(events []*Event) []string {
	return report.Cut(events, eventsNamed, func(e *Event) string {
		return report.Join(": ", Ref(e)+" "+string(e.State), report.Join(" ", typeOf(e), cmp.Or(e.PaymentID, e.OrderRef)), e.LastError)
	})
}

// nextAlert returns the first alert that has not been posted yet, or nil.
func (r *Route) nextAlert(ctx context.Context) (*alert, error) {
	ctx, cancel := context.WithTimeout(ctx, tellWithin)
	defer cancel()
	h, err := r.in.Store.Health(ctx, r.name)
	if err != nil {
		return nil, err
	}
	now, told, recovered := r.in.Now(), h.Told, false
	a := &alert{record: func(c store.InboxChange) error {
		if recovered {
			if err := c.Hasten(r.name, r.in.Now()); err != nil {
				return err
			}
		}
		return c.SaveTold(r.name, told)
	}}
	switch {
	case !h.Told.Failing && h.Failures >= incidentRun && now.Sub(h.FailingSince) >= incidentAfter:
		told.Failing, a.headline = true, "⛔ The shop is not taking the notifications of "+r.name
		a.lines = []string{fmt.Sprintf("%d deliveries in a row have failed: %s.", h.Failures, h.LastError), "The inbox keeps every event. See: payrecon inbox list"}
	case h.Told.Failing && h.Failures == 0:
		told.Failing = false
		recovered = true
		a.headline = "✅ The shop is taking the notifications of " + r.name + " again"
		a.lines = []string{"Waiting and failed events go out now. Refused ones need: payrecon inbox retry --state refused"}
	case !h.Told.Rejecting && h.Rejections >= incidentRun:
		told.Rejecting, a.headline = true, "⛔ The notifications of "+r.name+" fail verification"
		a.lines = []string{
			fmt.Sprintf("%d requests in a row were rejected. See why: payrecon inbox list --state rejected", h.Rejections),
			"If the secret is wrong, correct it and restart payrecon serve, which verifies the kept requests again.",
		}
	case h.Told.Rejecting && h.LastArrival.After(h.LastRejection) && now.Sub(h.LastRejection) >= calmFor:
		told.Rejecting, a.headline = false, "✅ The notifications of "+r.name+" verify again"
	case now.Sub(h.Told.EventsAt) < eventsEvery || h.Told.Failing && now.Sub(h.Told.EventsAt) < eventsInIncidentEvery:
		return nil, nil
	default:
		a.events, err = r.in.Store.Untold(ctx, r.name)
		if err != nil || len(a.events) == 0 {
			return nil, err
		}
		told.EventsAt = now
		a.headline = "⚠️ " + report.Count(len(a.events), "notification") + " of " + r.name + " did not reach the shop"
		a.lines = append(eventLines(a.events), "Failed events are tried every hour, and when the shop recovers. Refused ones wait for: payrecon inbox retry --state refused")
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
			reading.Events[string(b.State)] = b.Events
			if b.Events > 0 && (b.State == store.Waiting || b.State == store.Failed) {
				reading.OldestWait = max(reading.OldestWait, in.Now().Sub(b.Oldest))
			}
		}
		readings = append(readings, reading)
	}
	return readings, nil
}
