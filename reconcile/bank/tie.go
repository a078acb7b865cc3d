package bank

import (
	"slices"
	"sort"
	"strings"
	"time"
	"unicode"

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
			l.role = paidOut
			payout := t.of(&reconcile.Payout{Provider: l.link.Payout.Provider, ID: l.link.Payout.ID})
			payout.Received = append(payout.Received, l.receipt(reconcile.TiedByPerson))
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
	try := func(f fit) {
		t.addByFit(f, free, payouts)
		free = slices.DeleteFunc(free, func(l *line) bool { return l.role != unplaced })
	}
	try(senderFit(DueWithin))
	known := s.findCarriers(t, free, payouts)
	try(s.carrierFit(known, DueWithin))
	try(senderFit(lateBy))
	try(s.carrierFit(known, lateBy))
	try(feeFit)
	s.addCandidates(t, free, payouts)
	for key, tied := range against {
		payout := t.of(&reconcile.Payout{Provider: key.Provider, ID: key.ID})
		payout.Received = append(payout.Received, tied.Received...)
	}
	s.addDebitsOfCarriers(known, free)
	t.addTakenBack(free, payouts)
	s.addRecalls(t, free, payouts)
	return t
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

// addByID shares a line that has several ids out between the payouts. The first gets any difference.
func (t ties) addByID(l *line, payouts []*reconcile.Payout) {
	if at := slices.IndexFunc(payouts, func(p *reconcile.Payout) bool { return p.Amount == l.Amount }); at >= 0 {
		payouts = payouts[at : at+1]
	}
	rest := l.Amount
	for i, p := range slices.Backward(payouts) {
		receipt := l.receipt(reconcile.TiedByID)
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

// addByFit ties a payout and a line only if neither fits anything else. Otherwise it leaves them to a person.
func (t ties) addByFit(f fit, free []*line, payouts []reconcile.Payout) {
	fitting := make([][]*line, len(payouts))
	claims := map[*line]int{}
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
	for i, lines := range fitting {
		if len(lines) == 1 && claims[lines[0]] == 1 {
			lines[0].role = paidOut
			t.of(&payouts[i]).Received = []reconcile.Receipt{lines[0].receipt(f.by)}
			continue
		}
		for _, l := range lines {
			l.role = contested
			t.of(&payouts[i]).Candidates = append(t.of(&payouts[i]).Candidates, l.receipt(""))
		}
	}
}

// payoutIDs finds payouts' ids in a line's texts, as orders' numbers are found.
type payoutIDs struct {
	payouts []reconcile.Payout
	index   *titles.Index
	finder  *titles.Finder
}

func newPayoutIDs(payouts []reconcile.Payout) payoutIDs {
	index := titles.NewIndex(len(payouts))
	for i := range payouts {
		for _, id := range payouts[i].IDs() {
			index.Add(id, i)
		}
	}
	return payoutIDs{payouts, index, index.Finder(nil)}
}

func (x payoutIDs) in(l *line) (found []*reconcile.Payout) {
	if len(x.payouts) == 0 {
		return nil
	}
	mentions := x.finder.Find(textsOf(l.BankLine))
	for i, m := range mentions {
		// Digits alone need the amount, whatever stands before them.
		if !slices.ContainsFunc(x.payouts[m.Order].IDs(), isDistinctive) {
			mentions[i].Strength = min(m.Strength, titles.Bare)
		}
	}
	for word := range strings.FieldsSeq(strings.Join([]string{l.Title, l.EndToEndID, l.CreditorRef, l.ID}, " ")) {
		word = strings.TrimFunc(word, unicode.IsPunct)
		if at := x.index.Exactly(word); len(at) == 1 && isDistinctive(word) {
			mentions = append(mentions, titles.Mention{Order: at[0], Strength: titles.Full})
		}
	}
	mentions = slices.DeleteFunc(mentions, func(m titles.Mention) bool {
		p := &x.payouts[m.Order]
		late := l.BookedAt.Sub(p.PaidAt)
		fromAnother := len(l.senders) > 0 && !named(l.senders, p.Provider)
		return fromAnother || late > lateBy || late < -lateBy || m.Strength != titles.Full && !l.goesWith(p)
	})
	for _, at := range titles.Choose(mentions, l.money(), func(at int) reconcile.Money {
		return reconcile.Money{Currency: x.payouts[at].Currency, Amount: x.payouts[at].Amount.Abs()}
	}) {
		found = append(found, &x.payouts[at])
	}
	return found
}

// isDistinctive is true of an id that no title has by chance: it is long, or has both a digit and a letter.
func isDistinctive(id string) bool {
	const short, long = 4, 12
	return len(id) >= long || len(id) >= short && strings.ContainsFunc(id, unicode.IsLetter) && strings.ContainsFunc(id, unicode.IsDigit)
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
