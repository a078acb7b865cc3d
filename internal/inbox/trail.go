package inbox

import (
	"context"
	"fmt"
	"slices"
	"time"

	"payrecon/internal/store"
	"payrecon/reconcile"
)

var _ reconcile.Inbox = (*Route)(nil)

func (r *Route) Announced(ctx context.Context, w reconcile.Window) ([]reconcile.Announcement, error) {
	return r.in.Store.Announced(ctx, r.name, w, []reconcile.Status{r.completed, reconcile.Succeeded, reconcile.Authorized, reconcile.Underpaid})
}

func (r *Route) lanes(keys []string) (lanes []int64) {
	for _, key := range keys {
		if lane := r.in.Store.Lane(r.name, key); !slices.Contains(lanes, lane) {
			lanes = append(lanes, lane)
		}
	}
	return lanes
}

func (r *Route) Trails(ctx context.Context, traces []reconcile.Trace) ([]reconcile.Trail, error) {
	var all []int64
	for _, t := range traces {
		all = append(all, r.lanes(t.Keys)...)
	}
	found, err := r.in.Store.Lanes(ctx, all)
	if err != nil {
		return nil, err
	}
	first, err := r.in.Store.FirstArrival(ctx, r.name)
	trails := make([]reconcile.Trail, len(traces))
	for i, t := range traces {
		var events []*Event
		for _, lane := range r.lanes(t.Keys) {
			events = append(events, found[lane]...)
		}
		completions := r.leastDelivered(events)
		trails[i] = reconcile.Trail{Why: r.why(completions, first.IsZero() || first.After(t.PaidAt) && len(events) == 0), Step: step(completions), Moments: moments(events)}
	}
	return trails, err
}

// A completion may have several events. The explanation names the verified ones that are furthest from being delivered.
var statesByProgress = []store.InboxState{store.Refused, store.Failed, store.Waiting, store.Expired, store.Stale, store.Delivered, store.Rejected}

func (r *Route) leastDelivered(events []*Event) []*Event {
	for _, state := range statesByProgress {
		if found := slices.DeleteFunc(slices.Clone(events), func(e *Event) bool { return e.Status != r.completed || e.State != state }); len(found) > 0 {
			return found
		}
	}
	return nil
}

// step names all the events, since only the shop knows which of them its handler reads.
func step(completions []*Event) string {
	if len(completions) == 0 {
		return ""
	}
	command := "payrecon inbox retry"
	switch completions[0].State {
	case store.Expired, store.Rejected:
		return ""
	case store.Delivered, store.Stale:
		command += " --force"
	}
	for _, e := range completions {
		command += " " + Ref(e)
	}
	return "Once the shop's handler works, send the notification again with `" + command +
		"`, or complete the order by hand."
}

// why leaves out counts and times, which would change the case on every run.
func (r *Route) why(completions []*Event, firstOfAll bool) string {
	switch {
	case len(completions) > 0:
	case firstOfAll:
		return "its notification never arrived, and neither had any other from " + r.name + " by then; if the inbox was in use, check the address in the provider's panel."
	default:
		return "its notification never arrived."
	}
	e := completions[0]
	if e.State == store.Rejected {
		return "its notification arrived and could not be verified (" + Ref(e) + ")."
	}
	what := typeOf(e) + " (" + Ref(e) + ")"
	switch {
	case e.State == store.Delivered:
		return "the shop accepted " + what + " and did not apply it."
	case e.State == store.Refused:
		return "the shop refused " + what + ": " + e.LastError + "."
	case e.State == store.Stale:
		return what + " was held back as stale: " + e.LastError + "."
	case e.LastError == "":
		return what + " arrived and has not been delivered; check that payrecon serve is running."
	}
	return "the shop has not taken " + what + ": " + e.LastError + "."
}

func moments(events []*Event) (all []reconcile.Moment) {
	for _, e := range events {
		add := func(at time.Time, what string) {
			all = append(all, reconcile.Moment{At: at, Source: "inbox", What: Ref(e) + " " + what})
		}
		switch e.State {
		case store.Rejected:
			add(e.ReceivedAt, "rejected: "+e.LastError) // its content is unverified, so it is not shown
		case store.Stale:
			add(e.ReceivedAt, typeOf(e)+" received from "+e.Provider+", and stale: "+e.LastError)
		default:
			add(e.ReceivedAt, typeOf(e)+" received from "+e.Provider)
		}
		for _, attempt := range e.History {
			add(attempt.At, outcome(attempt))
		}
	}
	return all
}

func outcome(a store.InboxAttempt) string {
	switch {
	case !a.Finished:
		return "sent, with no answer on record"
	case a.Error == "":
		return fmt.Sprintf("delivered: the shop answered HTTP %d", a.Status)
	}
	return "not delivered: " + a.Error
}

func (r *Route) ExpectRepeat(ctx context.Context, eventID string) error {
	return r.in.Store.Change(ctx, "expect a resend", func(c store.InboxChange) error { return c.ExpectRepeat(r.name, eventID) })
}
