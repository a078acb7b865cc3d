package bank

import (
	"slices"
	"sort"
	"time"

	"github.com/shopspring/decimal"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/times"
	"payrecon/reconcile/titles"
)

const (
	// A payout is due at the bank from earlyBy before its date to DueWithin after it, which allows for a long weekend.
	earlyBy   = 3 * times.Day
	DueWithin = 5 * times.Day
	// lateBy is how long after its date a line that comes from the provider, or has the payout's id, may still be its own.
	lateBy = 30 * times.Day
)

// PayoutsFor is the time of the payouts that the lines of a time may be.
func PayoutsFor(booked reconcile.Window) reconcile.Window {
	return reconcile.Window{From: booked.From.Add(-lateBy), To: booked.To.Add(earlyBy)}
}

// Tied has the lines that are a payout's, or else those that could be.
type Tied struct {
	Received, Candidates []reconcile.Receipt
	// FromStranger is set if the only candidate has the amount, and nothing shows that its sender pays for the provider.
	FromStranger bool
	// LateAndUnequal is set if the only candidate is the provider's, but has neither the amount nor came when it was due.
	LateAndUnequal bool
}

func (l *line) receipt(by reconcile.Tie) reconcile.Receipt {
	return reconcile.Receipt{
		Bank: l.statement.Bank, LineID: l.ID, BookedAt: l.BookedAt, Currency: l.Currency, Amount: l.Amount, Pending: l.Pending, TiedBy: by,
	}
}

// fit is one way to tie without an id.
type fit struct {
	by     reconcile.Tie
	within time.Duration
	// applies is asked only about a line of the payout's currency and time.
	applies func(*line, *reconcile.Payout) bool
}

// senderFit is for the lines that come from the provider.
func senderFit(within time.Duration) fit {
	return fit{reconcile.TiedByAmount, within, func(l *line, p *reconcile.Payout) bool {
		return l.Amount == p.Amount && named(l.senders, p.Provider)
	}}
}

// carrierFit is for the lines of another sender, who is known to pay for the provider.
// The provider's name in the title is not enough, since a buyer may write it.
func (s *Sorted) carrierFit(known carriers, within time.Duration) fit {
	return fit{reconcile.TiedByAmount, within, func(l *line, p *reconcile.Payout) bool {
		return l.hasOnlyAmountOf(p) && known.vouchFor(l, p) && s.mayCarry(l, p)
	}}
}

// feeFit allows a tenth for the banks' fees.
var feeFit = fit{reconcile.TiedByName, DueWithin, func(l *line, p *reconcile.Payout) bool {
	return named(l.senders, p.Provider) && within(l.Amount, p.Amount, 10)
}}

// hasOnlyAmountOf is for a line that comes from no provider. After the due days its title must at least name the payout's.
func (l *line) hasOnlyAmountOf(p *reconcile.Payout) bool {
	inTime := l.BookedAt.Sub(p.PaidAt) <= DueWithin || named(l.hinted, p.Provider)
	return l.Amount == p.Amount && len(l.senders) == 0 && inTime
}

// looksLikeBuyers reports whether a credit speaks of an order, known or not, or has the amount that an order awaits.
func (s *Sorted) looksLikeBuyers(l *line) bool {
	if !l.credit() || l.Purpose == reconcile.ProviderPayout {
		return false
	}
	if s.speaksOfOrder(l) {
		return true
	}
	s.indexing.Do(func() { s.likeness = s.newLikeness() })
	return slices.ContainsFunc(s.likeness.byPrice[l.money()], func(at int) bool { return s.isOpen(at, l) })
}

func (s *Sorted) speaksOfOrder(l *line) bool {
	return slices.ContainsFunc(l.mentions, func(m titles.Mention) bool { return m.Strength >= titles.Broken }) || s.orders.index.SpeaksOfOrder(l.Title)
}

// within reports whether an amount differs from the expected one by at most one part in so many.
func within(amount, expected reconcile.Amount, parts int64) bool {
	return !amount.Sub(expected).Abs().Decimal().Mul(decimal.NewFromInt(parts)).GreaterThan(expected.Abs().Decimal())
}

type ties map[reconcile.Keyed]*Tied

func (t ties) of(p *reconcile.Payout) *Tied {
	if t[keyOf(p)] == nil {
		t[keyOf(p)] = &Tied{}
	}
	return t[keyOf(p)]
}

