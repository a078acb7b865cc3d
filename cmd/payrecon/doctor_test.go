package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"payrecon/internal/database"
	"payrecon/internal/dev/testdb"
	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
	"payrecon/internal/secret"
)

// doctorReport is the JSON of doctor, declared apart from the code that writes it.
type doctorReport struct {
	outcome
	t      *testing.T
	OK     bool
	Checks []doctorCheck
}

type doctorCheck struct{ Name, Verdict, Detail, Remedy, Fault string }

// doctor checks what holds for every report, and that exactly the named checks fail.
func (w *world) doctor(failing ...string) *doctorReport {
	w.Helper()
	return w.doctorWith(nil, failing...)
}

func (w *world) doctorWith(flags []string, failing ...string) *doctorReport {
	w.Helper()
	posts := len(w.slack.Posts())
	c := w.decodeCheckup(w.command(append([]string{"doctor", "--format", "json"}, flags...)...))
	var failed []string
	for _, check := range c.Checks {
		if check.Verdict == "failed" {
			failed = append(failed, check.Name)
		}
		if (check.Verdict == "failed" || check.Verdict == "warned") && check.Remedy == "" {
			w.Errorf("%s has no remedy", check.Name)
		}
	}
	if !slices.Equal(failed, failing) || c.OK != (len(failing) == 0) || c.code != min(len(failing), 1) {
		w.Fatalf("exit %d with %q failing, want %q\n%s", c.code, failed, failing, c.stdout)
	}
	for name, value := range w.env {
		if name != "PAYRECON_CONFIG" && name != "STORE" && strings.Contains(c.stdout+c.stderr, value) {
			w.Errorf("%s is shown", name)
		}
	}
	equal(w, "shows the path of webhook.url", strings.Contains(c.stdout, pathToken), false)
	equal(w, "Slack's posts", len(w.slack.Posts()), posts)
	return c
}

func (w *world) decodeCheckup(o outcome) *doctorReport {
	w.Helper()
	c := &doctorReport{outcome: o, t: w.T}
	if err := json.Unmarshal([]byte(c.stdout), c); err != nil {
		w.Fatalf("%v\n%s%s", err, c.stdout, c.stderr)
	}
	return c
}

func (c *doctorReport) named(name string) doctorCheck {
	c.t.Helper()
	i := slices.IndexFunc(c.Checks, func(check doctorCheck) bool { return check.Name == name })
	if i < 0 {
		c.t.Fatalf("there is no check %s:\n%s", name, c.stdout)
	}
	return c.Checks[i]
}

func (c *doctorReport) says(name, verdict string, parts ...string) *doctorReport {
	c.t.Helper()
	check := c.named(name)
	if check.Verdict != verdict {
		c.t.Errorf("want %s: %+v", verdict, check)
	}
	contains(c.t, check.Detail+" -> "+check.Remedy, parts...)
	return c
}

// sales adds paid orders from 1001 up, each with a payment that has the options.
func (w *world) sales(count int, options func(number string) []fakestripe.Option) {
	for i := range count {
		number := fmt.Sprint(1001 + i)
		w.order(number, sandbox.Paid)
		w.pay("", 10000, options(number)...)
	}
}

func byOrderID(number string) []fakestripe.Option {
	return []fakestripe.Option{fakestripe.Order(number)}
}

func TestDoctorPassesASoundSetUpAndChangesNothing(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.sales(3, byOrderID)
		w.order("lost", sandbox.AwaitingPayment)
		w.pay("lost", 10000)
		w.stripeSettings += fmt.Sprintf("\n    webhook: {url: %q, secret: %s}", w.endpoint.URL, fakestripe.WebhookSecret)
		w.slack.SetScopes("chat:write", "files:write", "channels:read")
		w.slack.Join("#general", false)
		w.slack.Join("#payments", false)

		c := w.doctor().says("store", "passed", "the first run creates").says("providers.stripe.links", "passed", "4 of 4")
		for _, check := range c.Checks {
			equal(w, check.Name, check.Verdict, "passed")
		}
		w.resends(0)
		equal(w, "the order", w.state("lost"), sandbox.AwaitingPayment)
		equal(w, "files", len(must(os.ReadDir(w.dir))), 1)
		w.doctor().says("store", "passed", "the first run creates")

		w.run().finds("lost missed_completion 100.00 fixed")
		w.doctor().says("store", "passed", "up to date")
		w.slack.SetDown(true)
		w.command("run")
		w.doctor("slack.token").says("store", "warned", "1 Slack message")
	})
}

