package store

import (
	"context"
	"encoding/json"
	"time"

	"payrecon/reconcile"
)

func (s *Store) NextRun(ctx context.Context) (number int64, err error) {
	err = s.read(ctx, "read the run's number", func(t tx) error {
		return t.get(&number, "SELECT coalesce(max(run), 0) + 1 FROM progress WHERE shop = ?", s.shop)
	})
	return number, err
}

func (s *Store) Progress(ctx context.Context) (progress reconcile.Progress, err error) {
	err = s.read(ctx, "read the checkpoints", func(t tx) error {
		var bodies [][]byte
		if err := t.all(&bodies, "SELECT body FROM progress WHERE shop = ?", s.shop); err != nil || len(bodies) == 0 {
			return err
		}
		progress, err = decodeProgress(bodies[0], func() (time.Time, error) { return s.earliestWindow(t) })
		return err
	})
	return progress, err
}

func (s *Store) OrderLists(ctx context.Context) (lists []reconcile.OrderList, err error) {
	err = s.read(ctx, "read the orders' fingerprints", func(t tx) error {
		return t.all(&lists, "SELECT body AS fingerprints, known FROM fingerprints WHERE shop = ? ORDER BY id", s.shop)
	})
	return lists, err
}

// summary is a report without its findings, which the cases hold.
type summary struct {
	Duration    time.Duration       `json:"duration_ns"`
	Window      reconcile.Window    `json:"window"`
	Problems    []reconcile.Problem `json:"problems,omitempty"`
	Notes       []string            `json:"notes,omitempty"`
	Incidents   []string            `json:"incidents,omitempty"`
	Counts      reconcile.Counts    `json:"counts"`
	Changes     reconcile.Changes   `json:"changes"`
	AtRisk      reconcile.Sums      `json:"at_risk,omitempty"`
	Totals      []reconcile.Total   `json:"totals,omitempty"`
	Coverage    []reconcile.Covered `json:"coverage,omitempty"`
	FirstRun    bool                `json:"first_run,omitzero"`
	TestMode    []string            `json:"test_mode,omitempty"`
	Unread      []string            `json:"unread,omitempty"`
	OnlyChanges bool                `json:"only_changes,omitzero"`
}

func summarize(r *reconcile.Report) summary {
	return summary{r.Duration, r.Window, r.Problems, r.Notes, r.Incidents, r.Counts, r.Changes(), r.AtRisk(), r.Totals, r.Coverage, r.FirstRun, r.TestMode, r.Unread, r.OnlyChanges}
}

func (b *summary) report(id string, started int64) reconcile.Report {
	return reconcile.Report{
		RunID: id, StartedAt: fromMicros(started), Duration: b.Duration, Window: b.Window,
		Problems: b.Problems, Notes: b.Notes, Incidents: b.Incidents, Counts: b.Counts, Totals: b.Totals, Coverage: b.Coverage,
		FirstRun: b.FirstRun, TestMode: b.TestMode, Unread: b.Unread, OnlyChanges: b.OnlyChanges,
	}
}

func (s *Store) Finish(ctx context.Context, c reconcile.Conclusion) error {
	r := c.Report
	const ordersInAWideRow = 100 // by the size of their lists
	return s.writeMany(ctx, "finish the run", c.Orders.Orders/ordersInAWideRow, func(t tx) error {
		progress, err := json.Marshal(c.Progress)
		if err != nil {
			return err
		}
		brief, err := json.Marshal(summarize(r))
		if err != nil {
			return err
		}
		if err := t.exec(`INSERT INTO progress (shop, run, body) VALUES (?, ?, ?)
			ON CONFLICT (shop) DO UPDATE SET run = excluded.run, body = excluded.body`, s.shop, c.Run, string(progress)); err != nil {
			return err
		}
		if err := t.exec("INSERT INTO runs (shop, number, id, started_at, complete, summary) VALUES (?, ?, ?, ?, ?, ?)",
			s.shop, c.Run, r.RunID, micros(r.StartedAt), r.Complete(), string(brief)); err != nil {
			return err
		}
		if err := s.saveRunPosition(t, c.Run, r); err != nil {
			return err
		}
		if err := s.saveOrderLists(t, c.Orders); err != nil {
			return err
		}
		return insertAll(t, "INSERT INTO outbox (shop, body) VALUES %s", c.Messages, func(args []any, body []byte) []any {
			return append(args, s.shop, body)
		})
	})
}

func (s *Store) saveOrderLists(t tx, lists reconcile.OrderLists) error {
	insert := func(list reconcile.OrderList) error {
		return t.exec("INSERT INTO fingerprints (shop, body, known) VALUES (?, ?, ?)", s.shop, notNull(list.Fingerprints), list.Known)
	}
	if lists.Replace {
		if err := t.exec("DELETE FROM fingerprints WHERE shop = ?", s.shop); err != nil {
			return err
		}
	}
	if lists.Replace && lists.Orders == 0 {
		// An empty list is stored if there are no orders, so that the next sweep has something to compare with.
		if err := insert(reconcile.OrderList{}); err != nil {
			return err
		}
	}
	if lists.All == nil {
		return nil
	}
	for list := range lists.All {
		if err := insert(list); err != nil {
			return err
		}
	}
	return nil
}

func notNull(bytes []byte) []byte {
	if bytes == nil {
		return []byte{}
	}
	return bytes
}

func (s *Store) Outbox(ctx context.Context) (messages []reconcile.Message, err error) {
	err = s.read(ctx, "read the outbox", func(t tx) error {
		return t.all(&messages, "SELECT id, body FROM outbox WHERE shop = ? ORDER BY id", s.shop)
	})
	return messages, err
}

func (s *Store) SaveMessage(ctx context.Context, m reconcile.Message) error {
	return s.write(ctx, "update the outbox", func(t tx) error {
		if len(m.Body) == 0 {
			return t.exec("DELETE FROM outbox WHERE id = ?", m.ID)
		}
		return t.exec("UPDATE outbox SET body = ? WHERE id = ?", m.Body, m.ID)
	})
}
