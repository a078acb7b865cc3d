package repair

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"payrecon/internal/checkup"
	"payrecon/internal/database"
	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
	"payrecon/internal/secret"
	"payrecon/sources"
	"payrecon/sources/stripe"
)

const key = "the right key"

// plainScheme signs by naming the key.
type plainScheme struct {
	sources.Scheme
	cannotSign bool
}

func (plainScheme) Delivered(status int) bool { return exactly200(status) }

func (plainScheme) Sample(orderRef string, _ time.Time) sources.Notification {
	return sources.Notification{Body: []byte(orderRef)}
}

func (s plainScheme) Sign(n sources.Notification, key secret.Value, _ time.Time) (sources.Notification, error) {
	if s.cannotSign {
		return sources.Notification{}, sources.ErrCannotSign
	}
	return sources.Notification{Header: http.Header{"Signature": {string(key)}}, Body: n.Body}, nil
}

func TestProbe(t *testing.T) {
	t.Parallel()
	type want struct {
		verdict checkup.Verdict
		fault   Fault
	}
	passed, skipped := want{checkup.Passed, ""}, want{checkup.Skipped, ""}
	for name, c := range map[string]struct {
		cannotSign      bool
		toGood, toBad   int
		signed, badSign want
	}{
		"works":                        {false, 200, 400, passed, passed},
		"hides from strangers":         {false, 200, 404, passed, passed},
		"takes any signature":          {false, 200, 200, want{checkup.Warned, Unconfirmed}, want{checkup.Warned, TakesBadSignature}},
		"rejects with 204":             {false, 200, 204, passed, passed},
		"throws on a bad signature":    {false, 200, 500, passed, want{checkup.Warned, ServerError}},
		"answers 204":                  {false, 204, 400, want{checkup.Failed, WrongSuccess}, passed},
		"404 for an unknown order":     {false, 404, 400, want{checkup.Failed, UnknownOrder}, passed},
		"throws on an unknown order":   {false, 500, 401, want{checkup.Failed, UnknownOrder}, passed},
		"wrong path":                   {false, 404, 404, want{checkup.Failed, WrongPath}, skipped},
		"redirect":                     {false, 301, 301, want{checkup.Failed, Redirect}, skipped},
		"another secret":               {false, 400, 400, want{checkup.Failed, Rejected}, passed},
		"broken":                       {false, 500, 500, want{checkup.Failed, ServerError}, want{checkup.Warned, ServerError}},
		"cannot sign":                  {true, 0, 400, skipped, passed},
		"cannot sign, and wrong path":  {true, 0, 404, skipped, want{checkup.Failed, WrongPath}},
		"cannot sign, and takes a lie": {true, 0, 204, skipped, want{checkup.Warned, TakesBadSignature}},
	} {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int32
			address := serve(t, func(w http.ResponseWriter, r *http.Request) {
				requests.Add(1)
				if order, _ := io.ReadAll(r.Body); !strings.HasPrefix(string(order), "payrecon-probe-") {
					t.Errorf("the probe names the order %q", order)
				}
				if r.Header.Get("Signature") == key {
					answering(c.toGood, "")(w, r)
				} else {
					answering(c.toBad, "")(w, r)
				}
			})
			probed, err := Probe(t.Context(), plainScheme{cannotSign: c.cannotSign}, sources.Webhook{URL: secret.Value(address), Secret: key}, time.Now())
			if err != nil || probed.Signed.Verdict != c.signed.verdict || probed.BadlySigned.Verdict != c.badSign.verdict {
				t.Fatalf("got %+v, %v", probed, err)
			}
			expectDiagnosis(t, probed.Signed.Diagnosis, c.signed.fault, "webhook.url")
			expectDiagnosis(t, probed.BadlySigned.Diagnosis, c.badSign.fault, "webhook.url")
			if got := requests.Load(); (got == 1) != c.cannotSign || got > 2 {
				t.Errorf("%d requests were made", got)
			}
		})
	}
}

func TestProbeOfAWorkingStripeHandler(t *testing.T) {
	t.Parallel()
	db, err := database.Open("sqlite:shop.db", t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	shop, err := sandbox.NewShop(t.Context(), db.DB.DB, nil)
	if err != nil {
		t.Fatal(err)
	}
	settings := stripe.Defaults().(*stripe.Settings)
	settings.APIKey, settings.BaseURL = fakestripe.LiveKey, serve(t, func(http.ResponseWriter, *http.Request) { t.Error("Stripe was called") })
	provider, err := settings.Open(sources.Env{})
	if err != nil {
		t.Fatal(err)
	}
	address := secret.Value(serve(t, shop.StripeHandler(fakestripe.WebhookSecret).ServeHTTP))
	for key, want := range map[secret.Value]checkup.Verdict{fakestripe.WebhookSecret: checkup.Passed, "whsec_another": checkup.Failed} {
		probed, err := Probe(t.Context(), provider.(sources.Notifying).Scheme(), sources.Webhook{URL: address, Secret: key}, time.Now())
		if err != nil || probed.Signed.Verdict != want || probed.BadlySigned.Verdict != checkup.Passed {
			t.Errorf("got %+v, %v; want %s", probed, err, want)
		}
	}
}

func TestProbeSendsNothingWithoutItsSettings(t *testing.T) {
	t.Parallel()
	address := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request was made") })
	for setting, webhook := range map[string]sources.Webhook{"webhook.url": {Secret: key}, "webhook.secret": {URL: secret.Value(address)}} {
		if _, err := Probe(t.Context(), plainScheme{}, webhook, time.Now()); err == nil || !strings.HasPrefix(err.Error(), setting+": missing") {
			t.Errorf("without %s: %v", setting, err)
		}
	}
}
