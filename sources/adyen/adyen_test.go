package adyen

import (
	"bytes"
	"errors"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"payrecon/internal/sandbox/fakeadyen"
	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/sourcetest"
	"payrecon/sources/statement"
)

const oneDay = 24 * time.Hour

var noon = time.Date(2026, 11, 6, 12, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func settings(url string) *Settings {
	return &Settings{
		Format: statement.Format{Timezone: fakeadyen.Zone}, MerchantAccount: fakeadyen.Account, APIKey: fakeadyen.Key, BaseURL: url, RateLimit: 5000,
	}
}

func TestConformance(t *testing.T) {
	t.Parallel()
	sourcetest.Run(t, sourcetest.Subject{
		Start: func(now func() time.Time) sourcetest.Fake {
			fake, payments := fakeadyen.New(now), map[string]*fakeadyen.Payment{}
			return sourcetest.Fake{
				Handler: fake,
				Pay: func(p sourcetest.Payment) string {
					payment := fake.Pay(p.OrderRef, p.At, p.Amount, p.Currency)
					payments[payment.ID] = payment
					return payment.ID
				},
				Refund: func(id string, p sourcetest.Payment) { payments[id].Refund(p.At, p.Amount) },
			}
		},
		Open:    func(url string, env sources.Env) (reconcile.Provider, error) { return settings(url).Open(env) },
		Secrets: []string{fakeadyen.Key}, WebhookKey: fakeadyen.HMACKey,
		Currencies: []string{"EUR", "JPY", "KWD", "ISK", "IDR"}, PageSize: 150, // more than a stored chunk
		PaidStatus: "SentForSettle", UnknownStatus: "Levitating",
		Cannot: map[sourcetest.Case]string{
			sourcetest.Caps: "a report has no known cap", sourcetest.Tokens: "the key does not expire",
			sourcetest.SignatureAge: "the signature holds no time",
		},
	})
}

// account is a provider that downloads from a fake, and keeps its cursors as runs would.
type account struct {
	*testing.T
	*fakeadyen.Server
	*Settings
	now                  time.Time
	memory               sourcetest.Memory
	cursor, payoutCursor []byte
}

func newAccount(t *testing.T) *account {
	t.Parallel()
	a := &account{T: t, now: noon}
	a.Server = fakeadyen.New(func() time.Time { return a.now })
	server := httptest.NewServer(a.Server)
	t.Cleanup(server.Close)
	a.Settings = settings(server.URL)
	return a
}

func (a *account) ago(days int) time.Time { return a.now.AddDate(0, 0, -days) }

func (a *account) open() *downloads {
	return must(a.Open(sources.Env{Now: func() time.Time { return a.now }, Memory: &a.memory})).(*downloads)
}

func (a *account) resume(cursor []byte) reconcile.ListRequest {
	return reconcile.ListRequest{Window: reconcile.Window{From: a.ago(7), To: a.now}, Resume: true, Cursor: cursor}
}

func (a *account) list() (reconcile.Listing, error) {
	listing, err := a.open().List(a.Context(), a.resume(a.cursor))
	if err == nil {
		a.cursor = listing.Cursor
	}
	return listing, err
}

func says(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want an error with %q", err, part)
	}
}

func TestAMissingDayIsAwaitedThenFails(t *testing.T) {
	a := newAccount(t)
	late := a.DailyReport(a.ago(2))
	a.Pay("1", a.ago(2), "10.00", "EUR")
	a.Withhold(a.DailyReport(a.ago(7)), true) // before reports were switched on
	a.Withhold(late, true)
	if notes := must(a.list()).Notes; len(notes) != 1 || !strings.Contains(notes[0], "2026-10-30, 2026-11-04") {
		t.Errorf("the notes are %q", notes)
	}
	a.now = a.now.Add(2 * oneDay)
	_, err := a.list()
	says(t, err, "no Payment accounting report for 2026-11-04; ask Adyen")

	a.AllowGaps = true
	if notes := must(a.list()).Notes; len(notes) != 1 {
		t.Errorf("with allow_gaps the notes are %q", notes)
	}
	a.Withhold(late, false)
	if listing := must(a.list()); len(listing.Notes) > 0 || len(listing.Payments) != 1 {
		t.Errorf("once the report has come, the listing is %+v", listing)
	}
}

