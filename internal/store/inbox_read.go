package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"payrecon/reconcile"
)

// InboxFilter picks events. What is left zero picks all.
type InboxFilter struct {
	Provider  string
	State     InboxState
	Signature Signature
	Key       string // an event's, payment's or order's id
	Before    int64  // an event's number
}

// List returns up to limit events without their payloads, the newest first.
func (in *Inbox) List(ctx context.Context, f InboxFilter, limit int) (events []*InboxEvent, err error) {
	where, args := "shop = ?", []any{in.s.shop}
	if f.State == "" || f.State == Delivered {
		// Nearly all rows match, so scanning from the newest is faster than using an index and sorting. Appending '' keeps the planner
		// from using one.
		where = "shop || '' = ?"
	}
	for _, term := range [][2]string{
		{"provider = ?", f.Provider}, {"state = ?", string(f.State)}, {"signature = ?", string(f.Signature)},
		{"? IN (event_id, payment_id, order_ref)", f.Key},
	} {
		if term[1] != "" {
			where += " AND " + term[0]
			args = append(args, storable(term[1]))
		}
	}
	if f.Before > 0 {
		where += " AND id < ?"
		args = append(args, f.Before)
	}
	err = in.s.read(ctx, "list the inbox", func(t tx) (err error) {
		events, err = inboxEvents(t, where+" ORDER BY id DESC LIMIT ?", append(args, limit)...)
		return err
	})
	return events, err
}

// Event returns an event with its payload, or nil.
func (in *Inbox) Event(ctx context.Context, number int64) (e *InboxEvent, err error) {
	err = in.s.read(ctx, "read a notification", func(t tx) (err error) {
		e, err = in.event(t, number)
		return err
	})
	return e, err
}

func (in *Inbox) event(t tx, number int64) (*InboxEvent, error) {
	events, err := inboxEvents(t, "id = ? AND shop = ?", number, in.s.shop)
	if len(events) == 0 {
		return nil, err
	}
	return events[0], errors.Join(err, loadPayloads(t, events))
}

// Lanes returns the lanes' events and rejected requests, in order of arrival.
func (in *Inbox) Lanes(ctx context.Context, lanes []int64) (map[int64][]*InboxEvent, error) {
	found := map[int64][]*InboxEvent{}
	return found, in.s.read(ctx, "read the inbox", func(t tx) error {
		for some := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(lanes))), 500) {
			events, err := inboxEvents(t, "lane IN "+numberList(some)+" ORDER BY id")
			if err != nil {
				return err
			}
			for _, e := range events {
				found[e.Lane] = append(found[e.Lane], e)
			}
		}
		return nil
	})
}

// Announced returns the payments of the verified events in the window that have one of the statuses.
func (in *Inbox) Announced(ctx context.Context, provider string, w reconcile.Window, statuses []reconcile.Status) (heard []reconcile.Announcement, err error) {
	args := []any{in.s.shop, provider, micros(w.From), micros(w.To)}
	for _, state := range verifiedStates() {
		args = append(args, string(state))
	}
	for _, status := range statuses {
		args = append(args, status.String())
	}
	err = in.s.read(ctx, "read the inbox", func(t tx) error {
		return t.all(&heard, `SELECT DISTINCT payment_id AS paymentid, order_ref AS orderref FROM inbox_events
			WHERE shop = ? AND provider = ? AND received_at >= ? AND received_at < ?
			AND state IN (`+placeholders(len(verifiedStates()))+`) AND status IN (`+placeholders(len(statuses))+`) ORDER BY 1, 2`, args...)
	})
	return heard, err
}

func verifiedStates() []InboxState { return InboxStates[:len(InboxStates)-1] }

// arrival is the min or max time of the provider's verified events. A query for each state reads one entry of the index.
func (in *Inbox) arrival(t tx, extreme, provider string) (at int64, err error) {
	var parts []string
	var args []any
	for _, state := range verifiedStates() {
		parts = append(parts, "SELECT "+extreme+"(received_at) AS at FROM inbox_events WHERE shop = ? AND provider = ? AND state = ?")
		args = append(args, in.s.shop, provider, string(state))
	}
	err = t.get(&at, "SELECT coalesce("+extreme+"(at), 0) FROM ("+strings.Join(parts, " UNION ALL ")+") AS arrivals", args...)
	return at, err
}

