package qvard

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"payrecon/internal/sandbox/fakeqvard"
	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/sourcetest"
)

var (
	fakeLayout = Layout{"t={timestamp},v1={signature}", "{timestamp}.{body}", Seconds, Hex}
	noon       = time.Date(2026, 11, 6, 12, 0, 0, 0, time.UTC)
)

func settings(url string, by Key) *Settings {
	return &Settings{APIKey: fakeqvard.Key, BaseURL: url, RateLimit: 5000, LookupBy: by, Signature: fakeLayout}
}

func TestConformance(t *testing.T) {
	t.Parallel()
	sourcetest.Run(t, sourcetest.Subject{
		Start: func(now func() time.Time) sourcetest.Fake {
			fake := &fakeqvard.Server{Now: now}
			return sourcetest.Fake{Handler: fake, Pay: func(p sourcetest.Payment) string {
				fake.Pay(p.OrderRef, p.At, p.Amount, p.Currency)
				return p.OrderRef
			}}
		},
		Open:    func(url string, env sources.Env) (reconcile.Provider, error) { return settings(url, OrderID).Open(env) },
		Secrets: []string{fakeqvard.Key}, WebhookKey: fakeqvard.Key,
		Currencies: []string{"EUR", "JPY", "KWD"}, PageSize: 1,
		PaidStatus: `"completed"`, UnknownStatus: `"levitating"`,
		Cannot: map[sourcetest.Case]string{
			sourcetest.Listing: "no API lists payments", sourcetest.Caps: "there is no search",
			sourcetest.Refunds: "no API shows refunds", sourcetest.Tokens: "the key does not expire",
		},
	})
}

func TestPaymentReadings(t *testing.T) {
	for _, c := range []struct {
		fields string
		unit   Unit
		want   string
	}{
		{`"status":"wait"`, "", "created 0"},
		{`"status":"wait","paidAmount":3`, "", "pending 0"},
		{`"status":"rejected"`, "", "failed 0"},
		{`"status":"completed","paidAmount":0.004`, "", "succeeded 100"},
		{`"status":"completed","paidAmount":99`, InCurrency, "succeeded 100"},
		{`"status":"completed","paidAmount":"120.5"`, InCurrency, "succeeded 120.5"},
		{`"status":"completed","paidAmount":120,"token":"USDT"`, InToken, "succeeded 100"},
		{`"status":"partial","paidAmount":40`, "", "underpaid 0 unmeasured"},
		{`"status":"partial","paidAmount":40,"token":"ETH"`, InToken, "underpaid 0 unmeasured"},
		{`"status":"partial","paidAmount":null`, InCurrency, "underpaid 0 unmeasured"},
		{`"status":"partial","paidAmount":40.123456789012345678`, InCurrency, "underpaid 40.123456789012345678"},
		{`"status":"partial","paidAmount":1e-18,"token":"eth","currency":"ETH"`, InToken, "underpaid 0.000000000000000001"},
		{`"status":"rejected","paidAmount":40`, InCurrency, "underpaid 40"},
		{`"status":"completed","price":1e999999999`, "", `price "1e999999999": not an amount`},
		{`"status":"completed","price":-1`, "", `price "-1": not an amount`},
		{`"status":"completed","paidAt":"soon"`, "", `paidAt "soon": not an ISO 8601 or Unix time`},
	} {
		var w wirePayment
		if err := json.Unmarshal([]byte(`{"price":100,"currency":"EUR",`+c.fields+`}`), &w); err != nil {
			t.Fatal(err)
		}
		p := w.payment(c.unit)
		got := fmt.Sprintf("%s %s", p.Status, p.Captured)
		if p.Unmeasured {
			got += " unmeasured"
		} else if p.Invalid != "" {
			got = p.Invalid
		}
		if got != c.want {
			t.Errorf("%s in %q reads as %q, want %q", c.fields, c.unit, got, c.want)
		}
	}
}

func TestTimes(t *testing.T) {
	for _, text := range []string{"1793966400", "1793966400000", "2026-11-06T13:00:00.000+01:00", "2026-11-06 12:00:00"} {
		if got, err := parseTime(text); err != nil || !got.Equal(noon) {
			t.Errorf("%s reads as %v (%v)", text, got, err)
		}
	}
}

