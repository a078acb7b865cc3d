package payouts

import (
	"context"
	"maps"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/bank"
	"payrecon/reconcile/check"
	"payrecon/reconcile/internal/times"
)

// banked is the bank's side of one check.
type banked struct {
	arrivals
	reading *bank.Reading
	sorted  *bank.Sorted
	// unreadable is the name of a bank whose lines could not be read or sorted. Nothing else is then set.
	unreadable string
}

// widenListings has the providers also list the payouts that the statements' lines may be.
// listedFrom is the state's, and the result is the state's once the listings have been made.
func (c *Checker) widenListings(ctx context.Context, scope *check.Scope, feeds []*check.Feed, listedFrom map[string]time.Time) map[string]time.Time {
	span := c.Bank.Statements(ctx).Span()
	after := map[string]time.Time{}
	for _, f := range feeds {
		window, from := &f.Request.Window, span.From.Add(-bankDelay)
		switch known := listedFrom[f.Account.Name]; {
		case window.Empty() || span.Empty():
		case !scope.Continues():
			window.To = times.Later(window.To, times.Earlier(bank.PayoutsFor(*window).To, scope.Now))
			if scope.Movements {
				// A close books each arrival of its month, however late. The listing itself starts bankDelay earlier.
				window.From = bank.PayoutsFor(*window).From.Add(bankDelay)
			}
		case known.IsZero() || from.Before(known):
			window.From = times.Earlier(window.From, from)
			f.Request.Cursor = nil
			after[f.Account.Name] = from
		}
	}
	return after
}

// listedSince adds the widened listings that succeeded.
func listedSince(before, widened map[string]time.Time, feeds []*check.Feed) map[string]time.Time {
	after := map[string]time.Time{}
	maps.Copy(after, before)
	for _, f := range feeds {
		if from, found := widened[f.Account.Name]; found && !f.Read.Failed() {
			after[f.Account.Name] = from
		}
	}
	return after
}

// question asks the bank about the ids that are no payouts, and about the payouts that have not plainly arrived.
// What earlier runs tied to the others stands, unless one of its days is sorted again.
func question(ctx context.Context, scope *check.Scope, ids []string, payers []*payer, cases map[string][]*reconcile.Case) (q bank.Question, err error) {
	for _, id := range ids {
		if len(payoutsWithID(payers, id)) == 0 {
			q.LineIDs = append(q.LineIDs, id)
		}
	}
	for _, p := range payers {
		payouts := map[string]reconcile.Payout{}
		for _, id := range ids {
			if payout := p.known[id]; payout != nil {
				payouts[payout.ID] = *payout
			}
		}
		own := slices.Sorted(maps.Keys(payouts))
		receipts, err := recallReceipts(ctx, p.feed.Account.Memory, own)
		if err != nil {
			return q, err
		}
		for _, id := range own {
			payout := payouts[id]
			payout.Received = receipts[id]
			if !scope.Continues() || len(cases[id]) > 0 || !hasPlainlyArrived(&payout) {
				q.Payouts = append(q.Payouts, payout)
			}
		}
	}
	return q, nil
}

// hasPlainlyArrived is false for a person's link, which may have been undone.
func hasPlainlyArrived(p *reconcile.Payout) bool {
	unsure := slices.ContainsFunc(p.Received, func(r reconcile.Receipt) bool { return r.Pending || r.TiedBy == reconcile.TiedByPerson })
	return len(p.Received) > 0 && !unsure && arrivedInFull(p)
}

// readBank has the lines sorted, now that the payouts are known.
func (c *Checker) readBank(ctx context.Context, scope *check.Scope, payers []*payer, q bank.Question, since time.Time) *banked {
	var listed bank.Listed
	for _, p := range payers {
		listed.Payouts = append(listed.Payouts, p.listing.Payouts...)
		listed.Incomplete = listed.Incomplete || p.feed.Read.Failed() || !scope.ByKeys() && !scope.Lists(p.feed.Account.Name)
	}
	statements := c.Bank.Statements(ctx)
	c.Bank.SetPayouts(listed)
	sorted, err := c.Bank.Sort(ctx, q)
	for _, s := range statements {
		if s.Err != nil || err != nil {
			// The checker of orders reports the error, which it meets too.
			return &banked{unreadable: s.Bank}
		}
	}
	return &banked{arrivals: arrivals{statements, since, scope.Now}, reading: c.Bank, sorted: sorted}
}

// depositsInScope are the ids of the deposits to judge.
func (b *banked) depositsInScope(scope *check.Scope) (ids []string) {
	if b == nil || b.sorted == nil || scope.ByKeys() {
		return nil
	}
	for _, d := range b.sorted.Deposits() {
		if b.judges(scope, d.Receipt) {
			ids = append(ids, d.LineID)
		}
	}
	return ids
}

func (b *banked) judges(scope *check.Scope, r reconcile.Receipt) bool {
	return b.reading.Decides(r.BookedAt) && (scope.Continues() || scope.Window.Contains(r.BookedAt))
}

