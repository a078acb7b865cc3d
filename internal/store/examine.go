package store

import (
	"context"
	"errors"
)

// Condition is what a run would find in the store.
type Condition int

const (
	Empty Condition = iota
	Outdated
	Current
)

var errRollBack = errors.New("only a trial")

// Examine tries the writes that a run begins with, and rolls them back. It would create an absent SQLite file.
func (s *Store) Examine(ctx context.Context) (condition Condition, err error) {
	err = s.transact(ctx, "try a write", false, func(t tx) error {
		version, err := s.version(t)
		if err != nil {
			return err
		}
		if version == 0 {
			err = s.upgrade(t)
		} else {
			// The upgrade is not tried, because it would lock tables that the previous release may be using.
			condition = Outdated
			if version == len(migrationFiles) {
				condition = Current
			}
			err = t.exec("UPDATE cases SET shop = shop WHERE 1 = 0")
		}
		if err != nil {
			return err
		}
		return errRollBack
	})
	if errors.Is(err, errRollBack) {
		return condition, nil
	}
	return Empty, err
}