func TestDoctorShowsEveryFaultAtOnce(t *testing.T) {
	w := newWorld(t)
	w.write("rules.yaml", "rules: [{name: x, kinde: dispute}]")
	w.settings = "rules: rules.yaml\nsubscriptions: {query: SELECT nothing FROM orders}\npayouts: {statement: {path: books.csv}}"
	w.env["STORE"], w.env["STRIPE_KEY"], w.env["SLACK_TOKEN"] = "absent/payrecon.db", "rk_live_revoked", "xoxb-revoked"
	w.moreProviders = "bank: {type: statement, path: bank/*.csv}\n  crypto: {type: qvard, api_key: wrong, base_url: " + w.stripe.URL + "}"
	w.order("1", "on_hold")
	w.order("2", "on_hold")
	w.order("3", "\x1b[2Jodd")
	w.order("4", sandbox.Paid, total("1.00", "EURO"))
	w.order("5", sandbox.Paid, createdAt(w.ago(-2*hour)))
	w.db.MustExec("DROP INDEX orders_stripe_id")

	w.doctor("rules", "store", "orders.statuses", "subscriptions.query", "payouts.rows",
		"providers.stripe.credential", "providers.bank.files", "providers.bank.payouts", "providers.crypto", "slack.token").
		says("orders.statuses", "failed", `"on_hold" (2 rows), "\x1b[2Jodd" (1 row)`).
		says("orders.rows", "warned", "1 of 5 rows", "EURO").says("orders.timezone", "warned", "1 row").
		says("providers.stripe.credential", "failed", "401", "-> use a current key").
		says("providers.crypto", "failed", "payrecon.yaml:", "api_key").says("slack.token", "failed", "invalid_auth", "-> copy the Bot User")

	text := w.command("doctor")
	equal(t, "the exit code", text.code, exitIncomplete)
	passed, rest, _ := strings.Cut(text.stdout, "\nWarnings\n")
	warnings, failures, _ := strings.Cut(rest, "\nFailures\n")
	contains(t, passed, "ok    orders.query")
	contains(t, warnings, "\n      -> CREATE INDEX CONCURRENTLY ON orders (stripe_id);\n")
	contains(t, failures, "FAIL  store", "3 warnings, 10 failed.\n")
	equal(t, "has a control code", strings.Contains(text.stdout, "\x1b"), false)
}

func TestDoctorWithoutAConfigurationOrAShop(t *testing.T) {
	w := newWorld(t)
	w.pay("1001", 10000)
	w.settings = "setle: 5m"
	w.doctor("configuration").says("configuration", "failed", "did you mean settle?")
	w.settings, w.query = "", "SELECT number FROM orders"
	w.doctor("orders.query").says("providers.stripe.links", "skipped").says("providers.stripe.credential", "passed")
	w.query, w.env["SHOP_URL"] = sandbox.Query, "no URL at all"
	w.doctor("orders").says("slack.token", "passed")
}

func TestDoctorChecksWhatOnlyServeWouldRefuse(t *testing.T) {
	w := newWorld(t)
	w.stripeSettings = "webhook: {url: " + w.endpoint.URL + "}"
	w.settings = "cases: {second_person_above: {EURO: 5}}\nserve: {url: \"https://payrecon.shop.example\"}\ninbox: {listen: \"127.0.0.1:0\"}"
	w.doctor("cases", "serve", "inbox").says("serve", "failed", "oidc").says("inbox", "failed", "secret")
}

func TestDoctorLeavesAnotherProgramsTablesAlone(t *testing.T) {
	w := newWorld(t)
	w.env["STORE"] = testdb.Postgres(t)
	db := must(database.Open(secret.Value(w.env["STORE"]), ""))
	defer db.Close()
	db.MustExec("CREATE TABLE cases (id int)")
	w.doctor("store").says("store", "failed", `"cases" already exists`)
	var tables int
	w.check(db.Get(&tables, "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'"))
	equal(t, "tables", tables, 1)
}

