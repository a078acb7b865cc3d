package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"
)

// The lease is a row, because session locks do not survive PgBouncer.
const (
	leaseDuration = 30 * time.Second
	leaseRenewal  = leaseDuration / 4
	longestPoll   = 400 * time.Millisecond
)

// ErrLeaseLost means that another run took over, and this one must write nothing more.
var ErrLeaseLost = errors.New("the lease expired and another run took over")

// holderKey carries the lease in the context of the run that holds it.
type holderKey struct{}

func (s *Store) expiry() string { return fmt.Sprintf("%s + %d", s.now, leaseDuration.Microseconds()) }

func (s *Store) Lease(ctx context.Context) (held context.Context, release func(), err error) {
	holder := rand.Text()
	if err := s.acquire(ctx, holder); err != nil {
		return nil, nil, err
	}
	held, cancel := context.WithCancelCause(context.WithValue(ctx, holderKey{}, holder))
	// Renewal goes on after ctx ends, while the run stores what it has.
	renewing, stop := context.WithCancel(context.WithoutCancel(held))
	var renewer sync.WaitGroup
	renewer.Go(func() {
		for sleep(renewing, leaseRenewal) == nil {
			// Any other error may be temporary, and every write checks the lease anyway.
			if err := s.write(renewing, "renew the lease", func(tx) error { return nil }); errors.Is(err, ErrLeaseLost) {
				cancel(err)
				return
			}
		}
	})
	return held, func() {
		stop()
		renewer.Wait()
		cancel(nil)
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
		defer cancel()
		// A lease that cannot be released expires.
		_ = s.transact(last, "release the lease", false, func(t tx) error {
			return t.exec("DELETE FROM leases WHERE shop = ? AND holder = ?", s.shop, holder)
		})
	}, nil
}

func (s *Store) acquire(ctx context.Context, holder string) error {
	for pause := 25 * time.Millisecond; ; pause = min(2*pause, longestPoll) {
		var taken int64
		err := s.transact(ctx, "take the lease", false, func(t tx) (err error) {
			taken, err = t.execCount(`INSERT INTO leases (shop, holder, expires_at) VALUES (?, ?, `+s.expiry()+`)
				ON CONFLICT (shop) DO UPDATE SET holder = excluded.holder, expires_at = excluded.expires_at
				WHERE leases.expires_at < `+s.now, s.shop, holder)
			return err
		})
		if err != nil || taken == 1 {
			return err
		}
		if pause < longestPoll && 2*pause >= longestPoll {
			s.log.Info("another run is working; waiting for it")
		}
		if err := sleep(ctx, pause); err != nil {
			return fmt.Errorf("wait for the run that is working: %w", err)
		}
	}
}

// write is a transaction that renews the lease, and fails if the context does not hold it.
func (s *Store) write(ctx context.Context, doing string, work func(tx) error) error {
	holder, _ := ctx.Value(holderKey{}).(string)
	var failed bool
	err := s.transact(ctx, doing, false, func(t tx) error {
		if err := work(t); err != nil {
			failed = true
			return err
		}
		// The check comes last, so that even a long write leaves a fresh lease behind.
		renewed, err := t.execCount("UPDATE leases SET expires_at = "+s.expiry()+" WHERE shop = ? AND holder = ?", s.shop, holder)
		if err == nil && renewed == 0 {
			return ErrLeaseLost
		}
		return err
	})
	// If another run has taken the lease, this write probably failed by colliding with it. Report the lost lease, which is the real cause.
	if failed && s.leaseLost(ctx, holder) {
		return fmt.Errorf("store: %s: %w", doing, ErrLeaseLost)
	}
	return err
}

func (s *Store) leaseLost(ctx context.Context, holder string) bool {
	var held int
	err := s.read(ctx, "read the lease", func(t tx) error {
		return t.get(&held, "SELECT count(*) FROM leases WHERE shop = ? AND holder = ?", s.shop, holder)
	})
	return err == nil && held == 0
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