func TestLookupByStoredID(t *testing.T) {
	fake := &fakeqvard.Server{}
	fake.Pay("77", noon, "10", "EUR")
	fake.Pay("q1", noon, "20", "EUR")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "odd") {
			w.WriteHeader(http.StatusBadRequest)
		} else {
			fake.ServeHTTP(w, r)
		}
	}))
	defer server.Close()
	provider, err := settings(server.URL, PaymentID).Open(sources.Env{Now: time.Now, Memory: &sourcetest.Memory{}})
	if err != nil {
		t.Fatal(err)
	}
	keys := func(ref string, ids ...string) reconcile.Keys {
		return reconcile.Keys{OrderRefs: []string{ref}, PaymentIDs: ids}
	}
	answer, err := provider.Lookup(t.Context(), []reconcile.Query{
		{Keys: keys("77")}, {Keys: keys("2", "q1")}, {Keys: keys("3", "q1", "pi_3Nx")}, {Keys: keys("4", "odd")}, {Keys: keys("5"), StoredIDFound: true},
	})
	if err != nil {
		t.Fatal(err)
	}
	var doubted []int
	for _, doubt := range answer.Doubts {
		doubted = append(doubted, doubt.Query)
	}
	requests := fake.TakeRequests()
	if !slices.Equal(doubted, []int{0, 3}) || answer.Payments[0].Len() != 1 || len(requests) != 1 || requests[0].Path != "/api/v1/payment/q1" {
		t.Errorf("doubts %v, %d payments, requests %v", answer.Doubts, answer.Payments[0].Len(), requests)
	}
}

func TestConfirmSignature(t *testing.T) {
	const body = `{"id":"1042","status":"completed"}`
	captured := func(header string) sources.Notification {
		return sources.Notification{Header: http.Header{signatureHeader: {header}}, Body: []byte(body)}
	}
	// The last two digests are from `openssl dgst -sha256 -hmac`.
	for header, want := range map[string]Layout{
		fakeqvard.Sign(fakeqvard.Key, noon, []byte(body)):                                     fakeLayout,
		"1793966400000.FQRw+ce15+6bdHeO81oK2npmAKcnoo/o2rhHtZOJ8JM=":                          {"{timestamp}.{signature}", "{timestamp}{body}", Milliseconds, Base64},
		"sig=fd03752e62cc03c30981e796f92d0e5ee236a401e9157e28b646cd494d782145; ts=1793966400": {"sig={signature}; ts={timestamp}", "{body}:{timestamp}", Seconds, Hex},
	} {
		wrongClock := want
		wrongClock.Timestamp = map[Clock]Clock{Seconds: Milliseconds, Milliseconds: Seconds}[want.Timestamp]
		s := settings("", PaymentID)
		for _, s.Signature = range []Layout{{}, wrongClock} {
			if err := s.ConfirmSignature(captured(header)); err == nil || !strings.HasSuffix(err.Error(), want.String()) {
				t.Errorf("%s under %v: got %v, want advice to write %v", header, s.Signature, err, want)
			}
		}
		s.Signature = want
		if err := s.ConfirmSignature(captured(header)); err != nil {
			t.Errorf("%s under %v: %v", header, want, err)
		}
		if signed, _ := (webhooks{layout: want}).Sign(captured("old"), fakeqvard.Key, noon); signed.Header.Get(signatureHeader) != header {
			t.Errorf("%v signs %v, want %s", want, signed.Header, header)
		}
		s.Webhook.Secret = "qvard_sk_other"
		if err := s.ConfirmSignature(captured(header)); !errors.Is(err, sources.ErrBadSignature) {
			t.Errorf("another key gave %v", err)
		}
	}
}

func TestOnly200IsDelivered(t *testing.T) {
	for status := 100; status < 600; status++ {
		if (webhooks{}).Delivered(status) != (status == http.StatusOK) {
			t.Errorf("HTTP %d is judged wrongly", status)
		}
	}
}

func TestCompletionNamesOneOrder(t *testing.T) {
	n, err := webhooks{}.Completion(t.Context(), reconcile.Fix{Orders: []reconcile.Order{{ID: "7", Reference: `R"7`}}, Payment: reconcile.Payment{ID: "q1"}})
	if string(n.Body) != `{"id":"R\"7","status":"completed"}` {
		t.Errorf("got %s (%v)", n.Body, err)
	}
	_, err = webhooks{}.Completion(t.Context(), reconcile.Fix{Orders: []reconcile.Order{{ID: "7"}, {ID: "8"}}})
	if _, refused := errors.AsType[*reconcile.RefusedError](err); !refused {
		t.Errorf("a payment for two orders gave %v", err)
	}
}

func TestBadSettings(t *testing.T) {
	for setting, edit := range map[string]func(*Settings){
		"api_key":             func(s *Settings) { s.APIKey = "qvard_pk_browser" },
		"lookup_by":           func(s *Settings) { s.LookupBy = "id" },
		"paid_amount_in":      func(s *Settings) { s.PaidAmountIn = "coin" },
		"signature":           func(s *Settings) { s.Signature, s.Fix.Via = Layout{}, sources.Replay },
		"signature.header":    func(s *Settings) { s.Signature.Header += "\r\nX: 1" },
		"signature.signed":    func(s *Settings) { s.Signature.Signed = "{timestamp}" },
		"signature.timestamp": func(s *Settings) { s.Signature.Timestamp = "" },
		"signature.encoding":  func(s *Settings) { s.Signature.Encoding = "HEX" },
	} {
		s := settings("http://127.0.0.1:1", PaymentID)
		edit(s)
		_, err := s.Open(sources.Env{})
		if bad, ok := errors.AsType[*sources.SettingError](err); !ok || bad.Setting != setting {
			t.Errorf("%s: got %v", setting, err)
		}
	}
}