// tie gives the payouts their lines: by a person's link, by an id, and then by each fit in turn.
func (s *Sorted) tie(payouts []reconcile.Payout) map[reconcile.Keyed]*Tied {
	t := ties{}
	ids := newPayoutIDs(payouts)
	var free []*line
	// A line that goes against the payout which it names is added last, so that the payout still finds the line that brought it.
	against := ties{}
	for _, l := range s.lines {
		mayBePayout := l.role == unplaced && l.undoneBy == nil && l.Purpose != reconcile.BuyersMoney
		switch {
		case l.link != nil && l.role == unplaced && l.undoneBy == nil:
			t.share(l, l.linkedPayouts(), reconcile.TiedByPerson)
		case mayBePayout:
			found := ids.in(l)
			if slices.ContainsFunc(found, l.goesWith) {
				t.addByID(l, found)
			} else {
				against.addByID(l, found)
			}
		}
		if mayBePayout && l.role == unplaced {
			free = append(free, l)
		}
	}
	try := func(add func(fit, []*line, []reconcile.Payout), fits ...fit) {
		for _, f := range fits {
			add(f, free, payouts)
			free = slices.DeleteFunc(free, func(l *line) bool { return l.role != unplaced })
		}
	}
	try(t.addByFit, senderFit(DueWithin))
	known := s.findCarriers(t, free, payouts)
	try(t.addByFit, s.carrierFit(known, DueWithin), senderFit(lateBy), s.carrierFit(known, lateBy))
	try(t.addBySum, senderFit(DueWithin), s.carrierFit(known, DueWithin), senderFit(lateBy))
	try(t.addByFit, feeFit)
	s.addCandidates(t, free, payouts)
	s.addStrangersSums(t, free, payouts)
	for key, tied := range against {
		payout := t.of(&reconcile.Payout{Provider: key.Provider, ID: key.ID})
		payout.Received = append(payout.Received, tied.Received...)
	}
	s.addDebitsOfCarriers(known, free)
	t.addTakenBack(free, payouts)
	s.addRecalls(t, free, payouts)
	t.addLateAndUnequal(free, payouts)
	s.addRemittances(t, known, payouts)
	return t
}

// linkedPayouts have what the link says of them, since they may be of any age.
func (l *line) linkedPayouts() (payouts []*reconcile.Payout) {
	for _, part := range l.link.Parts() {
		p := &reconcile.Payout{Provider: part.Payout.Provider, ID: part.Payout.ID}
		if part.Share.Currency == l.Currency {
			p.Amount = part.Share.Amount
		}
		payouts = append(payouts, p)
	}
	return payouts
}

// offer leaves it to a person whether a line is the payouts'.
func (t ties) offer(l *line, payouts ...*reconcile.Payout) {
	l.role = contested
	for _, p := range payouts {
		if tied, r := t.of(p), l.receipt(""); !slices.Contains(tied.Candidates, r) {
			tied.Candidates = append(tied.Candidates, r)
		}
	}
}

// addLateAndUnequal makes one question of a payout that did not come when it was due, and the provider's later line of nearly its amount.
func (t ties) addLateAndUnequal(free []*line, payouts []reconcile.Payout) {
	fitting, claims := t.fitting(fit{within: lateBy, applies: func(l *line, p *reconcile.Payout) bool {
		return l.role == unplaced && feeFit.applies(l, p) && l.statement.Reach(p.PaidAt, p.PaidAt.Add(DueWithin)) == Covers
	}}, free, payouts)
	for i, lines := range fitting {
		if len(lines) == 1 && claims[lines[0]] == 1 {
			t.offer(lines[0], &payouts[i])
			t.of(&payouts[i]).LateAndUnequal = true
		}
	}
}

// addCandidates offers a payout that has no line those which have only its amount.
// One that looks like a buyer's stays unplaced, so that a person can link it either to the payout or to an order.
func (s *Sorted) addCandidates(t ties, free []*line, payouts []reconcile.Payout) {
	for i := range payouts {
		p := &payouts[i]
		lines := t.withOnlyAmountOf(p, free)
		for _, l := range lines {
			t.of(p).Candidates = append(t.of(p).Candidates, l.receipt(""))
			if !s.looksLikeBuyers(l) {
				l.role = contested
				t.of(p).FromStranger = len(lines) == 1
			}
		}
	}
}

