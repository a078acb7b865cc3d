package orders

import (
	"context"
	"slices"
	"time"

	"payrecon/reconcile/compare"
	"payrecon/reconcile/match"
)

// firstBatch is small, since it is not yet known how long a look-up takes.
const firstBatch = 10

// completeNewTrade is complete for all but the backlog, which it returns, the newest first. The backlog is the older orders
// that no listed payment leads to, and that each cost a request. A migration in the shop can make them thousands.
func (s *snapshot) completeNewTrade(ctx context.Context, since time.Time) []match.Node {
	if !s.scope.Continues() {
		return s.complete(ctx, nil)
	}
	created := map[match.Node]time.Time{}
	backlog := s.complete(ctx, func(c *compare.Comparison) bool {
		g := &c.Group
		if g.Empty() {
			created[g.Root] = g.SetAside[0].CreatedAt
			return true
		}
		at, _ := g.Life()
		costsRequest := slices.ContainsFunc(s.providers, func(p *provider) bool {
			return !p.abilities.FromFiles && p.err == nil && at.Before(p.since) && s.concerns(p, g)
		})
		if len(g.Payments) > 0 || !at.Before(since) || !costsRequest || len(s.notesOf(g).cases) > 0 {
			return false
		}
		created[g.Root] = at
		return true
	})
	slices.SortStableFunc(backlog, func(a, b match.Node) int { return created[b].Compare(created[a]) })
	return backlog
}

// workOffBacklog asks about as many of the groups as there is time for, and notes the others as postponed.
func (s *snapshot) workOffBacklog(ctx context.Context, backlog []match.Node) {
	if len(backlog) == 0 {
		return
	}
	var c compare.Comparison
	done := s.askInBatches(ctx, len(backlog), func(q *questions, i int) {
		s.load(s.records.Root(backlog[i]), &c)
		if c.Group.Empty() {
			s.questionAboutSetAside(q, &c.Group)
		} else {
			s.questionProviders(q, &c)
		}
	}, nil)
	for _, n := range backlog[done:] {
		s.note(n).postponed = true
	}
	s.complete(ctx, func(c *compare.Comparison) bool { return s.notesOf(&c.Group).postponed })
}

// askInBatches asks about count items until half the time to the run's deadline has gone, and returns how many it got through.
// The other half is for repairs and the report. onDoubts, if set, is given each batch's doubts that have no group.
func (s *snapshot) askInBatches(ctx context.Context, count int, add func(q *questions, item int), onDoubts func([]doubt)) (done int) {
	started := time.Now()
	budget := 24 * time.Hour
	if deadline, ok := ctx.Deadline(); ok {
		budget = time.Until(deadline) / 2
	}
	// Not a deadline, for which a rate limiter would fail early.
	limited, cancel := context.WithCancel(ctx)
	defer cancel()
	defer time.AfterFunc(budget, cancel).Stop()

	for size := firstBatch; done < count && !s.stopped(); {
		var q questions
		end := min(done+size, count)
		for i := done; i < end; i++ {
			add(&q, i)
		}
		answers := s.put(limited, &q)
		if limited.Err() != nil && ctx.Err() == nil {
			break
		}
		if doubts := s.takeIn(&q, answers); onDoubts != nil {
			onDoubts(doubts)
		}
		done = end
		size = nextBatch(size, count-done, time.Since(started)/time.Duration(done), budget-time.Since(started))
	}
	return done
}

// nextBatch is all that remains if time is ample, since a provider may have a cheaper way to answer many questions at once.
// Otherwise it is small enough that little is lost when the time runs out within it.
func nextBatch(last, remaining int, each, left time.Duration) int {
	const ample = 10
	fits := int(left / max(each, time.Microsecond))
	if fits > ample*remaining {
		return remaining
	}
	return max(1, min(2*last, fits/2))
}
