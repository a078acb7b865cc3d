package braintree

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	fake "payrecon/internal/sandbox/fakebraintree"
	"payrecon/reconcile"
)

var plan = fake.Sale{Amount: "10.00", Currency: "EUR"}

func on(month time.Month, date int) time.Time {
	return time.Date(2026, month, date, 9, 0, 0, 0, time.UTC)
}

// subscriber has paid for the month from the day.
func (g *gateway) subscriber(since time.Time) *fake.Subscription {
	sub := g.Subscribe(since, plan, 0)
	sub.Renew(fake.Paid...)
	return sub
}

func describe(s reconcile.Subscription) string {
	var parts []string
	for _, p := range s.Periods {
		state := string(p.State)
		if p.Proration {
			state = "proration"
		}
		parts = append(parts, fmt.Sprintf("%s %s to %s", state, p.Amount.Sub(p.Returned).Format(0), p.To.Format("01-02")))
	}
	if s.Canceled {
		parts = append(parts, "ended "+s.EndedAt.Format("01-02"))
	}
	return strings.Join(parts, ", ") + s.Doubt
}

func TestPeriods(t *testing.T) {
	g := newGateway(t, fake.Options{})
	const first, declined = "paid 10 to 12-01, ", "PROCESSOR_DECLINED"
	want := map[string]string{g.Subscribe(on(12, 10), plan, 14).ID: "trial 0 to 12-24"}
	for description, story := range map[string]func(*fake.Subscription){
		"paid 10 to 01-01": func(s *fake.Subscription) { s.Renew(fake.Paid...) },
		"paid 0 to 01-01":  func(s *fake.Subscription) { s.Renew() },
		"paid 7 to 01-01":  func(s *fake.Subscription) { s.Renew(fake.Paid...).Refund(today, "3.00") },
		"paid 6 to 01-01": func(s *fake.Subscription) {
			s.Renew(fake.Paid...).Dispute(today, "CHARGEBACK", "4.00").Become(today, "LOST")
		},
		"unpaid 10 to 01-01":     func(s *fake.Subscription) { s.Renew(declined) },
		"processing 10 to 01-01": func(s *fake.Subscription) { s.Renew("AUTHORIZED", "SETTLEMENT_PENDING") },
		"proration 4 to 12-01":   func(s *fake.Subscription) { s.Charge(on(11, 20), "4.00") },
		"ended 11-20":            func(s *fake.Subscription) { s.Become(on(11, 20), "Canceled") },
		"paid 12 to 01-01": func(s *fake.Subscription) {
			s.Renew(declined)
			s.Charge(today, "12.00")
		},
		"paid 0 to 01-01, unpaid 10 to 02-01": func(s *fake.Subscription) {
			s.Renew()
			s.Renew(declined)
		},
		`paid 0 to 01-01status "Paused": not a status of a Braintree subscription`: func(s *fake.Subscription) {
			s.Renew()
			s.Become(today, "Paused")
		},
	} {
		sub := g.subscriber(on(11, 1))
		story(sub)
		want[sub.ID] = first + description
	}
	ids := []string{"sub_of_another_provider", "</item>", ""}
	for id := range want {
		ids = append(ids, id)
	}
	found := must(g.provider.LookupSubscriptions(t.Context(), ids))
	for _, s := range found {
		if got := describe(s); got != want[s.ID] || s.Currency != "EUR" {
			t.Errorf("read %q in %q, want %q", got, s.Currency, want[s.ID])
		}
	}
	if len(found) != len(want) || g.Requests() != 3 {
		t.Errorf("read %d of %d subscriptions in %d requests, want 3", len(found), len(want), g.Requests())
	}
}

func TestChangedSubscriptionsAreListed(t *testing.T) {
	g := newGateway(t, fake.Options{ResultCap: 20})
	g.provider.resultCap = 20
	renewed, refunded := g.subscriber(on(11, 14)), g.subscriber(on(11, 1))
	renewed.Renew(fake.Paid...)
	refunded.Renew(fake.Paid...).Refund(today, "10.00")
	g.subscriber(on(12, 1))
	free := g.subscriber(on(11, 14))
	free.Renew()
	want := []string{renewed.ID, refunded.ID, free.ID, g.Subscribe(today, plan, 30).ID}
	for i := range 50 {
		lapsed := g.subscriber(on(11, 15).Add(time.Duration(i) * time.Minute))
		lapsed.Become(lastWeek, "Canceled")
		want = append(want, lapsed.ID)
	}
	found, reached, err := g.provider.ListSubscriptions(t.Context(), lastDay)
	var got []string
	for _, s := range found {
		got = append(got, s.ID)
	}
	if !slices.Equal(got, want) || !reached.Equal(now) || err != nil {
		t.Errorf("listed %v up to %v (%v), want %v", got, reached, err, want)
	}
}

func TestNextBillingDatesAtTheEndsOfMonths(t *testing.T) {
	for billedSubscriptions, want := range map[time.Time]string{on(1, 31): "02-28 02-28", on(2, 28): "03-28 03-31", on(3, 15): "04-15 04-15"} {
		noon := billedSubscriptions.Add(3 * time.Hour)
		got := nextBillingDates(reconcile.Window{From: noon, To: noon.Add(-time.Second)})[1]
		reads(t, []string{got.From.Format("01-02 ") + got.To.Format("01-02")}, want)
	}
}

func TestARenewalNamesItsSubscription(t *testing.T) {
	g := newGateway(t, fake.Options{})
	sub := g.Subscribe(on(12, 14), plan, 0)
	want := map[string]string{sub.Renew(fake.Paid...).ID: sub.ID, g.sell(today, "").ID: ""}
	listed := must(g.list()).Payments[0]
	for p := range listed.All {
		if p.Subscription != want[p.ID] {
			t.Errorf("%s is of %q, want %q", p.ID, p.Subscription, want[p.ID])
		}
	}
	if listed.Len() != 2 {
		t.Errorf("listed %d payments", listed.Len())
	}
}

func TestAShortReplyOfTheGatewayIsAskedForAgain(t *testing.T) {
	g := newGateway(t, fake.Options{})
	ids := []string{g.subscriber(on(12, 1)).ID}
	g.Fail(fake.Fault{Status: http.StatusOK, Body: "<search-results/>"})
	if found := must(g.provider.LookupSubscriptions(t.Context(), ids)); len(found) != 1 {
		t.Errorf("after a reply with no ids, found %v", found)
	}
	g.Fail(fake.Fault{Status: http.StatusOK, Body: `<subscriptions type="collection"/>`}, fake.TimedOut)
	if found := must(g.provider.readSubscriptions(t.Context(), ids)); len(found) != 1 || found[0].ID != ids[0] {
		t.Errorf("after an empty page, found %v", found)
	}
}

func TestAWrongMerchantIDIsNamed(t *testing.T) {
	settings := settingsFor(newGateway(t, fake.Options{}).URL)
	settings.MerchantID = "another"
	_, err := must(settings.Open(env)).(reconcile.Biller).LookupSubscriptions(t.Context(), []string{"s1"})
	if setup, ok := errors.AsType[*reconcile.SetupError](err); !ok || !strings.Contains(setup.Reason, "merchant_id") {
		t.Errorf("got %v", err)
	}
}