func TestDoctorNamesEachMissingStripePermission(t *testing.T) {
	w := newWorld(t)
	forbid := func(paths ...string) {
		w.stripe.SetHook(func(reply http.ResponseWriter, r *http.Request) bool {
			return slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(r.URL.Path, path) }) && fakestripe.Fail(reply, http.StatusForbidden)
		})
	}
	forbid("/v1/disputes", "/v1/checkout/sessions", "/v1/payouts")
	w.doctor("providers.stripe.credential.disputes", "providers.stripe.credential.checkout_sessions").
		says("providers.stripe.credential.disputes", "failed", "let it read Disputes").says("providers.stripe.webhook.endpoint", "passed")

	forbid("/v1/balance_transactions")
	w.doctor().says("providers.stripe.credential.balance_transactions", "warned", "places holds")
	w.settings = `payouts: {query: "SELECT number AS payout_id, total AS amount, currency, created_at AS paid_at FROM orders"}`
	w.doctor("providers.stripe.credential.balance_transactions", "providers.stripe.credential.balance_transaction_source")
	w.stripe.SetHook(func(reply http.ResponseWriter, r *http.Request) bool {
		return r.Form.Get("expand[]") == "data.source" && fakestripe.Fail(reply, http.StatusForbidden)
	})
	w.doctor("providers.stripe.credential.balance_transaction_source").
		says("providers.stripe.credential.balance_transaction_source", "failed", "let it read Balance transaction source")

	forbid("/v1/webhook_endpoints")
	w.doctor("providers.stripe.webhook.endpoint")
	w.stripeSettings = ""
	w.doctor().says("providers.stripe.webhook.endpoint", "warned", "let the credential read")
}

func TestDoctorFindsTestKeysAmongLiveOnes(t *testing.T) {
	w := newWorld(t)
	w.moreProviders = fmt.Sprintf("second: {type: stripe, api_key: %s, base_url: %q, rate_limit: 2000}", fakestripe.TestKey, w.stripe.URL)
	w.doctor("modes").says("modes", "failed", "test credentials (second)", "live ones (stripe)")

	w.sales(10, byOrderID)
	w.moreProviders, w.stripeSettings, w.env["STRIPE_KEY"] = "", "", fakestripe.TestKey
	w.doctor("providers.stripe.links").says("modes", "warned", "go-live").says("providers.stripe.links", "failed", "although the shop has paid orders")
}

func TestDoctorFindsThePlaceThatLinksMore(t *testing.T) {
	t.Parallel()
	for place, option := range map[string]func(string) fakestripe.Option{
		"metadata.number":     func(number string) fakestripe.Option { return fakestripe.Metadata("number", number) },
		"metadata.in_session": func(number string) fakestripe.Option { return fakestripe.SessionMetadata("in_session", number) },
		"client_reference_id": fakestripe.Checkout,
	} {
		t.Run(place, func(t *testing.T) {
			w := newWorld(t)
			w.order("1", sandbox.Cart)
			w.sales(3, func(number string) []fakestripe.Option {
				return []fakestripe.Option{option(number), fakestripe.Metadata("a_quantity", "1"), fakestripe.Metadata("email", fakestripe.CustomerEmail)}
			})
			c := w.doctor("providers.stripe.links").says("providers.stripe.links", "failed", "0 of 3", "add "+place+" to providers.stripe.order_id", "3 of the 3")
			equal(t, "shows the buyer", strings.Contains(c.stdout, fakestripe.CustomerEmail), false)
			w.stripeSettings = "order_id: " + place
			w.doctor().says("providers.stripe.links", "passed", "3 of 3")
		})
	}
}

func TestDoctorWarnsWhereNoPaymentNamesItsOrder(t *testing.T) {
	w := newWorld(t)
	for number := range strings.SplitSeq("abcdefghij", "") {
		w.order(number, sandbox.Paid, storing(w.pay("", 10000).ID()))
	}
	w.doctor().says("providers.stripe.links", "passed", "10 of 10")
	w.pay("", 10000)
	w.doctor().says("providers.stripe.links", "warned", "10 of 11", "as reference")
}

