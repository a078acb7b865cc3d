package payu_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"payrecon/internal/sandbox/fakepayu"
	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/payu"
	"payrecon/sources/sourcetest"
)

var now = time.Date(2026, 12, 15, 12, 0, 0, 0, time.UTC)

func clock() time.Time { return now }

func env(dir string) sources.Env {
	return sources.Env{Name: "payu", Dir: dir, Now: clock, Memory: &sourcetest.Memory{}, Progress: func(int) {}}
}

// open serves the API, and gives the provider the statements if there are any.
func open(t *testing.T, api http.Handler, edit func(*payu.Settings), statements ...string) *payu.Provider {
	t.Helper()
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	s, dir := settings(server.URL), t.TempDir()
	for i, text := range statements {
		s.Path = "*.csv"
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".csv")), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if edit != nil {
		edit(s)
	}
	provider, err := s.Open(env(dir))
	if err != nil {
		t.Fatal(err)
	}
	return provider.(*payu.Provider)
}

// The vector is that of PayU's PHP SDK, in tests/unit/OpenPayUTest.php.
func TestSignatureOfTheOfficialSDK(t *testing.T) {
	const key, signature = "13a980d4f851f3d9a1cfc792fb1f5e50", "signature=846b2de129d2200443bd72abe691ce174fcec064f89dc529d6a5d98a046cbb4d"
	scheme := open(t, fakepayu.New(clock), nil).Scheme()
	for _, c := range []struct {
		body, header string
		want         error
	}{
		{"TEST_OK", "sender=145227;algorithm=SHA-256;" + signature, nil},
		{"TEST_FAIL", "sender=145227;algorithm=SHA-256;" + signature, sources.ErrBadSignature},
		{"TEST_OK", "sender=145227;" + signature, sources.ErrBadSignature},
	} {
		n := sources.Notification{Header: http.Header{"X-Openpayu-Signature": {c.header}}, Body: []byte(c.body)}
		if err := scheme.Verify(t.Context(), n, key, now); !errors.Is(err, c.want) {
			t.Errorf("%s under %s: got %v, want %v", c.body, c.header, err, c.want)
		}
	}
}

