package store

import (
	"context"

	"payrecon/reconcile"
)

type caseEvent struct {
	caseNumber int64
	reconcile.Event
}

func (s *Store) addEvents(t tx, events []caseEvent) error {
	return insertAll(t, "INSERT INTO case_events (shop, case_number, at, actor, type, detail) VALUES %s", events,
		func(args []any, e caseEvent) []any {
			return append(args, s.shop, e.caseNumber, micros(e.At), storable(e.Actor), string(e.Type), storable(e.Detail))
		})
}

func (s *Store) History(ctx context.Context, caseNumber int64) (events []reconcile.Event, err error) {
	var rows []struct {
		At            int64
		Actor, Detail string
		Type          reconcile.EventType
	}
	err = s.read(ctx, "read a case's history", func(t tx) error {
		return t.all(&rows, "SELECT at, actor, type, detail FROM case_events WHERE shop = ? AND case_number = ? ORDER BY id", s.shop, caseNumber)
	})
	for _, row := range rows {
		events = append(events, reconcile.Event{At: fromMicros(row.At), Actor: row.Actor, Type: row.Type, Detail: row.Detail})
	}
	return events, err
}