// FirstArrival is zero if the provider has sent nothing.
func (in *Inbox) FirstArrival(ctx context.Context, provider string) (time.Time, error) {
	var at int64
	err := in.s.read(ctx, "read the inbox", func(t tx) (err error) {
		at, err = in.arrival(t, "min", provider)
		return err
	})
	return fromMicros(at), err
}

// InboxTold is what people have been told about a provider.
type InboxTold struct {
	Failing, Rejecting bool
	EventsAt           time.Time
}

// InboxHealth is how a provider's notifications fare.
type InboxHealth struct {
	Failures     int // deliveries in a row
	FailingSince time.Time
	LastError    string
	// Rejections are the requests since the last verified event that read like events.
	Rejections                 int
	LastRejection, LastArrival time.Time
	Told                       InboxTold
}

func (in *Inbox) Health(ctx context.Context, provider string) (h InboxHealth, err error) {
	var since, eventsAt, arrival, rejection int64
	err = in.s.read(ctx, "read the inbox's health", func(t tx) error {
		err := t.QueryRowContext(ctx, t.Rebind(`SELECT failures, failing_since, last_error, told_failing, told_rejecting, told_events_at
			FROM inbox_health WHERE shop = ? AND provider = ?`), in.s.shop, provider).
			Scan(&h.Failures, &since, &h.LastError, &h.Told.Failing, &h.Told.Rejecting, &eventsAt)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		if arrival, err = in.arrival(t, "max", provider); err != nil {
			return err
		}
		return t.QueryRowContext(ctx, t.Rebind(`SELECT coalesce(sum(CASE WHEN received_at > ? THEN failures END), 0), coalesce(max(received_at), 0)
			FROM inbox_events WHERE shop = ? AND provider = ? AND state = 'rejected' AND type <> ''`), arrival, in.s.shop, provider).
			Scan(&h.Rejections, &rejection)
	})
	h.FailingSince = fromMicros(since)
	h.Told.EventsAt = fromMicros(eventsAt)
	h.LastArrival = fromMicros(arrival)
	h.LastRejection = fromMicros(rejection)
	return h, err
}

// Untold returns the failed and refused events that people have not heard of.
func (in *Inbox) Untold(ctx context.Context, provider string) (events []*InboxEvent, err error) {
	err = in.s.read(ctx, "read the undelivered events", func(t tx) (err error) {
		events, err = inboxEvents(t, "shop = ? AND provider = ? AND state IN ('failed', 'refused') AND NOT told ORDER BY state, received_at", in.s.shop, provider)
		return err
	})
	return events, err
}

// UntoldExpired returns the expired events that people have not heard of, of the first provider that has any.
func (in *Inbox) UntoldExpired(ctx context.Context) (events []*InboxEvent, err error) {
	err = in.s.read(ctx, "read the expired events", func(t tx) (err error) {
		events, err = inboxEvents(t, "shop = ? AND state = 'expired' AND NOT told ORDER BY provider, received_at, id", in.s.shop)
		return err
	})
	if other := slices.IndexFunc(events, func(e *InboxEvent) bool { return e.Provider != events[0].Provider }); other >= 0 {
		events = events[:other]
	}
	return events, err
}

// InboxBacklog is a provider's events in one state.
type InboxBacklog struct {
	State  InboxState
	Events int
	Oldest time.Time
}

// Backlog counts the states that someone may have to act on.
func (in *Inbox) Backlog(ctx context.Context, provider string) (backlog []InboxBacklog, err error) {
	err = in.s.read(ctx, "count the inbox", func(t tx) error {
		for _, state := range []InboxState{Waiting, Failed, Refused, Expired, Rejected} {
			var row struct{ Events, Oldest int64 }
			if err := t.get(&row, `SELECT count(*) AS events, coalesce(min(received_at), 0) AS oldest FROM inbox_events
				WHERE shop = ? AND provider = ? AND state = ?`, in.s.shop, provider, string(state)); err != nil {
				return err
			}
			backlog = append(backlog, InboxBacklog{state, int(row.Events), fromMicros(row.Oldest)})
		}
		return nil
	})
	return backlog, err
}
