package przelewy24_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	fake "payrecon/internal/sandbox/fakeprzelewy24"
	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/przelewy24"
	"payrecon/sources/sourcetest"
)

var (
	now       = time.Date(2026, 12, 15, 12, 0, 0, 0, time.UTC)
	yesterday = now.AddDate(0, 0, -1)
	lastWeek  = reconcile.ListRequest{Window: reconcile.Window{From: now.AddDate(0, 0, -7), To: now}}
)

func clock() time.Time { return now }

func open(t *testing.T, api http.Handler, edit func(*przelewy24.Settings)) *przelewy24.Provider {
	t.Helper()
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	s := settings(server.URL)
	s.BatchDetails = true
	if edit != nil {
		edit(s)
	}
	provider, err := s.Open(sources.Env{Name: "p24", Now: clock, Memory: &sourcetest.Memory{}, Progress: func(int) {}})
	if err != nil {
		t.Fatal(err)
	}
	return provider.(*przelewy24.Provider)
}

func answering(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, body) }
}

// Przelewy24 publishes no vector. These are from the tests of the library mnastalski/przelewy24-php.
func TestSignsOfAnotherImplementation(t *testing.T) {
	scheme := open(t, http.NotFoundHandler(), nil).Scheme()
	const shared = `{"merchantId":12345,"sessionId":"0beec7","orderId":123456789,"amount":1500,"currency":"PLN",`
	for fields, sign := range map[string]string{
		`"posId":123,"originAmount":1500,"methodId":32,"statement":"p24-XXX-YYY-ZZZ"}`: "703e946290d92230297c35d3bc8f554d4a458a4c97c9917665929c5ef5e682f7a868ac36e5dff20184c6a5302ef66c77",
		`"refundsUuid":"dda251","status":0}`:                                           "689010bfd5819bcf683ee0556c0412808b760063a6a66ed4d305d9d85b0bb16ab38bc8fcd0808c85f977f5a041344688",
	} {
		signed, err := scheme.Sign(sources.Notification{Body: []byte(shared + fields)}, "bar", now)
		if err != nil || !strings.Contains(string(signed.Body), `"sign":"`+sign+`"`) {
			t.Errorf("got %s, %v; want the sign %s", signed.Body, err, sign)
		}
	}
}

func TestHistoryOfMonthsIsReadInParts(t *testing.T) {
	account := fake.New(fake.Options{Now: clock})
	const days = 100
	for i := range days {
		account.Collect(now.AddDate(0, 0, -1-i), strconv.Itoa(i), 100, "PLN")
	}
	listing, err := open(t, account, nil).List(t.Context(), reconcile.ListRequest{Window: reconcile.Window{From: now.AddDate(0, 0, -days), To: now}})
	if err != nil || listing.Payments[0].Len() != days {
		t.Errorf("got %+v, %v; want %d payments", listing, err, days)
	}
}

func TestHistoryThatDoesNotAddUp(t *testing.T) {
	const row = `"data":[{"type":"batch"}]`
	for body, want := range map[string]string{
		`{` + row + `,"pageInformation":{"recordsAll":3}}`: "2 records short",
		`{` + row + `,"token":"again"}`:                    "circle",
		`{"data":null}`:                                    "no data",
	} {
		if _, err := open(t, answering(body), nil).List(t.Context(), lastWeek); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", body, err, want)
		}
	}
}

func TestCompletionIsRefused(t *testing.T) {
	account := fake.New(fake.Options{Now: clock})
	provider := open(t, account, func(s *przelewy24.Settings) { s.Refunds = false })
	replaced := account.Register(yesterday, "paid again", 100, "PLN").Pay(yesterday)
	account.Register(yesterday, "paid again", 100, "PLN").Pay(yesterday)
	for session, transaction := range map[string]*fake.Transaction{
		"paid again":       replaced,
		"returned":         account.Register(yesterday, "returned", 100, "PLN").Pay(yesterday).Return(),
		"perhaps refunded": account.Collect(yesterday, "perhaps refunded", 100, "PLN"),
	} {
		_, err := provider.Completion(t.Context(), reconcile.Fix{Payment: reconcile.Payment{ID: transaction.ID(), AltIDs: []string{session}}})
		if _, refused := errors.AsType[*reconcile.RefusedError](err); !refused {
			t.Errorf("%s: got %v, want a refusal", session, err)
		}
	}
}

// payouts describes each as its id, status, amount, count of items and their sum.
func payouts(t *testing.T, provider *przelewy24.Provider, request reconcile.PayoutRequest, want ...string) {
	t.Helper()
	listing, err := provider.Payouts(t.Context(), request)
	var got []string
	for _, p := range listing.Payouts {
		var sum reconcile.Amount
		for _, item := range p.Items {
			sum = sum.Add(item.Gross).Sub(item.Fee)
		}
		got = append(got, fmt.Sprint(p.ID, " ", p.Status, " ", p.Amount, " ", len(p.Items), " ", sum))
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestPayoutsCostARequestAPage(t *testing.T) {
	for _, asReported := range []bool{false, true} {
		account := fake.New(fake.Options{Now: clock, AsReported: asReported})
		account.Collect(now.AddDate(0, -3, 0), "old", 10000, "PLN")
		account.PayOut(now.AddDate(0, -3, 0), "PLN", 0)
		for i := range 250 {
			account.Collect(yesterday, strconv.Itoa(i), 10000, "PLN")
		}
		account.Collect(yesterday, "refunded", 10000, "PLN").Refund(yesterday, 3000, fake.RefundDone)
		account.PayOut(yesterday, "PLN", 1)
		var requests atomic.Int64
		provider := open(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			account.ServeHTTP(w, r)
		}), nil)

		payouts(t, provider, reconcile.PayoutRequest{ListRequest: lastWeek, Itemized: func(string) bool { return false }}, "7002 succeeded 24818.99 252 24819")
		payouts(t, provider, reconcile.PayoutRequest{ListRequest: lastWeek, Itemized: func(string) bool { return true }}, "7002 succeeded 24818.99 0 0")
		if got := requests.Load(); got != 5 {
			t.Errorf("two listings and three pages took %d requests", got)
		}
		payouts(t, provider, reconcile.PayoutRequest{IDs: []string{"7001", "9999", "po_1"}}, "7001 succeeded 99 1 99")
	}
}

func TestReadingsOfABatch(t *testing.T) {
	for _, c := range []struct{ details, line, want string }{
		{`"dateOut":"2026-12-14 10:00:00"`, `"fee":"200"`, "7 succeeded 98 1 98"},
		{`"dateOut":""`, `"fee":200`, "7 pending 98 1 98"},
		{`"dateOut":"2026-12-16 10:00:00","charge":10000`, `"fee":200`, "7 pending 98 1 98"},
		{`"charge":200`, `"fee":150,"settledAmount":10000`, "7 pending 98 2 98"},
	} {
		body := fmt.Sprintf(`{"data":{"overall":{"amount":9800,"currency":"PLN","details":{"batchId":7,%s}},`+
			`"transactions":[{"orderId":1,"amount":10000,%s}]},"pageInformation":{"recordsAll":2}}`, c.details, c.line)
		payouts(t, open(t, answering(body), nil), reconcile.PayoutRequest{IDs: []string{"7"}}, c.want)
	}
}
