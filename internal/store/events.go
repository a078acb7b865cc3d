package store

import (
	"context"
	"log/slog"
	"sync/atomic"

	"payrecon/reconcile"
)

// ComposeEvents turns the changes of one write into the bodies of events. waiting is how many are in the outbox already.
type ComposeEvents func(changes []reconcile.CaseChange, waiting int) ([][]byte, error)

// Events is the part of the outbox that holds events. An event is written in the transaction that changes its case,
// so neither exists without the other.
type Events struct {
	// queue is the same store under a name that no shop can have. That keeps the events and their sender's lease separate from the run's.
	queue   *Store
	compose ComposeEvents
	added   atomic.Bool
}

// RecordEvents makes every later change of a case add events to the outbox. Call it before the store is used.
func (s *Store) RecordEvents(compose ComposeEvents) *Events {
	// The log is discarded, because it would describe waiting for this lease as waiting for a run.
	queue := New(s.db, s.shop+"/events", slog.New(slog.DiscardHandler))
	s.events = &Events{queue: queue, compose: compose}
	return s.events
}

// add does nothing for a store that records no events.
func (e *Events) add(t tx, changes []reconcile.CaseChange) error {
	if e == nil || len(changes) == 0 {
		return nil
	}
	waiting, err := e.count(t)
	if err != nil {
		return err
	}
	bodies, err := e.compose(changes, waiting)
	if err != nil {
		return err
	}
	e.added.Store(true)
	return insertAll(t, "INSERT INTO outbox (shop, body) VALUES %s", bodies, func(args []any, body []byte) []any {
		return append(args, e.queue.shop, body)
	})
}

func (e *Events) count(t tx) (waiting int, err error) {
	if e == nil {
		return 0, nil
	}
	err = t.get(&waiting, "SELECT count(*) FROM outbox WHERE shop = ?", e.queue.shop)
	return waiting, err
}

// Added reports whether this process has added any event.
func (e *Events) Added() bool { return e.added.Load() }

// Waiting lists the ids of the unsent events, oldest first.
func (e *Events) Waiting(ctx context.Context) (ids []int64, err error) {
	err = e.queue.read(ctx, "list the unsent events", func(t tx) error {
		return t.all(&ids, "SELECT id FROM outbox WHERE shop = ? ORDER BY id", e.queue.shop)
	})
	return ids, err
}

// Lease waits until no other process is sending events. Remove and Postpone need it.
func (e *Events) Lease(ctx context.Context) (held context.Context, release func(), err error) {
	return e.queue.Lease(ctx)
}

func (e *Events) Body(ctx context.Context, id int64) (body []byte, err error) {
	err = e.queue.read(ctx, "read an event", func(t tx) error {
		return t.get(&body, "SELECT body FROM outbox WHERE id = ?", id)
	})
	return body, err
}

func (e *Events) Remove(ctx context.Context, id int64) error {
	return e.queue.SaveMessage(ctx, reconcile.Message{ID: id})
}

// Postpone puts an event behind all the others.
func (e *Events) Postpone(ctx context.Context, id int64) error {
	return e.queue.write(ctx, "postpone an event", func(t tx) error {
		if err := t.exec("INSERT INTO outbox (shop, body) SELECT shop, body FROM outbox WHERE id = ?", id); err != nil {
			return err
		}
		return t.exec("DELETE FROM outbox WHERE id = ?", id)
	})
}

// appendChange leaves out a case that was saved only for its evidence, and every case of a store that records no events.
func (e *Events) appendChange(changes []reconcile.CaseChange, change reconcile.CaseChange) []reconcile.CaseChange {
	if e == nil || change.Was == change.State && len(change.History) == 0 {
		return changes
	}
	return append(changes, change)
}