func TestAnExplicitWindowNeedsAllItsDays(t *testing.T) {
	a := newAccount(t)
	for days := 18; days <= 20; days++ {
		a.Withhold(a.DailyReport(a.ago(days)), true)
	}
	_, err := a.open().List(t.Context(), reconcile.ListRequest{Window: reconcile.Window{From: a.ago(20), To: a.ago(17)}})
	says(t, err, "no Payment accounting report for 2026-10-17 to 2026-10-19;")
}

func TestAnOrderNewerThanTheReportsCostsNoOldOnes(t *testing.T) {
	a := newAccount(t)
	keys := reconcile.Keys{OrderRefs: []string{"1"}, PaymentIDs: []string{a.Pay("1", a.now, "10.00", "EUR").ID}}
	answer := must(a.open().Lookup(t.Context(), []reconcile.Query{{Keys: keys, Created: a.now}}))
	if got := a.TakeDownloads(); len(got) != 1 || len(answer.Doubts) != 1 || !answer.Doubts[0].Lagging {
		t.Errorf("downloaded %q, with the doubts %+v", got, answer.Doubts)
	}
}

func TestEmailAddressesAreNotStored(t *testing.T) {
	const name = "payments_accounting_report_2026_10_20.csv"
	for _, e := range must(trim(name, fixture(name), accounting, nil)).entries {
		if bytes.Contains(e.rows, []byte("@")) {
			t.Errorf("%s is kept", e.rows)
		}
	}
}

func TestADamagedCopyIsAnError(t *testing.T) {
	a := newAccount(t)
	a.Pay("1", a.ago(2), "10.00", "EUR")
	must(a.list())
	key := fakeadyen.Account + "/rows/" + a.DailyReport(a.ago(2)) + "/0"
	chunk := must(a.memory.Recall(t.Context(), []string{key}))[0].Value
	for want, value := range map[error][]byte{errDamaged: chunk[:len(chunk)-3], errNewerFormat: {formatVersion + 1}} {
		_ = a.memory.Remember(t.Context(), []reconcile.Fact{{Key: key, Value: value}})
		if _, err := a.open().List(t.Context(), a.resume(nil)); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

// The key, the fields and the signature are the example that Adyen publishes for checking one's code.
func TestPublishedSignature(t *testing.T) {
	const key = "44782DEF547AAA06C910C43932B1EB0C71FC68D9D0C057550C48EC2ACF6BA056"
	hooks := webhooks{account: "TestMerchant"}
	n := must(hooks.Completion(t.Context(), reconcile.Fix{Payment: reconcile.Payment{
		ID: "7914073381342284", OrderRef: "TestPayment-1407325143704", Currency: "EUR", Captured: reconcile.MinorUnits(1130, 2),
	}}))
	if body := must(hooks.Sign(n, key, noon)).Body; !bytes.Contains(body, []byte(`"hmacSignature":"coqCmt/IZ4E3CzPvMY8zTjQVL5hYJUiBRg8UU+iCWo0="`)) {
		t.Errorf("signed as %s", body)
	}
}

func TestCompletionCountsAsAdyenDoes(t *testing.T) {
	for currency, want := range map[reconcile.Currency]int64{"EUR": 1500, "JPY": 15, "KWD": 15000, "ISK": 1500, "CLP": 1500, "IDR": 15, "CVE": 15} {
		n := must(webhooks{}.Completion(t.Context(), reconcile.Fix{Payment: reconcile.Payment{Currency: currency, Captured: reconcile.MinorUnits(15, 0)}}))
		if got := must(itemsOf(n))[0].Item.Amount.Value; got != want {
			t.Errorf("%s 15 is sent as %d, want %d", currency, got, want)
		}
	}
}

func TestBadSettings(t *testing.T) {
	for setting, edit := range map[string]func(*Settings){
		"timezone":         func(s *Settings) { s.Timezone = "" },
		"merchant_account": func(s *Settings) { s.MerchantAccount = "../other" },
		"api_key":          func(s *Settings) { s.APIKey = "" },
		"path":             func(s *Settings) { s.Path = "reports/*.csv" },
		"first_batch":      func(s *Settings) { s.FirstBatch = -1 },
		"webhook.secret":   func(s *Settings) { s.Webhook.Secret = "not hex" },
	} {
		s := settings("http://127.0.0.1:1")
		edit(s)
		_, err := s.Open(sources.Env{})
		if bad, ok := errors.AsType[*sources.SettingError](err); !ok || bad.Setting != setting {
			t.Errorf("%s: got %v", setting, err)
		}
	}
}
