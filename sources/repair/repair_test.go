package repair

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"payrecon/internal/database"
	"payrecon/internal/secret"
	"payrecon/reconcile"
	"payrecon/sources"
)

// The test vector of the Standard Webhooks libraries.
const (
	vectorSecret    = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
	vectorID        = "msg_p5jXN8AQM9LWM0D4loKWxJek"
	vectorTime      = 1614265330
	vectorBody      = `{"test": 2432232314}`
	vectorSignature = "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="
)

var env = Env{Account: "cards", ShopZone: time.UTC, Now: func() time.Time { return time.Unix(vectorTime, 0) }}

// startHook returns the route and what its endpoint receives.
func startHook(t *testing.T) (reconcile.Fixer, <-chan sources.Notification) {
	t.Parallel()
	received := make(chan sources.Notification, 1)
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		received <- sources.Notification{Header: r.Header, Body: body}
		w.WriteHeader(http.StatusAccepted)
	})
	fixer, err := openHook(sources.Fix{URL: secret.Value(address), Secret: vectorSecret}, env)
	if err != nil {
		t.Fatal(err)
	}
	return fixer, received
}

func TestHookIsSignedAsThePublishedVector(t *testing.T) {
	fixer, received := startHook(t)
	if err := fixer.(*hook).send(t.Context(), vectorID, []byte(vectorBody)); err != nil {
		t.Fatal(err)
	}
	header := (<-received).Header
	if header.Get("webhook-id") != vectorID || header.Get("webhook-timestamp") != "1614265330" || header.Get("webhook-signature") != vectorSignature {
		t.Errorf("got %v", header)
	}
}

func TestHookMessage(t *testing.T) {
	fixer, received := startHook(t)
	order := func(id string, cents int64) reconcile.Order {
		return reconcile.Order{ID: id, RawStatus: "awaiting_payment", Currency: "EUR", Amount: reconcile.MinorUnits(cents, 2)}
	}
	delivery, err := fixer.Prepare(t.Context(), reconcile.Fix{
		Case: "C-7", Orders: []reconcile.Order{order(`1"`, 4000), order("2", 990)},
		Payment: reconcile.Payment{
			ID: "pi_1", RawStatus: "succeeded", Currency: "EUR", Captured: reconcile.MinorUnits(4990, 2), CreatedAt: env.Now(),
		},
	})
	if err != nil || len(received) > 0 {
		t.Fatalf("Prepare gave %v, and sent %d", err, len(received))
	}
	if err := delivery.Send(t.Context(), "attempt-1"); err != nil {
		t.Fatal(err)
	}
	const want = `{"type":"payment.completed","timestamp":"2021-02-25T15:02:10Z","data":{"case":"C-7","provider":"cards",` +
		`"payment":{"id":"pi_1","status":"succeeded","amount":"49.90","currency":"EUR"},"orders":[` +
		`{"id":"1\"","status":"awaiting_payment","amount":"40.00","currency":"EUR"},` +
		`{"id":"2","status":"awaiting_payment","amount":"9.90","currency":"EUR"}]}}`
	if got := <-received; string(got.Body) != want || got.Header.Get("webhook-id") != "attempt-1" {
		t.Errorf("got %v\n%s", got.Header, got.Body)
	}
}

func TestStatementKeepsCastsCommentsAndQuotedText(t *testing.T) {
	t.Parallel()
	const text = "-- by :nobody;\nupdate o SET \"a:b\" = 'at 10:30; :case', n = $$:x$$, p = :payment_id /* :y */ where id = :order_id::int AND j ? :order_id AND N IS NULL; "
	got, err := orderStatementRules.parse(text, database.Postgres)
	const want = "-- by :nobody;\nupdate o SET \"a:b\" = 'at 10:30; :case', n = $$:x$$, p = $1 /* :y */ where id = $2::int AND j ? $3 AND N IS NULL "
	if err != nil || got.sql != want || !slices.Equal(got.names, []string{"payment_id", "order_id", "order_id"}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

// replayOnly stands for a provider whose money only the shop's own handler collects.
type replayOnly struct {
	reconcile.Provider
	sources.Replayer
}

func (replayOnly) Routes() ([]sources.Route, string) {
	return []sources.Route{sources.Replay}, "only the shop's handler collects the money"
}

func TestImpossibleSettings(t *testing.T) {
	t.Parallel()
	const address = "https://shop.example/hook"
	sql := func(text string) sources.Fix {
		return sources.Fix{Via: sources.SQL, Database: "sqlite:shop.db", Statement: text}
	}
	for _, c := range []struct {
		provider reconcile.Provider
		fix      sources.Fix
		want     string
	}{
		{nil, sources.Fix{URL: address}, "fix.via: missing; write hook or sql, or remove"},
		{nil, sources.Fix{Via: "pigeon"}, `fix.via: "pigeon" is not a route`},
		{nil, sources.Fix{Via: sources.Resend}, "fix.via: a provider of type statement has no API"},
		{nil, sources.Fix{Via: sources.Replay}, "fix.via: payrecon cannot write and sign"},
		{replayOnly{}, sql(statementExample), "fix.via: sql is not allowed, because only the shop's handler collects the money; write replay, or"},
		{replayOnly{}, sources.Fix{Via: sources.Replay, URL: address}, "fix.url: replay uses webhook.url"},
		{nil, sources.Fix{Via: sources.Hook, CoversFulfilment: true}, "fix.covers_fulfilment: belongs to `via: sql`"},
		{nil, sources.Fix{Via: sources.Hook}, "fix.url: missing"},
		{nil, sources.Fix{Via: sources.Hook, URL: "shop.example/" + private}, "fix.url: not a URL"},
		{nil, sources.Fix{Via: sources.Hook, URL: address}, "fix.secret: give whsec_"},
		{nil, sources.Fix{Via: sources.Hook, URL: address, Secret: "whsec_c2hvcnQ="}, "fix.secret: give whsec_"},
		{nil, sources.Fix{Via: sources.SQL}, "fix.database: missing"},
		{nil, sources.Fix{Via: sources.SQL, Database: private}, "fix.database: not a database URL"},
		{nil, sql(""), "fix.statement: write one UPDATE"},
		{nil, sql("DELETE FROM o WHERE id = :order_id"), "fix.statement: write one UPDATE"},
		{nil, sql("WITH x AS (DELETE FROM o) UPDATE o SET a = 1 WHERE id = :order_id"), "fix.statement: write one UPDATE"},
		{nil, sql(statementExample + "; COMMIT"), "fix.statement: has a second statement"},
		{nil, sql("UPDATE o SET a = :order_id WHERE b = ':order_id'"), "fix.statement: must choose its row"},
		{nil, sql("UPDATE o SET state = 'paid' WHERE id = :order_id"), "fix.statement: must also test"},
		{nil, sql("UPDATE o SET state = 'paid' WHERE id = :order_id AND shop = 'state' RETURNING state"), "fix.statement: must also test"},
		{nil, sql("UPDATE o SET a = 1 WHERE id = :order"), "fix.statement: :order is not a parameter; use :amount, :case"},
		{nil, sql("UPDATE o SET a = 1 WHERE id = $1"), "fix.statement: has a positional parameter"},
		{nil, sql("UPDATE o SET a = ? WHERE id = :order_id"), "fix.statement: has a positional parameter"},
	} {
		_, err := Open(c.provider, &sources.Common{Type: "statement", Fix: c.fix}, env)
		if !is[*sources.SettingError](err) || !strings.HasPrefix(err.Error(), c.want) || strings.Contains(err.Error(), private) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}
