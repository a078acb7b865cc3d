package compare

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"payrecon/reconcile"
)

func TestExplanationsAndAdvice(t *testing.T) {
	const paid = reconcile.Succeeded
	for name, c := range map[string]struct {
		orders              orders
		payments            payments
		explanation, advice string
	}{
		"an overcharge beside an abandoned order": {
			orders{order(paid), order(reconcile.Pending, numbered("8"))}, payments{payment("pi_1", 12000)},
			"EUR 120.00 was collected in pi_1 for order 7 of EUR 100.00: EUR 20.00 too much.", UsualAdvice(reconcile.AmountMismatch),
		},
		"captured twice on paper": {
			orders{order(paid, shopCaptured(20000))}, payments{payment("pi_1", 10000)},
			"EUR 100.00 was collected in pi_1 for order 7 of EUR 100.00. The shop shows EUR 200.00 captured.", adviceMoneyIsRight,
		},
		"short, with a refund on both sides": {
			orders{order(paid, shopRefunded(1000))}, payments{payment("pi_1", 8000, refunded(1000))},
			"EUR 80.00 was collected in pi_1 for order 7 of EUR 100.00: EUR 20.00 short. The provider refunded EUR 10.00; the shop shows EUR 10.00 refunded on order 7.",
			UsualAdvice(reconcile.AmountMismatch),
		},
		"a second charge whose refund is stuck": {
			orders{order(paid, placedLongAgo)}, payments{payment("pi_1", 10000), payment("pi_2", 10000, refunding(10000, -20))},
			"EUR 200.00 is held in pi_1 and pi_2, for order 7 of EUR 100.00. A refund of EUR 100.00 on pi_1 and pi_2 has been pending for longer than its method takes.",
			adviceRefundPending,
		},
		"a refund that was sent twice": {
			orders{order(paid, shopRefunded(10000))}, payments{payment("L1", 10000, refunded(20000))},
			"The provider refunded EUR 200.00, which is EUR 100.00 more than was paid; the shop shows EUR 100.00 refunded on order 7.", adviceRefundedTooMuch,
		},
		"no order, after a lost dispute of a part": {
			nil, payments{payment("pi_1", 10000, disputed(reconcile.DisputeLost, 3000))},
			"EUR 70.00 is held in pi_1, but it names no order and no order stores its id. A dispute of EUR 30.00 on pi_1 was lost.",
			UsualAdvice(reconcile.MissingOrder),
		},
	} {
		got := compared(c.orders, c.payments)
		kind := got.Tally.Kind()
		if explanation, advice := got.Explain(kind), got.Tally.Advice(kind); explanation != c.explanation || advice != c.advice {
			t.Errorf("%s:\n%s\n%s", name, explanation, advice)
		}
	}
}

// facts are a drawn group's money in cents, summed apart from the tally.
type facts struct {
	price, wanted, paidOrders    int64 // of all orders, of those not canceled, and of those that read paid
	shopCaptured, shopRefunded   int64
	captured, refunded, lost     int64
	refunding, incoming          int64
	disputes                     []int64
	hasOrder, hasPaid, hasUnpaid bool
}

func (f facts) held() int64 { return f.captured - f.refunded - f.lost }

func drawGroup(t *rapid.T) (*Comparison, facts) {
	var f facts
	var o orders
	var p payments
	pick := func(name string, values ...int64) int64 { return rapid.SampledFrom(values).Draw(t, name) }
	for i := range pick("orders", 1, 1, 1, 0, 2) {
		status := rapid.SampledFrom([]reconcile.Status{reconcile.Succeeded, reconcile.Succeeded, reconcile.Pending, reconcile.Canceled}).Draw(t, "status")
		one := order(status, numbered(fmt.Sprint(i)))
		f.hasOrder = true
		f.price += 10000
		if status != reconcile.Canceled {
			f.wanted += 10000
		}
		f.hasUnpaid = f.hasUnpaid || status == reconcile.Pending
		if status.Paid() {
			captured, refund := pick("shop captured", 10000, 10000, 20000, 8300), pick("shop refunded", 0, 0, 1700, 3100)
			shopCaptured(captured)(&one)
			shopRefunded(refund)(&one)
			f.hasPaid = true
			f.paidOrders += 10000
			f.shopCaptured += captured
			f.shopRefunded += refund
		}
		o = append(o, one)
	}
	for i := range pick("payments", 1, 1, 1, 0, 2) {
		amount := pick("amount", 10000, 10000, 12000, 8300)
		one := payment(fmt.Sprint("pi_", i), amount)
		switch pick("then", 0, 0, 1, 1, 2, 3, 4, 5) {
		case 1:
			refund := pick("refunded", 1700, 2000, amount)
			refunded(refund)(&one)
			f.refunded += refund
		case 2:
			disputed(reconcile.DisputeLost, 2300)(&one)
			f.lost += 2300
			f.disputes = append(f.disputes, 2300)
		case 3:
			disputed(rapid.SampledFrom([]reconcile.DisputeState{reconcile.DisputeOpen, reconcile.DisputeWon}).Draw(t, "state"), 2900)(&one)
			f.disputes = append(f.disputes, 2900)
		case 4:
			refunding(1300, 0)(&one)
			f.refunding += 1300
		case 5:
			uncaptured(reconcile.Pending, 0.125)(&one)
			f.incoming += amount
			amount = 0
		}
		f.captured += amount
		p = append(p, one)
	}
	return compared(o, p), f
}