// withOnlyAmountOf returns the lines that have a payout's amount and come from no provider, if it has no line yet.
func (t ties) withOnlyAmountOf(p *reconcile.Payout, free []*line) (lines []*line) {
	if t[keyOf(p)] != nil || p.Sent().IsZero() {
		return nil
	}
	for _, l := range bookedAround(free, p, lateBy) {
		if l.Currency == p.Currency && l.hasOnlyAmountOf(p) {
			lines = append(lines, l)
		}
	}
	return lines
}

// bookedAround are the lines from just before a payout's date until some time after it.
func bookedAround(lines []*line, p *reconcile.Payout, within time.Duration) []*line {
	first := sort.Search(len(lines), func(i int) bool { return lines[i].BookedAt.After(p.PaidAt.Add(-earlyBy)) })
	end := sort.Search(len(lines), func(i int) bool { return lines[i].BookedAt.Sub(p.PaidAt) > within })
	return lines[first:end]
}

// goesWith reports whether the line moves money in the payout's direction.
func (l *line) goesWith(p *reconcile.Payout) bool { return p.Amount.Positive() == l.credit() }

// addByID gives a line that has several ids to all those payouts, unless it has the amount of one.
func (t ties) addByID(l *line, payouts []*reconcile.Payout) {
	if at := slices.IndexFunc(payouts, func(p *reconcile.Payout) bool { return p.Amount == l.Amount }); at >= 0 {
		payouts = payouts[at : at+1]
	}
	t.share(l, payouts, reconcile.TiedByID)
}

// share divides a line between payouts. The first gets any difference.
func (t ties) share(l *line, payouts []*reconcile.Payout, by reconcile.Tie) {
	rest := l.Amount
	for i, p := range slices.Backward(payouts) {
		receipt := l.receipt(by)
		receipt.Amount = rest
		if i > 0 {
			receipt.Amount = p.Amount
			if !slices.ContainsFunc(payouts, l.goesWith) {
				receipt.Amount = p.Amount.Neg()
			}
		}
		rest = rest.Sub(receipt.Amount)
		l.role = paidOut
		t.of(p).Received = append(t.of(p).Received, receipt)
	}
}

// fitting returns the lines that fit each payout which has none yet, and how many payouts each line fits.
func (t ties) fitting(f fit, free []*line, payouts []reconcile.Payout) (fitting [][]*line, claims map[*line]int) {
	fitting = make([][]*line, len(payouts))
	claims = map[*line]int{}
	for i := range payouts {
		p := &payouts[i]
		if t[keyOf(p)] != nil || p.Sent().IsZero() {
			continue
		}
		for _, l := range bookedAround(free, p, f.within) {
			if l.Currency == p.Currency && f.applies(l, p) {
				fitting[i] = append(fitting[i], l)
				claims[l]++
			}
		}
	}
	return fitting, claims
}

// addByFit ties a payout and a line only if neither fits anything else. Otherwise it leaves them to a person.
func (t ties) addByFit(f fit, free []*line, payouts []reconcile.Payout) {
	fitting, claims := t.fitting(f, free, payouts)
	for i, lines := range fitting {
		if len(lines) == 1 && claims[lines[0]] == 1 {
			lines[0].role = paidOut
			t.of(&payouts[i]).Received = []reconcile.Receipt{lines[0].receipt(f.by)}
			continue
		}
		for _, l := range lines {
			t.offer(l, &payouts[i])
		}
	}
}

// Deposit is a credit from a provider, or a debit by one, that is none of its payouts.
type Deposit struct {
	reconcile.Receipt
	// Providers are those that it may be from. There are none if only the settings say that it is a payout.
	Providers []string
}

// Deposits are the oldest first.
func (s *Sorted) Deposits() (deposits []Deposit) {
	for _, l := range s.lines {
		if l.role != deposit {
			continue
		}
		d := Deposit{Receipt: l.receipt("")}
		for _, sender := range l.senders {
			if showsPayouts(sender) {
				d.Providers = append(d.Providers, sender.Name)
			}
		}
		deposits = append(deposits, d)
	}
	return deposits
}

// Shows reports whether the statements still have the line.
func (s *Sorted) Shows(r reconcile.Receipt) bool {
	return s.lineOf(r) != nil
}
