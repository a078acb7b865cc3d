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

// A new case gets no "opened" event until a run first changes it, which saves two writes for each new case. Until then this query derives
// the event from the case's row.
const implicitOpeningEvents = `SELECT shop, number, opened_at AS at, '` + reconcile.SystemActor + `' AS actor, '` + string(reconcile.EventOpened) + `' AS type,
	explanation AS detail FROM cases c WHERE shop = ? AND NOT EXISTS (
		SELECT 1 FROM case_events e WHERE e.case_number = c.number AND e.shop = c.shop AND e.type = 'opened') AND number IN `

func (s *Store) writeOpeningEvents(t tx, numbers []int64) error {
	for _, list := range inLists(numbers) {
		if err := t.exec("INSERT INTO case_events (shop, case_number, at, actor, type, detail) "+implicitOpeningEvents+list, s.shop); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) History(ctx context.Context, caseNumber int64) (events []reconcile.Event, err error) {
	var rows []struct {
		At            int64
		Actor, Detail string
		Type          reconcile.EventType
	}
	err = s.read(ctx, "read a case's history", func(t tx) error {
		return t.all(&rows, `SELECT at, actor, type, detail FROM (
				SELECT 0 AS id, at, actor, type, detail FROM (`+implicitOpeningEvents+`(?)) AS unwritten
				UNION ALL SELECT id, at, actor, type, detail FROM case_events WHERE shop = ? AND case_number = ?
			) AS events ORDER BY type <> 'opened', id`, s.shop, caseNumber, s.shop, caseNumber)
	})
	for _, row := range rows {
		events = append(events, reconcile.Event{At: fromMicros(row.At), Actor: row.Actor, Type: row.Type, Detail: row.Detail})
	}
	return events, err
}