// stated returns, in cents, each amount that stands where the pattern has a percent sign.
func stated(text, pattern string) (amounts []int64) {
	for _, found := range regexp.MustCompile(strings.ReplaceAll(pattern, "%", `EUR (-?\d+)\.(\d\d)`)).FindAllStringSubmatch(text, -1) {
		var n int64
		if _, err := fmt.Sscan(strings.TrimLeft(found[1]+found[2], "0"), &n); err != nil {
			n = 0 // nothing was left of 000
		}
		amounts = append(amounts, n)
	}
	return amounts
}

func TestEveryAmountIsTrueAndEveryDifferenceIsNamed(t *testing.T) {
	findings := 0
	rapid.Check(t, func(t *rapid.T) {
		c, f := drawGroup(t)
		kind := c.Tally.Kind()
		if kind == "" {
			return
		}
		findings++
		text := c.Explain(kind)
		surplus := min(f.refunded, max(f.captured-f.price, 0), max(f.captured-f.shopCaptured, 0))
		kept, owed := f.captured-surplus, f.price
		if f.hasPaid && kept < f.price {
			owed = f.paidOrders
		}
		leftOver := f.held() - f.wanted
		if f.captured == f.price {
			leftOver += min(f.refunded, max(f.shopRefunded-max(f.shopCaptured-f.paidOrders, 0), 0))
		}
		truths := map[string][]int64{
			"% is held": {f.held()}, "% was collected": {kept}, "% was paid in": {f.captured},
			`\d of %[.:]`: {owed}, "% short": {owed - kept}, "% too much": {kept - owed}, `\(%\)`: {f.wanted},
			"provider refunded %": {f.refunded}, "% of it was paid beyond": {surplus}, "shop shows % refunded": {f.shopRefunded},
			"shop shows % captured": {f.shopCaptured}, "shop counts %": {f.shopCaptured - f.shopRefunded},
			"is now %": {f.price}, "% is owed back": {f.held() - f.price}, "leaves % over": {leftOver},
			"dispute of %": f.disputes, "refund of % is on": {f.refunding}, "payment of % is on": {f.incoming},
		}
		checked := 0
		for pattern, truth := range truths {
			for _, amount := range stated(text, pattern) {
				checked++
				if !slices.Contains(truth, amount) || amount < 0 {
					t.Fatalf("%q is not %v in: %s", pattern, truth, text)
				}
			}
		}
		if all := len(stated(text, "%")); checked != all {
			t.Fatalf("%d of %d amounts mean nothing known in: %s", all-checked, all, text)
		}

		for pattern, happened := range map[string]bool{
			"provider refunded %": f.refunded > 0, "shop shows % refunded": f.shopRefunded > 0, "dispute of %": len(f.disputes) > 0,
			"refund of % is on": f.refunding > 0, "payment of % is on": f.incoming > 0,
			// An order that is paid, and whose price did not come in as the shop says.
			"% (is held|was collected|was paid in)|\\(%\\)": f.hasPaid && kept != owed && f.held() != f.shopCaptured-f.shopRefunded,
		} {
			if happened && !regexp.MustCompile(strings.ReplaceAll(pattern, "%", `EUR \d+\.\d\d`)).MatchString(text) {
				t.Fatalf("%q is not said in: %s", pattern, text)
			}
		}
	})
	if findings < 300 {
		t.Errorf("only %d groups had a finding", findings)
	}
}

func TestNoAdviceMovesMoneyThatIsRightOrOnItsWay(t *testing.T) {
	refunds := regexp.MustCompile(`(?i)^refund|or refund|send the refund|^send back`)
	collects := regexp.MustCompile(`(?i)^collect|ask the buyer to pay`)
	right := 0
	rapid.Check(t, func(t *rapid.T) {
		c, f := drawGroup(t)
		kind := c.Tally.Kind()
		advice := c.Tally.Advice(kind)
		isRight := f.hasOrder && f.held() == f.wanted-f.shopRefunded
		if isRight && kind != "" {
			right++
		}
		if refunds.MatchString(advice) && (isRight || f.refunding > 0) || collects.MatchString(advice) && (isRight || f.incoming > 0) {
			t.Fatalf("%s\n%s", c.Explain(kind), advice)
		}
	})
	if right < 10 {
		t.Errorf("only %d findings had the right money", right)
	}
}
