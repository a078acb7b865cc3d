package store

import (
	"context"

	"payrecon/reconcile"
)

// NextEvent returns the id of the next event in the history of all cases: whatever happens later has this id or a higher one.
func (s *Store) NextEvent(ctx context.Context) (id int64, err error) {
	err = s.read(ctx, "read the end of the history", func(t tx) error {
		return t.get(&id, "SELECT coalesce(max(id), 0) + 1 FROM case_events")
	})
	return id, err
}

// userEventsSince returns what people did to each of the cases from an event on, oldest first. From zero it returns nothing.
func (s *Store) userEventsSince(t tx, numbers []int64, first int64) (map[int64][]reconcile.Event, error) {
	acts := map[int64][]reconcile.Event{}
	if first == 0 {
		return acts, nil
	}
	for _, list := range inLists(numbers) {
		var rows []struct {
			Number, At    int64
			Actor, Detail string
			Type          reconcile.EventType
		}
		if err := t.all(&rows, `SELECT case_number AS number, at, actor, type, detail FROM case_events
			WHERE shop = ? AND id >= ? AND actor <> ? AND case_number IN `+list+` ORDER BY id`, s.shop, first, reconcile.SystemActor); err != nil {
			return nil, err
		}
		for _, row := range rows {
			acts[row.Number] = append(acts[row.Number], reconcile.Event{At: fromMicros(row.At), Actor: row.Actor, Type: row.Type, Detail: row.Detail})
		}
	}
	return acts, nil
}

// Assignees are the people who have open cases, sorted.
func (s *Store) Assignees(ctx context.Context) (names []string, err error) {
	err = s.readAfter(ctx, s.noParallelScan, "list the assignees", func(t tx) error {
		return t.all(&names, "SELECT DISTINCT assignee FROM cases WHERE shop = ? AND state = 'open' AND assignee > '' ORDER BY 1", s.shop)
	})
	return names, err
}
