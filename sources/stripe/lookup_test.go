package stripe

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	fake "payrecon/internal/sandbox/fakestripe"
	"payrecon/reconcile"
)

func TestLookupByAnyIDAndNeverFromACache(t *testing.T) {
	s := start(t)
	payment := s.Create(march, 100, "eur", fake.Checkout("7")).Decline(march)
	declined := payment.ChargeID()
	payment.Succeed(march)
	p := open(t, s.URL, "order_id: client_reference_id")
	for i, id := range []string{payment.ID(), payment.ChargeID(), declined, payment.SessionID()} {
		payment.Refund(today, 1)
		got, _ := look(t, p, forIDs(id))
		if one := got[payment.ID()]; len(got) != 1 || one.OrderRef != "7" || len(one.Refunds) != i+1 || !slices.Contains(append(one.AltIDs, one.ID), id) {
			t.Errorf("%s: got %+v", id, got)
		}
	}
	if got, doubts := look(t, p, forIDs("pi_gone", "ch_/../../refunds?x", "PAYID-1", "")); len(got)+len(doubts) > 0 {
		t.Errorf("unknown ids gave %v and %v", got, doubts)
	}
}

func TestSearchIsExactQuotedAndBatched(t *testing.T) {
	s := start(t)
	refs := []string{`<!channel> =1+1 <script>'; --`, `x" OR status:"succeeded`, `back\`, "abc"}
	for i := range 16 {
		refs = append(refs, fmt.Sprint(i))
	}
	var queries []reconcile.Query
	for _, ref := range refs {
		query := forOrder(ref, march)
		query.PaymentIDs = []string{s.Pay(march, 100, "eur", fake.Order(ref)).ChargeID()}
		queries = append(queries, query)
	}
	s.Pay(march, 100, "eur", fake.Order("ABC"))
	got, doubts := look(t, open(t, s.URL, ""), queries...)
	// Two batches each for intents and charges, and one look at the latest sessions.
	if len(got) != len(refs) || len(doubts) != 0 || len(s.Requests()) != 5 {
		t.Errorf("%d payments and %v in %d requests", len(got), doubts, len(s.Requests()))
	}
}

func TestCheckoutOrderIsFoundMonthsLater(t *testing.T) {
	for config, option := range map[string]fake.Option{
		"order_id: client_reference_id": fake.Checkout("7"),
		"order_id: metadata.order_id":   fake.SessionMetadata("order_id", "7"),
		"order_id: description":         fake.Description("7"),
	} {
		t.Run(config, func(t *testing.T) {
			s := start(t)
			payment := s.Pay(march, 100, "eur", option)
			if got, _ := look(t, open(t, s.URL, config), forOrder("7", march)); got[payment.ID()].OrderRef != "7" {
				t.Errorf("with no memory: got %+v", got)
			}
			p := open(t, s.URL, config)
			list(t, p, reconcile.Window{From: march, To: march.Add(time.Hour)})
			if got, _ := look(t, p, forOrder("7", time.Time{})); got[payment.ID()].OrderRef != "7" {
				t.Errorf("from memory: got %+v", got)
			}
		})
	}
}

func TestAnEmptyAnswerIsDoubtedUnlessConclusive(t *testing.T) {
	const checkout = "order_id: client_reference_id"
	young, longLived := forOrder("7", now.Add(-time.Minute)), forOrder("7", march)
	longLived.Changed = today
	listed := longLived
	listed.Listed = true
	for name, c := range map[string]struct {
		config, want      string
		query             reconcile.Query
		history, noSearch bool
	}{
		"metadata":            {query: longLived, want: "conclusive"},
		"metadata, young":     {query: young, want: "lagging"},
		"no search":           {query: longLived, noSearch: true, want: "doubt"},
		"no search, listed":   {query: listed, noSearch: true, want: "conclusive"},
		"checkout, young":     {config: checkout, query: young, want: "conclusive"},
		"checkout, long life": {config: checkout, query: longLived, want: "doubt"},
		"checkout, listed":    {config: checkout, query: listed, want: "conclusive"},
		"checkout, history":   {config: checkout, query: longLived, history: true, want: "conclusive"},
		"checkout, no order":  {config: checkout, query: forOrder("7", time.Time{}), want: "doubt"},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			s.SetHook(func(w http.ResponseWriter, r *http.Request) bool {
				return c.noSearch && strings.HasSuffix(r.URL.Path, "/search") && fake.Fail(w, 400)
			})
			p, got := open(t, s.URL, c.config), "conclusive"
			if c.history {
				list(t, p, reconcile.Window{From: march.AddDate(0, 0, -1), To: lastNight.From})
			}
			if _, doubts := look(t, p, c.query); len(doubts) > 0 {
				got = map[bool]string{true: "lagging", false: "doubt"}[doubts[0].Lagging]
			}
			if got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}
