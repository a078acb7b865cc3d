package main

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
	"payrecon/internal/secret"
	"payrecon/internal/store"
)

func TestUnreadNightShowsInEveryOutputUntilARunHasReadIt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		down    string
		command []string
	}{
		"close last":                    {"stripe", []string{"close", "last", "--by", "finance@shop.example"}},
		"an earlier day":                {"stripe", []string{"run", "--day", "2026-12-14"}},
		"the last hour":                 {"stripe", []string{"run", "--since", "1h"}},
		"another provider":              {"stripe", []string{"run", "--provider", "second"}},
		"an earlier day, shop was down": {"orders", []string{"run", "--day", "2026-12-14"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.withSecondStripeAccount()
			monitor, _ := w.watchWithMonitor()
			w.soundTrade(1)
			w.run().finds()
			w.isAllClear()

			w.wait(day)
			w.pay("nobody", 77700)
			if c.down == "orders" {
				w.db.MustExec("ALTER TABLE orders RENAME TO moved")
			}
			w.stripe.SetHook(func(reply http.ResponseWriter, r *http.Request) bool {
				reply.Header().Set("Stripe-Should-Retry", "false")
				return c.down == "stripe" && r.Header.Get("Stripe-Account") == "" && fakestripe.Fail(reply, http.StatusInternalServerError)
			})
			w.incompleteRun(c.down)
			w.stripe.SetHook(nil)
			w.db.MustExec("ALTER TABLE IF EXISTS moved RENAME TO orders")
			monitor.take()

			w.wait(2 * hour)
			if c.command[0] == "run" {
				w.incompleteRun(c.down, c.command[1:]...)
				omits(t, monitor.take(), "ping")
			} else {
				omits(t, w.command(c.command...).stdout, "All clear")
			}
			omits(t, w.lastSummary(), "All clear")
			pages := w.owner()
			for output, text := range pages.storedOutputs() {
				if !mentions(text, "incomplete") || !mentions(text, c.down) || mentions(text, "All clear") {
					t.Errorf("%s does not say that data of %s are missing:\n%s", output, c.down, text)
				}
			}
			contains(t, w.textfile(), `payrecon_last_run_complete{shop="books"} 0`, `payrecon_source_up{shop="books",source="`+c.down+`"} 0`)
			stored := w.json(exitIncomplete, "report")
			if stored.Complete || len(stored.Problems) != 1 || stored.Problems[0].Source != c.down {
				t.Fatalf("want one problem with %s:\n%s", c.down, stored.stdout)
			}
			contains(t, stored.Problems[0].Error, "2026-12-15")

			w.run().finds("missing_order 777.00 open")
			w.report().finds("missing_order 777.00 open")
			for output, text := range pages.storedOutputs() {
				// The overview also lists the earlier runs.
				if mentions(text, "was incomplete") || output != "the overview" && mentions(text, "incomplete") {
					t.Errorf("%s still says that data are missing:\n%s", output, text)
				}
			}
			contains(t, w.textfile(), `payrecon_last_run_complete{shop="books"} 1`)
		})
	}
}

func TestUncheckedOrderKeepsOtherRunsFromSayingAllClear(t *testing.T) {
	w := newWorld(t)
	w.soundTrade(1)
	w.order("member", sandbox.Paid, storing("sub_1"))
	w.run().finds().counts(1, 0, 1)
	w.isNotAllClear()

	w.wait(day)
	omits(t, w.command("run", "--day", "2026-12-10").stdout, "All clear")
	w.isNotAllClear()
	omits(t, w.command("close", "last", "--by", "finance@shop.example").stdout, "All clear")
	w.isNotAllClear()
}

