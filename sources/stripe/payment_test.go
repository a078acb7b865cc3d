package stripe

import (
	"fmt"
	"strings"
	"testing"
	"time"

	fake "payrecon/internal/sandbox/fakestripe"
	"payrecon/reconcile"
)

func summary(p reconcile.Payment) string {
	text := fmt.Sprintf("%s %s %s/%s/%s", p.Status, p.Currency, p.Amount, p.Captured, p.Refunded)
	for _, r := range p.Refunds {
		text += fmt.Sprintf(" refund:%s", r.Status)
	}
	for _, d := range p.Disputes {
		text += fmt.Sprintf(" dispute:%s:%s:%s", d.State, d.Amount, d.RespondBy.Sub(now))
	}
	for _, a := range p.Attempts {
		text += " " + a.Reason
	}
	if !p.CaptureBy.IsZero() {
		text += " hold"
	}
	return strings.TrimSpace(text + " " + p.Invalid)
}

func TestEveryLifeReadsTheSameByListIDAndSearch(t *testing.T) {
	s, orders, due := start(t), 0, now.Add(time.Hour)
	order := func() fake.Option { orders++; return fake.Order(fmt.Sprint(orders)) }
	at := func(when time.Time, options ...fake.Option) *fake.Payment {
		return s.Create(when, 10000, "eur", append(options, order())...)
	}
	paid := func(when time.Time) *fake.Payment { return at(when).Succeed(when) }
	old := fake.BeforeBasil()
	lives := map[*fake.Payment]string{
		at(today):                               "created EUR 100/0/0",
		at(today).RequireAction(today):          "requires_action EUR 100/0/0",
		at(today).Process(today):                "pending EUR 100/0/0",
		at(today).Decline(today):                "failed EUR 100/0/0 card_declined",
		at(today).Decline(today).Succeed(today): "succeeded EUR 100/100/0 card_declined",
		at(today).Authorize(today):              "authorized EUR 100/0/0 hold",

		at(today, old).Authorize(today).Cancel(today):                            "canceled EUR 100/0/0",
		at(lastWeek).Authorize(lastWeek).Expire(today):                           "expired EUR 100/0/0",
		at(lastWeek).Authorize(lastWeek).Capture(today, 8000):                    "succeeded EUR 100/80/0",
		at(today, old).Authorize(today).Capture(today, 8000):                     "succeeded EUR 100/80/0",
		at(today).Authorize(today).Capture(today, 8000).Refund(today, 2000):      "partially_refunded EUR 100/80/20 refund:succeeded",
		at(today, old).Authorize(today).Capture(today, 5000).Refund(today, 5000): "refunded EUR 100/50/50 refund:succeeded",
		at(lastWeek).Process(lastWeek).Succeed(today):                            "succeeded EUR 100/100/0",
		at(today, fake.BareCharge()).Succeed(today).Refund(today, 100):           "partially_refunded EUR 100/100/1 refund:succeeded",
		at(march, fake.BareCharge()).Succeed(march).Refund(today, 100):           "partially_refunded EUR 100/100/1 refund:succeeded",
		at(today, fake.BareCharge()).Authorize(today).Cancel(today):              "canceled EUR 100/0/0",

		at(today).Authorize(today).CapturePart(today, 7000).Refund(today, 3000):  "authorized EUR 100/70/30 refund:succeeded hold",
		at(today).Authorize(today).CapturePart(today, 7000).Capture(today, 2000): "succeeded EUR 100/90/0",

		paid(march).Refund(march, 7000).Refund(today, 3000):       "refunded EUR 100/100/100 refund:succeeded refund:succeeded",
		paid(march).Refund(lastWeek, 10000).FailRefund(today):     "succeeded EUR 100/100/0 refund:failed",
		paid(today).StartRefund(today, 10000):                     "succeeded EUR 100/100/0 refund:pending",
		paid(today).Dispute(today, 9000, due):                     "disputed EUR 100/100/0 dispute:open:90:1h0m0s",
		paid(march).Dispute(march, 10000, due).LoseDispute(today): "disputed EUR 100/100/0 dispute:lost:100:1h0m0s",
		paid(march).Inquiry(today, 10000, due).WinDispute(today):  "succeeded EUR 100/100/0 dispute:won:100:1h0m0s",

		s.Pay(today, 5000, "jpy", order()): "succeeded JPY 5000/5000/0",
		s.Pay(today, 5000, "mga", order()): "succeeded MGA 5000/5000/0",
		s.Pay(today, 500, "isk", order()):  "succeeded ISK 5/5/0",
		s.Pay(today, 5120, "kwd", order()): "succeeded KWD 5.12/5.12/0",
		s.Pay(today, 100, "zzz", order()):  `succeeded  1/1/0 currency "zzz": not an ISO 4217 code or a known coin`,
	}
	s.Pay(march, 100, "eur", fake.Order("unchanged"))

	p := open(t, s.URL, "")
	listed := list(t, p, lastNight)
	var queries []reconcile.Query
	for i := range orders {
		queries = append(queries, forOrder(fmt.Sprint(i+1), march))
	}
	searched, _ := look(t, p, queries...)
	if len(listed) != len(lives) || len(searched) != len(lives) {
		t.Errorf("listed %d and found %d of %d payments", len(listed), len(searched), len(lives))
	}
	for life, want := range lives {
		fetched, _ := look(t, p, forIDs(life.ID()))
		for how, got := range map[string]map[string]reconcile.Payment{"list": listed, "search": searched, "id": fetched} {
			if got := summary(got[life.ID()]); got != want {
				t.Errorf("by %s: got %q, want %q", how, got, want)
			}
		}
		if changed := listed[life.ID()].ChangedAt; !changed.Equal(today) {
			t.Errorf("%s: changed at %v, want %v", want, changed, today)
		}
	}
}

func TestUnknownStatusIsInvalid(t *testing.T) {
	r := record{intent: &intent{sale: sale{Status: "teleported", Currency: "eur"}}}
	if got := r.payment(&Settings{}).Invalid; !strings.Contains(got, `status "teleported"`) {
		t.Errorf("Invalid is %q", got)
	}
}

func TestARefundThatOnlyTheChargeShowsCounts(t *testing.T) {
	paid := sale{Status: "succeeded", Currency: "eur", Amount: 5000}
	r := record{charge: &charge{sale: paid, Captured: true, AmountCaptured: 5000, AmountRefunded: 2000}}
	if got, want := summary(r.payment(&Settings{})), "partially_refunded EUR 50/50/20 refund:succeeded"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
