package bank

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/times"
)

// longHistory is a generated shop over 400 days, with late payers, refunds and payouts. It is its own bank and database.
type longHistory struct {
	reconcile.Provider
	reconcile.Memory
	*generatedShop
	payouts []reconcile.Payout
}

func generateHistory(seed uint64) *longHistory {
	h := &longHistory{generatedShop: generateShop(seed, numberings[seed%uint64(len(numberings))])}
	created := map[string]time.Time{}
	for i := range h.orders {
		h.orders[i].CreatedAt = day(1).Add(time.Duration(i) * 192 * time.Minute)
		created[h.orders[i].ID] = h.orders[i].CreatedAt.Truncate(times.Day)
	}
	for i := range len(h.lines) {
		l := &h.lines[i]
		l.BookedAt = day(1 + h.IntN(400))
		if truth := h.truth[l.ID]; len(truth) > 0 {
			l.BookedAt = created[truth[len(truth)-1]].AddDate(0, 0, h.IntN([]int{5, 5, 5, 5, 5, 150}[h.IntN(6)]))
		}
		if h.IntN(8) == 0 {
			again := *l
			again.ID += "-again"
			again.BookedAt = l.BookedAt.AddDate(0, 0, h.IntN(130))
			again.Amount = []reconcile.Amount{l.Amount, l.Amount.Neg(), whole(-5)}[h.IntN(3)]
			again.Title = h.pick(l.Title, "sorry")
			again.Counterparty = h.pick(l.Counterparty, l.Counterparty, "Somebody else "+l.ID)
			h.lines = append(h.lines, again)
		}
	}
	for on := 1; on < 400; on += 1 + h.IntN(40) {
		amount := int64(1000 + on)
		h.payouts = append(h.payouts, sent(fmt.Sprint("po_", 1000+on), on, amount))
		h.lines = append(h.lines, booked(fmt.Sprint("P", on), on+h.IntN(8), amount, h.pick("Stripe", "Citibank", "Citibank"), "SHOP"))
	}
	slices.SortStableFunc(h.lines, func(a, b reconcile.BankLine) int { return a.BookedAt.Compare(b.BookedAt) })
	return h
}

func (*longHistory) Recall(context.Context, []string) ([]reconcile.Fact, error) { return nil, nil }

func (*longHistory) ListDays(context.Context, reconcile.ListRequest) (reconcile.BankListing, error) {
	return reconcile.BankListing{}, nil
}

func (h *longHistory) FindLines(_ context.Context, q reconcile.BankQuery) (reconcile.BankAnswer, error) {
	answer := reconcile.BankAnswer{Booked: reconcile.Window{From: h.lines[0].BookedAt, To: h.lines[len(h.lines)-1].BookedAt.Add(times.Day)}}
	for _, l := range h.lines {
		parties := q.DebitsTo
		if l.Amount.Positive() {
			parties = q.CreditsFrom
		}
		fits := len(parties) > 0 && slices.Contains(parties, reconcile.FoldName(l.Counterparty)) ||
			slices.ContainsFunc(q.Texts, func(text string) bool { return strings.Contains(reconcile.FoldReference(l.Title), text) })
		if contain(q.Spans, l.BookedAt) || slices.Contains(q.IDs, l.ID) || fits && !l.BookedAt.Before(q.Since) {
			answer.Lines = append(answer.Lines, l)
		}
	}
	return answer, nil
}

type historysShop []reconcile.Order

func (s historysShop) those(wanted func(*reconcile.Order) bool) (*reconcile.Orders, error) {
	var batch reconcile.Orders
	for i := range s {
		if wanted(&s[i]) {
			batch.Add(&s[i])
		}
	}
	return &batch, nil
}

func (s historysShop) List(_ context.Context, w reconcile.Window) (*reconcile.Orders, error) {
	return s.those(func(o *reconcile.Order) bool { return w.Contains(o.CreatedAt) })
}

func (s historysShop) Lookup(_ context.Context, keys reconcile.Keys) (*reconcile.Orders, error) {
	return s.those(func(o *reconcile.Order) bool { return slices.Contains(keys.OrderRefs, o.ID) })
}

func (h *longHistory) sort(t *testing.T, q Question) *Sorted {
	t.Helper()
	reading := &Reading{
		Accounts: append([]reconcile.Account{{Name: "bank", Provider: h}}, testAccounts...), Shop: historysShop(h.orders), Links: h,
		Remembered: func(_ context.Context, paid reconcile.Window) ([]reconcile.Payout, error) {
			return slices.DeleteFunc(slices.Clone(h.payouts), func(p reconcile.Payout) bool { return !paid.Contains(p.PaidAt) }), nil
		},
	}
	s, err := reading.Sort(t.Context(), q)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func verdicts(s *Sorted, lines []*line) string {
	var all []string
	for _, l := range lines {
		p := s.payment(l.head())
		all = append(all, fmt.Sprintln(l.ID, l.Title, l.role, p.ID, s.OrdersOf(l.key()), p.Net(), s.PayoutOf(l.key())))
	}
	slices.Sort(all)
	return strings.Join(all, "")
}

func TestAPartOfTheHistoryIsSortedAsTheWholeIs(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		h := generateHistory(seed)
		all := h.sort(t, Question{Days: []reconcile.Window{reconcile.AllTime}})
		const rounds = 8
		read := 0
		for range rounds {
			l, o := all.lines[h.IntN(len(all.lines))], h.orders[h.IntN(len(h.orders))]
			if len(l.orders) > 0 {
				o = reconcile.Order{ID: all.orders.id(l.orders[0]), CreatedAt: all.orders.get(l.orders[0]).created}
			}
			byID, ofDay := Question{LineIDs: []string{l.ID}}, Question{Days: []reconcile.Window{wholeDay(l.BookedAt)}}
			for _, q := range []Question{byID, ofDay} {
				part := h.sort(t, q)
				read += len(part.lines)
				if got, want := verdicts(part, part.linesIn(q)), verdicts(all, all.linesIn(q)); got != want {
					t.Errorf("seed %d, %+v:\n%swant\n%s", seed, q, got, want)
				}
			}
			part := h.sort(t, Question{orders: []sought{soughtOrder(o.ID, o.CreatedAt)}})
			if got, want := verdicts(part, part.linesOfOrder(o.ID)), verdicts(all, all.linesOfOrder(o.ID)); got != want {
				t.Errorf("seed %d, order %s:\n%swant\n%s", seed, o.ID, got, want)
			}
			completing := h.sort(t, Question{LineIDs: byID.LineIDs, Completing: true})
			if got, want := completing.Reservation("bank", byID.LineIDs), all.Reservation("bank", byID.LineIDs); (got == "") != (want == "") {
				t.Errorf("seed %d, line %s has the reservation %q, want %q", seed, l.ID, got, want)
			}
		}
		if mean := read / (2 * rounds); 2*mean > len(h.lines) {
			t.Errorf("seed %d: a question reads %d of %d lines", seed, mean, len(h.lines))
		}
	}
}