func TestDoctorJudgesLinks(t *testing.T) {
	w := newWorld(t)
	w.order("by id", sandbox.Paid, storing(w.pay("", 10000).ID()))
	w.pay("orphan", 10000)
	w.start("abandoned", w.ago(hour), 10000)
	w.doctor().says("providers.stripe.links", "warned", "1 of 2", "only by the id that the order stores")

	w.sales(10, byOrderID)
	w.doctor().says("providers.stripe.links", "passed", "11 of 12")
	w.query = strings.Replace(w.query, "total AS", "total * 100 AS", 1)
	w.doctor("providers.stripe.amounts").says("providers.stripe.amounts", "failed", "amount_unit")
	w.stripeSettings = "only: {metadata.site: elsewhere}"
	w.doctor("providers.stripe.links").says("providers.stripe.links", "failed", "13 recent payments excluded")
}

func TestDoctorChecksLedgersAndStatements(t *testing.T) {
	w := newWorld(t)
	w.order("1001", sandbox.Paid)
	w.write("bank.csv", "payment_id,order_id,status,amount,currency,created_at\nb1,1001,succeeded,100.00,EUR,2026-12-14T10:00:00Z\nb2,1002,odd,1.00,EUR,2026-12-14T11:00:00Z\n")
	w.moreProviders = "bank: {type: statement, path: bank.csv}"
	w.settings = `subscriptions: {query: "SELECT customer_id AS subscription_id, updated_at AS access_until FROM orders"}
payouts: {query: "SELECT number AS payout_id, total AS amount, 'EURO' AS currency, created_at AS paid_at FROM orders"}`
	w.doctor("payouts.rows").says("payouts.rows", "failed", "EURO").says("subscriptions.rows", "passed", "1 row").
		says("subscriptions.index.subscription_id", "warned", "ON orders (customer_id)").
		says("providers.stripe.subscriptions", "passed").says("providers.stripe.payouts", "passed").
		says("providers.bank.files", "warned", "1 of 2 rows", "odd").says("providers.bank.links", "passed", "1 of 1")

	w.settings = ""
	w.write("bank.csv", "id,sum\n1,2\n")
	w.doctor("providers.bank.files").says("providers.bank.files", "failed", "bank.csv")
}

func TestDoctorChecksSlack(t *testing.T) {
	w := newWorld(t)
	w.doctor().says("slack.channel", "warned", "channels:read")
	w.slack.SetScopes("chat:write", "channels:read")
	w.doctor("slack.token").says("slack.token", "failed", "lacks files:write").says("slack.channel", "warned", "groups:read")
	w.slack.SetScopes("chat:write", "files:write", "channels:read", "groups:read")
	w.doctor("slack.channel").says("slack.channel", "failed", "/invite")
	w.slack.Join("#payments", true)
	w.doctor().says("slack.channel", "passed")
}

func TestDoctorPlansTheSQLFixWithoutRunningIt(t *testing.T) {
	w := newWorld(t)
	w.order("1001", sandbox.AwaitingPayment)
	w.stripeSettings = sqlSettings("UPDATE orders SET state = 'paid', updated_at = :paid_at, total = :amount WHERE number = :order_id AND state = :order_status OR true", true)
	w.doctor().says("providers.stripe.fix", "passed", "planned")
	equal(t, "the order", w.state("1001"), sandbox.AwaitingPayment)

	sound := w.stripeSettings
	w.stripeSettings = strings.Replace(sound, "SET state", "SET stat", 1)
	w.doctor("providers.stripe.fix").says("providers.stripe.fix", "failed", `"stat"`)
	w.stripeSettings = strings.Replace(sound, "${SHOP_URL}", "${SHOP_URL}&role=pg_read_all_data", 1)
	w.doctor("providers.stripe.fix").says("providers.stripe.fix", "failed", "permission denied")

	w.stripeSettings = strings.Replace(sound, "${SHOP_URL}", "sqlite:shop.db", 1)
	w.doctor("providers.stripe.fix")
	equal(t, "SQLite files", len(must(filepath.Glob(filepath.Join(w.dir, "*.db")))), 0)
	db := must(database.Open("sqlite:shop.db", w.dir))
	defer db.Close()
	must(sandbox.NewShop(t.Context(), db.DB.DB, w.now))
	w.doctor().says("providers.stripe.fix", "passed")
}