// recalledInScope are the ids of the payouts that have a debit to judge. They may be too old to be watched, so it has their payers recall them.
func (b *banked) recalledInScope(ctx context.Context, scope *check.Scope, payers []*payer) (ids []string, err error) {
	if b == nil || b.sorted == nil || scope.ByKeys() {
		return nil, nil
	}
	isDebit := func(r reconcile.Receipt) bool { return r.Amount.Negative() && b.judges(scope, r) }
	for _, p := range payers {
		var unknown []string
		for key, tied := range b.sorted.Ties {
			if key.Provider != p.feed.Account.Name || !slices.ContainsFunc(tied.Received, isDebit) {
				continue
			}
			ids = append(ids, key.ID)
			if p.known[key.ID] == nil {
				unknown = append(unknown, key.ID)
			}
		}
		if len(unknown) == 0 || p.feed.Read.Failed() {
			continue
		}
		stored, err := recallPayouts(ctx, &p.feed.Account, unknown)
		if err != nil {
			return nil, err
		}
		maps.Copy(p.known, stored)
	}
	return ids, nil
}

// attach gives the payouts their lines, and the deposits their transfers.
func (b *banked) attach(ctx context.Context, transfers []*transfer, payers []*payer) error {
	if b == nil || b.sorted == nil {
		return nil
	}
	deposits := map[string][]bank.Deposit{}
	for _, d := range b.sorted.Deposits() {
		deposits[d.LineID] = append(deposits[d.LineID], d)
	}
	for _, t := range transfers {
		if t.payout == nil {
			b.attachDeposits(t, deposits[t.id])
		}
	}
	for _, p := range payers {
		own := slices.DeleteFunc(slices.Clone(transfers), func(t *transfer) bool { return t.payout == nil || t.provider() != p.feed.Account.Name })
		if err := b.attachReceipts(ctx, p.feed.Account.Memory, own); err != nil {
			return err
		}
	}
	return nil
}

func (b *banked) attachDeposits(t *transfer, deposits []bank.Deposit) {
	for _, d := range deposits {
		t.deposits = append(t.deposits, d.Receipt)
		t.senders = d.Providers
		if len(d.Providers) > 0 {
			t.sender = d.Providers[0]
		}
	}
	// A statement that was put away closes no case.
	for _, c := range t.cases {
		before, _ := c.Sides() // Evidence that cannot be read has no deposit to miss.
		if len(t.deposits) == 0 && before.Payout == nil && b.arePutAway(before.Deposits) {
			t.deposits = before.Deposits
			t.sender = c.Provider
		}
	}
}

// arePutAway reports whether there are lines, and the statements no longer cover their days.
func (b *banked) arePutAway(receipts []reconcile.Receipt) bool {
	return len(receipts) > 0 && !slices.ContainsFunc(receipts, func(r reconcile.Receipt) bool {
		return b.sorted.Shows(r) || slices.ContainsFunc(b.statements, func(s *bank.Statement) bool {
			return s.Bank == r.Bank && s.Reach(r.BookedAt, r.BookedAt) == bank.Covers
		})
	})
}

// stillStand reports whether a payout has lines from an earlier run, and this one has nothing new to say of them.
func (b *banked) stillStand(before []reconcile.Receipt, tied *bank.Tied) bool {
	all := before
	if tied != nil {
		all = slices.Concat(before, tied.Received, tied.Candidates)
	}
	return len(before) > 0 && !slices.ContainsFunc(all, func(r reconcile.Receipt) bool { return b.reading.Decides(r.BookedAt) })
}

// attachReceipts also remembers them, for `order` and for when their statement is put away.
func (b *banked) attachReceipts(ctx context.Context, memory reconcile.Memory, transfers []*transfer) error {
	ids := make([]string, len(transfers))
	for i, t := range transfers {
		ids[i] = t.id
	}
	before, err := recallReceipts(ctx, memory, ids)
	if err != nil {
		return err
	}
	var facts []reconcile.Fact
	for _, t := range transfers {
		p := t.payout
		p.Received = nil
		switch tied := b.sorted.Ties[reconcile.Keyed{Provider: p.Provider, ID: p.ID}]; {
		case b.stillStand(before[p.ID], tied):
			p.Received = before[p.ID]
		case tied != nil:
			p.Received = tied.Received
			t.deposits = tied.Candidates
			t.fromStranger = tied.FromStranger
			t.lateAndUnequal = tied.LateAndUnequal
		case b.arePutAway(before[p.ID]):
			p.Received = before[p.ID]
		}
		sameLine := func(a, b reconcile.Receipt) bool {
			return a.LineID == b.LineID && a.Amount == b.Amount && a.Pending == b.Pending
		}
		if !slices.EqualFunc(p.Received, before[p.ID], sameLine) {
			t.newlyTied = true
			facts = append(facts, factOfReceipts(p))
		}
	}
	return memory.Remember(ctx, facts)
}

// with adds what the bank says to the books' verdict.
func (b *banked) with(t *transfer, payers []*payer, v check.Verdict, d *check.Disagreement, hasBooks bool) (check.Verdict, *check.Disagreement) {
	if t.payout == nil && len(t.deposits) > 0 {
		return b.depositVerdict(t, slices.DeleteFunc(slices.Clone(payers), func(p *payer) bool {
			return len(t.senders) > 0 && !slices.Contains(t.senders, p.feed.Account.Name)
		}))
	}
	if t.payout == nil {
		return v, d
	}
	ofBank, disagreement := b.verdict(t)
	if ofBank.Standing == "" && !hasBooks && v.Settled() {
		return check.Verdict{Standing: reconcile.Excluded}, nil
	}
	if v, isBanks := worse(ofBank, v); isBanks {
		return v, disagreement
	}
	return v, d
}
