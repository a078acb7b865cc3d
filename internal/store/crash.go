package store

import (
	"context"
	"time"
)

const lastCrash timestampName = "crashed"

// NoteCrash needs no lease, which the process that crashed may still hold.
func (s *Store) NoteCrash(ctx context.Context, at time.Time) error {
	return s.transact(ctx, "note the crash", false, func(t tx) error { return s.saveTimestamp(t, lastCrash, at) })
}

// LastCrash is the zero time if there has been none.
func (s *Store) LastCrash(ctx context.Context) (at time.Time, err error) {
	err = s.read(ctx, "read the last crash", func(t tx) (err error) {
		at, err = s.timestamp(t, lastCrash)
		return err
	})
	return at, err
}