func TestWhatStaysUncheckedPastTheHorizonIsOneCaseForEachCause(t *testing.T) {
	w := newOffice(t)
	w.settings += "\nhorizon: 10d"
	w.withQvard("lookup_by: payment_id", nil)
	w.soundTrade(1)
	// The books do not say whose payouts these are, and Qvard shows none.
	for _, reference := range []string{"transfer-1", "transfer-2", "transfer-3"} {
		w.book(reference, "500.00", "EUR")
	}
	// A subscription's id leads to no one payment.
	members := []string{"member-1", "member-2"}
	for _, number := range members {
		w.order(number, sandbox.Paid, storing("sub_"+number), func(o *sandbox.Order) { o.Provider = "stripe" })
	}
	w.run().finds().counts(1, 0, 5)
	w.isNotAllClear()

	w.wait(11 * day)
	first := w.run()
	if len(first.Findings) != 2 || len(first.ofKind("not_checked")) != 2 {
		t.Fatalf("want two cases of the kind not_checked:\n%s", first.stdout)
	}
	w.wait(11 * day)
	equal(t, "the cases", w.run().cases(), first.cases())
	w.isNotAllClear()

	w.db.MustExec("UPDATE bank_receipts SET provider = 'crypto'")
	w.wait(day)
	r := w.run()
	equal(t, "the open cases", len(r.ofKind("not_checked")), 1)
	equal(t, "the cleared cases", len(r.Cleared), 1)

	for _, number := range members {
		w.check(w.shop.Update(t.Context(), number, storing(w.pay(number, 10000).ID())))
	}
	w.wait(day)
	w.run().finds()
	w.isAllClear()
}

func TestReportSaysWhenItIsTheStoresFirstRun(t *testing.T) {
	w := newWorld(t)
	saysFirstRun := func(r *result, want bool) {
		t.Helper()
		var document struct {
			FirstRun bool `json:"first_run"`
		}
		w.check(json.Unmarshal([]byte(r.stdout), &document))
		equal(t, "first_run", document.FirstRun, want)
		equal(t, "whether a note says so", mentions(strings.Join(r.Notes, "\n"), "first run"), want)
		equal(t, "whether Slack says so", mentions(w.lastSummary(), "first run"), want)
		equal(t, "whether `report` says so", mentions(w.command("report").stdout, "first run"), want)
	}
	w.shop.SetBehaviour(sandbox.Ignores)
	w.loseWebhooks("1")
	saysFirstRun(w.run(), true)
	w.wait(day)
	saysFirstRun(w.run(), false)

	// A container without a volume. By now the lost completion is older than a first window.
	for _, path := range must(filepath.Glob(filepath.Join(w.dir, "payrecon.db*"))) {
		w.check(os.Remove(path))
	}
	w.wait(7 * day)
	saysFirstRun(w.run(), true)
}

func TestWithATestKeyEveryOutputSaysTestMode(t *testing.T) {
	t.Parallel()
	for key, isTest := range map[string]bool{fakestripe.TestKey: true, fakestripe.LiveKey: false} {
		t.Run(key[:7], func(t *testing.T) {
			w := newWorld(t)
			w.env["STRIPE_KEY"] = key
			w.order("1", sandbox.Paid)
			w.pay("1", 10000)
			w.stripe.TestMode().Pay(w.ago(2*hour), 10000, "eur", fakestripe.Order("1"))
			pages := w.owner()
			text, document := w.command("run").stdout, w.run().finds().stdout

			outputs := pages.storedOutputs()
			outputs["the run's text"] = text
			outputs["the run's JSON"] = document
			outputs["Slack"] = w.lastSummary()
			outputs["payrecon order"] = w.command("order", "1").stdout
			for output, text := range outputs {
				equal(t, "whether "+output+" says test mode", mentions(text, "test mode"), isTest)
			}
		})
	}
}

func TestAllClearEndsWhenRunsCrashOrStop(t *testing.T) {
	w := newWorld(t)
	w.soundTrade(1)
	w.run()
	w.isAllClear()
	omits(t, w.command("cases", "list").stderr, "may be missing")

	w.wait(3 * day)
	contains(t, w.command("report").stdout, "not all the time since the first run has been read", "no run has finished since that of 2026-12-15")
	contains(t, w.command("cases", "list").stderr, "Cases may be missing")
	contains(t, w.command("report", "--run", "last").stdout, "All clear")

	w.run()
	w.wait(hour)
	kept := must(store.Open(secret.Value("sqlite:"+filepath.Join(w.dir, "payrecon.db")), "default", slog.New(slog.DiscardHandler)))
	defer kept.Close()
	w.check(kept.NoteCrash(t.Context(), w.now()))
	contains(t, w.json(exitIncomplete, "report").Problems[0].Error, "crashed at 2026-12-18 03:00")
	w.wait(hour)
	w.run()
	w.isAllClear()
}
