package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakebank"
)

var bankSeeds = flag.Int("bank-seeds", 1, "how many shops with a bank to play through")

// expected is money that must reach the bank. Days count from the start of the play.
type expected struct {
	id, kind string
	// Its finding is right from the day when it is overdue until a statement shows the day on which it arrives.
	overdue, arrives int
}

// The judge knows only the days: it shares no rule with the product.
func TestSeededTransfersAndPayoutsGoMissing(t *testing.T) {
	t.Parallel()
	for seed := range uint64(*bankSeeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			const tradingDays, allDays, never = 8, 18, 1000
			random := rand.New(rand.NewPCG(seed, 2))
			w := newBankWorld(t, "due_within: 4d", "late_after: 30d")
			start := w.now()
			var all []expected
			expect := func(id, kind string, today, overdueAfter int, line fakebank.Line) {
				e := expected{id, kind, today + overdueAfter, today + []int{0, 1, 2, 3, 7, never}[random.IntN(6)]}
				line.At = start.AddDate(0, 0, e.arrives)
				w.account.Book(line)
				all = append(all, e)
			}
			delivered := 0 // the statements show the days before it
			for today := range allDays {
				for i := range 2 * min(1, max(0, tradingDays-today)) {
					number := fmt.Sprint("ORD-", 1001+2*today+i)
					w.transferOrder(number, sandbox.Shipped, createdAt(w.ago(time.Hour)))
					title := []string{number, "thanks " + number[4:], "ord " + number[4:]}[random.IntN(3)]
					expect(number, "paid_without_payment", today, 4, fakebank.Line{AmountMinor: 10000, Name: "Buyer " + number, Title: title})
				}
				if today < tradingDays {
					payout := w.cardPayout(fmt.Sprint("card-", today), 0, int64(20000+1000*today))
					title := []string{"STRIPE", payout.ID()}[random.IntN(2)]
					expect(payout.ID(), "payout_not_received", today, 5, fakebank.Line{AmountMinor: payout.Amount(), Name: "Stripe", Title: title})
				}
				if today == 0 || random.IntN(4) > 0 {
					w.deliver()
					delivered = today
				}
				w.wait(time.Hour)
				w.judgeDay(w.run(), all, delivered, all[random.IntN(len(all))].id)
				w.wait(23 * time.Hour)
			}
		})
	}
}

// judgeDay also asks `order` about one id, which must say what the run said.
func (w *bankWorld) judgeDay(r *result, all []expected, delivered int, asked string) {
	w.Helper()
	found := map[string]string{}
	for _, f := range r.Findings {
		found[f.OrderID] = f.Kind
	}
	var inquiry result
	w.check(json.Unmarshal([]byte(w.command("order", asked, "--format", "json").stdout), &inquiry))
	equal(w, "whether `order` has a finding for "+asked, len(inquiry.Findings) > 0, found[asked] != "")

	awaited := 0
	for _, e := range all {
		var want string
		if e.arrives >= delivered && e.overdue < delivered {
			want = e.kind
		} else if e.arrives >= delivered {
			awaited++
		}
		if found[e.id] != want {
			w.Fatalf("with the statements of %d days, %+v has the finding %q\n%s", delivered, e, found[e.id], r.stdout)
		}
		delete(found, e.id)
	}
	if len(found) > 0 || r.Counts.InFlight != awaited || r.Counts.Unchecked > 0 {
		w.Fatalf("want no further finding, %d in flight and none unchecked:\n%s", awaited, r.stdout)
	}
}