func TestRefundNotification(t *testing.T) {
	scheme := open(t, fakepayu.New(clock), func(s *payu.Settings) { s.OrderIDSeparator = "_" }).Scheme()
	body := `{"orderId":"A1","extOrderId":"10_01_x","refund":{"refundId":"7","amount":"500","status":"FINALIZED","statusDateTime":"1644572400000"}}`
	want := sources.Event{ID: "A1:7:FINALIZED", Type: "refund.FINALIZED", PaymentID: "A1", OrderRef: "10_01", Status: reconcile.PartiallyRefunded}
	if got, err := scheme.Read(sources.Notification{Body: []byte(body)}); err != nil || got != want {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestRepliesAsClientsReportThem(t *testing.T) {
	account := fakepayu.New(clock)
	order := account.Pay(now.AddDate(0, 0, -1), "1001", 10000, "PLN")
	api := http.NewServeMux()
	api.Handle("/", account)
	api.HandleFunc("/api/v2_1/orders/{id}", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"orders":[{"orderId":%q,"extOrderId":"1001","status":"COMPLETED","totalAmount":"10000","currencyCode":"PLN"}]}`, order.ID)
	})
	api.HandleFunc("/api/v2_1/orders/{id}/refunds", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, `{"refunds":[{"refundId":"7","amount":"2500","status":"FINALIZED","statusDateTime":"1644572400000"}]}`)
	})
	provider := open(t, api, nil, account.Statement(time.Time{}, now))

	answer, err := provider.Lookup(t.Context(), []reconcile.Query{{Keys: reconcile.Keys{OrderRefs: []string{"1001"}, PaymentIDs: []string{order.ID}}}})
	var got []string
	for _, batch := range answer.Payments {
		for p := range batch.All {
			got = append(got, fmt.Sprint(p.ID, " ", p.Net(), p.Invalid))
		}
	}
	// Without its PAYMENT_ID the order must still be one payment with the statement's row.
	if want := []string{order.TransID + " 75"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func payouts(t *testing.T, provider *payu.Provider, request reconcile.PayoutRequest, want ...string) reconcile.PayoutListing {
	t.Helper()
	listing, err := provider.Payouts(t.Context(), request)
	var got []string
	for _, p := range listing.Payouts {
		got = append(got, fmt.Sprint(p.ID, " ", p.Status, " ", p.Amount, " ", p.Currency))
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	return listing
}

func TestPayoutsInStatements(t *testing.T) {
	const header = "Date;Trans ID;Amount;Currency;Type of operation;Order ID\n"
	provider := open(t, fakepayu.New(clock), nil, header+`2026-12-01;97;-500,00;PLN;w;
2026-12-02;98;-500,00;PLN;w;
2026-12-02;99;-70,00;PLN;w;
`, header+`2026-12-10;102;-500,00;PLN;w;
2026-12-10;101;500,00;PLN;wc;
2026-12-11;99;70,00;PLN;wc;
2026-12-11;103;12,00;PLN;t;1001
`)
	request := reconcile.PayoutRequest{ListRequest: reconcile.ListRequest{Window: reconcile.Window{From: now.AddDate(0, 0, -20), To: now}, Resume: true}}
	listing := payouts(t, provider, request, "97 succeeded 500 PLN", "98 succeeded 500 PLN", "99 canceled 70 PLN", "101 succeeded -500 PLN", "102 succeeded 500 PLN")
	if to := listing.Covered.To.Format(time.RFC3339); to != "2026-12-02T23:00:00Z" || len(listing.Notes) != 1 {
		t.Errorf("files with a gap cover up to %s, with the notes %q", to, listing.Notes)
	}
	request.Resume, request.Window.From = false, now.AddDate(0, 0, -7)
	payouts(t, provider, request, "99 canceled 70 PLN", "101 succeeded -500 PLN", "102 succeeded 500 PLN")
	payouts(t, provider, reconcile.PayoutRequest{IDs: []string{"97"}}, "97 succeeded 500 PLN")
}

func TestPayoutsByLookup(t *testing.T) {
	account := fakepayu.New(clock)
	sent, canceled := account.PayOut(now, 123456, "HUF"), account.PayOut(now, 700, "HUF")
	canceled.Cancel(now)
	provider := open(t, account, func(s *payu.Settings) { s.Payouts, s.Currency = payu.ByLookup, "HUF" })
	request := reconcile.PayoutRequest{IDs: []string{sent.ID, "po_1", "../orders", strings.Repeat("0", 32), canceled.ID}}
	payouts(t, provider, request, sent.ID+" succeeded 1234.56 HUF", canceled.ID+" canceled 7 HUF")
}

func TestBadSettings(t *testing.T) {
	for setting, edit := range map[string]func(*payu.Settings){
		"pos_id":        func(s *payu.Settings) { s.PosID = "shop" },
		"client_secret": func(s *payu.Settings) { s.ClientSecret = " " },
		"path":          func(s *payu.Settings) { s.Payouts = payu.FromStatements },
		"currency":      func(s *payu.Settings) { s.Payouts = payu.ByLookup },
		"payouts":       func(s *payu.Settings) { s.Payouts = "all" },
	} {
		s := settings("http://127.0.0.1")
		edit(s)
		_, err := s.Open(env(""))
		if bad, ok := errors.AsType[*sources.SettingError](err); !ok || bad.Setting != setting {
			t.Errorf("got %v, want an error about %s", err, setting)
		}
	}
}

func TestARejectedOrderStillHoldsTheBuyersMoney(t *testing.T) {
	t.Parallel()
	account := fakepayu.New(clock)
	order := account.Create(now.Add(-time.Hour), "1", 2500, "PLN").SetStatus("REJECTED")
	answer, err := open(t, account, nil).Lookup(t.Context(), []reconcile.Query{{Keys: reconcile.Keys{PaymentIDs: []string{order.ID}}}})
	var got []string
	for _, batch := range answer.Payments {
		for p := range batch.All {
			got = append(got, fmt.Sprint(p.Status, " ", p.Net(), p.Invalid))
		}
	}
	if err != nil || !slices.Equal(got, []string{"authorized 0"}) {
		t.Errorf("got %q, %v", got, err)
	}
}
