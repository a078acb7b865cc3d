package store

import (
	"context"

	"payrecon/reconcile"
)

// Links returns all that people have made, the undone ones too.
func (s *Store) Links(ctx context.Context) ([]reconcile.Link, error) {
	return reconcile.RecallLinks(ctx, s.Memory(reconcile.LinksMemory))
}

// EditLinks stores the links that edit returns, together with the events that it adds to the case. edit is given nil for
// a case that does not exist. Like any change by a person, it needs no lease.
func (s *Store) EditLinks(ctx context.Context, number int64, edit func(*Case, []reconcile.Link) ([]reconcile.Link, error)) error {
	return s.transact(ctx, "change the links", false, func(t tx) error {
		if err := s.lockCaseWrites(t); err != nil {
			return err
		}
		cases, err := s.casesByNumber(t, []int64{number})
		if err != nil {
			return err
		}
		var c *Case
		if len(cases) > 0 {
			c = cases[0]
		}
		stored, err := s.storedLinks(t)
		if err != nil {
			return err
		}
		changed, err := edit(c, stored)
		if err != nil {
			return err
		}
		if err := s.saveLinks(t, changed, stored); err != nil {
			return err
		}
		var events []caseEvent
		for _, e := range c.Unsaved {
			events = append(events, caseEvent{number, e})
		}
		if err := s.addEvents(t, events); err != nil {
			return err
		}
		return s.events.add(t, s.events.appendChange(nil, reconcile.CaseChange{Case: &c.Case, Was: c.State, State: c.State, History: c.Unsaved}))
	})
}

func (s *Store) storedLinks(t tx) ([]reconcile.Link, error) {
	var facts []reconcile.Fact
	if err := t.all(&facts, "SELECT key, name, value FROM memory WHERE shop = ? AND provider = ? AND key = ? ORDER BY name",
		s.shop, reconcile.LinksMemory, []byte(reconcile.LinksKey)); err != nil {
		return nil, err
	}
	return reconcile.ReadLinks(facts)
}

func (s *Store) saveLinks(t tx, changed, stored []reconcile.Link) error {
	var latest int64
	for _, l := range stored {
		latest = max(latest, l.Change)
	}
	facts := make([]reconcile.Fact, len(changed))
	for i, l := range changed {
		l.Change = latest + 1
		facts[i] = l.Fact()
	}
	return memory{s, reconcile.LinksMemory}.insert(t, facts)
}
