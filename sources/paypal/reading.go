package paypal

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"payrecon/reconcile"
	"payrecon/sources"
)

// snapshot is what a listing shares with the look-ups of its run. Any other call takes its own.
type snapshot struct {
	*Provider
	reach    reconcile.Window // what the search has in full
	disputes map[string][]dispute
	ledger   *ledger
	// The ledger has all the rows of searched, and all the reversals of reversed.
	searched, reversed spans
}

func (p *Provider) snapshot(ctx context.Context) (*snapshot, error) {
	s := &snapshot{Provider: p, ledger: newLedger()}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) { s.reach, err = p.reach(ctx); return err })
	group.Go(func() (err error) { s.disputes, err = p.disputes(ctx); return err })
	return s, group.Wait()
}

// scan reads all the rows of the spans, and remembers their links.
func (s *snapshot) scan(ctx context.Context, within spans) error {
	rows, err := s.rows(ctx, within)
	if err != nil || len(within) == 0 {
		return err
	}
	s.ledger.add(rows)
	s.searched, s.reversed = s.searched.with(within...), s.reversed.with(within...)
	return s.remember(ctx, rows, within)
}

// scanReversals completes the ledger's reversals from the time on.
func (s *snapshot) scanReversals(ctx context.Context, since time.Time) error {
	gaps := s.reversed.gaps(between(latest(since, s.reach.From), s.reach.To))
	rows, err := s.rows(ctx, gaps, reversalCodes...)
	if err == nil {
		s.ledger.add(rows)
		s.reversed = s.reversed.with(gaps...)
	}
	return err
}

// reading gathers the payments of one answer.
type reading struct {
	*snapshot
	drafts  map[string]*draft
	fetched map[string][]*draft // by the id that was asked for
	refused map[string]error    // the same, for those that seem to be another account's
}

func (s *snapshot) read() *reading {
	return &reading{s, map[string]*draft{}, map[string][]*draft{}, map[string]error{}}
}

// fetchAll reads the ids that were not yet read live. What it finds replaces what the ledger said.
func (r *reading) fetchAll(ctx context.Context, ids []string) error {
	slices.Sort(ids)
	ids = slices.DeleteFunc(slices.Compact(ids), func(id string) bool { _, done := r.fetched[id]; return done })
	type result struct {
		drafts  []*draft
		refusal error
	}
	results, err := sources.Each(ctx, ids, func(ctx context.Context, id string) (result, error) {
		drafts, err := r.fetch(ctx, id)
		if foreign, ok := errors.AsType[foreignError](err); ok {
			return result{refusal: foreign}, nil
		}
		return result{drafts: drafts}, err
	})
	for i, got := range results {
		r.fetched[ids[i]] = got.drafts
		if got.refusal != nil {
			r.refused[ids[i]] = got.refusal
		}
		for _, d := range got.drafts {
			if earlier := r.drafts[d.ID]; earlier != nil {
				d.OrderRef = cmp.Or(d.OrderRef, earlier.OrderRef)
				d.Excluded = earlier.Excluded
				d.Subscription = cmp.Or(d.Subscription, earlier.Subscription)
				d.addAltIDs(earlier.AltIDs...)
			}
			r.drafts[d.ID] = d
		}
	}
	return err
}

// ownRefusal returns the refusal of an id that the account's own rows or disputes show. That means a missing permission, and not another account.
func (r *reading) ownRefusal() error {
	for _, id := range slices.Sorted(maps.Keys(r.refused)) {
		if r.drafts[id] != nil || r.disputes[id] != nil || len(r.ledger.where(func(x *row) bool { return x.ID == id && x.isAuthorization() })) > 0 {
			return r.refused[id]
		}
	}
	return nil
}

// finish reads the reversals that the drafts may still lack, and adds them.
func (r *reading) finish(ctx context.Context) error {
	if err := r.ownRefusal(); err != nil {
		return err
	}
	since, seen := r.reach.To, r.ledger.reversals()
	for id, d := range r.drafts {
		d.countHeldAsCaptured(r.disputes[id])
		// Only the ledger shows what became of a chargeback, and what followed a win.
		charged := slices.ContainsFunc(seen[id], func(x *row) bool { return x.Code != refundCode }) ||
			slices.ContainsFunc(r.disputes[id], func(x dispute) bool { return x.state() == reconcile.DisputeWon })
		if d.Status.Paid() && (!d.live || charged || d.Status != reconcile.Succeeded && !d.refundsKnown) {
			since = earliest(since, d.CreatedAt)
		}
	}
	if err := r.scanReversals(ctx, since); err != nil {
		return err
	}
	reversals := r.ledger.reversals()
	for id, d := range r.drafts {
		d.finish(reversals[id], r.disputes[id], r.reach.To)
	}
	return nil
}

func (r *reading) payments(ctx context.Context) ([]*reconcile.Payments, error) {
	if err := r.finish(ctx); err != nil {
		return nil, err
	}
	batch := new(reconcile.Payments)
	for _, id := range slices.Sorted(maps.Keys(r.drafts)) {
		batch.Add(&r.drafts[id].Payment)
	}
	return []*reconcile.Payments{batch}, nil
}
