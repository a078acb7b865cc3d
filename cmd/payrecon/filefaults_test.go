package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

// exportWithoutIDs has a sound sale before and after the rows.
func (w filesWorld) exportWithoutIDs(name string, rows ...string) {
	w.save(name, "order_id,status,amount,currency,created_at\nfirst,succeeded,100.00,EUR,2026-12-14 08:00:00\n"+
		strings.Join(rows, "")+"last,succeeded,100.00,EUR,2026-12-14 20:00:00\n")
}

func newWorldWithoutIDs(t *testing.T) filesWorld {
	w := newFilesWorld(t)
	w.sale("first", december("14 08:00"))
	w.sale("1", december("14 12:00"))
	w.sale("last", december("14 20:00"))
	return w
}

func noonRow(amount string) string { return "1,succeeded," + amount + ",EUR,2026-12-14 12:00:07\n" }

func (r *result) movesNoMoney(parts ...string) {
	r.t.Helper()
	omits(r.t, strings.ToLower(r.Findings[0].NextStep), "refund")
	r.explains(append(parts, "Move no money")...)
}

func TestRowWithoutAnIDThatIsCorrectedInPlace(t *testing.T) {
	w := newWorldWithoutIDs(t)
	w.exportWithoutIDs("14.csv", noonRow("80.00"))
	before := w.run().finds("1 amount_mismatch -20.00 open").cases()

	w.wait(hour)
	w.exportWithoutIDs("14.csv", noonRow("90.00"))
	w.json(exitComplete, "order", "1").finds("1 amount_mismatch -10.00 open")
	equal(t, "the case", w.run().finds("1 amount_mismatch -10.00 open").cases(), before)

	w.wait(hour)
	w.exportWithoutIDs("14.csv", noonRow("100.00"))
	equal(t, "the cases that closed", len(w.run().finds().Cleared), 1)
}

func TestRowWithoutAnIDThatIsReadInAnotherZone(t *testing.T) {
	w := newWorldWithoutIDs(t)
	w.exportWithoutIDs("14.csv", noonRow("80.00"))
	before := w.run().finds("1 amount_mismatch -20.00 open").cases()

	w.readFiles("timezone: Europe/Warsaw")
	for range 2 {
		w.wait(hour)
		equal(t, "the case", w.run().finds("1 amount_mismatch -20.00 open").cases(), before)
	}
}

func TestRowThatHasGoneFromItsFileMovesNoMoney(t *testing.T) {
	w := newFilesWorld(t)
	rows := []string{w.sale("1", december("14 08:00")), w.sale("2", december("14 20:00"))}
	w.export("14.csv", append(rows, "tr-again,1,succeeded,100.00,EUR,2026-12-14 12:00:00\n")...)
	const twice = "1 duplicate_charge 100.00 open"
	w.run().finds(twice).explains("Refund the extra payment")

	w.export("14.csv", rows...)
	for _, pause := range []time.Duration{hour, hour, day} {
		w.wait(pause)
		w.run().finds(twice).movesNoMoney("tr-again has changed or gone")
	}
	w.json(exitComplete, "order", "1").finds(twice).movesNoMoney()
}

func TestCorrectedExportBesideTheOldOneNamesBoth(t *testing.T) {
	w := newWorldWithoutIDs(t)
	w.exportWithoutIDs("14.csv", noonRow("80.00"))
	w.run().finds("1 amount_mismatch -20.00 open")

	w.wait(hour)
	w.exportWithoutIDs("corrected.csv", noonRow("100.00"))
	for _, pause := range []time.Duration{hour, hour, day} {
		w.wait(pause)
		w.run().finds("1 duplicate_charge 80.00 open").movesNoMoney("export-14.csv or export-corrected.csv")
	}

	w.putAway("14.csv")
	w.wait(hour)
	w.run().finds()
}

func TestRowDatedAheadDoesNotHideThatFilesHaveStopped(t *testing.T) {
	t.Parallel()
	for name, savedAhead := range map[string]time.Duration{"saved now": 0, "saved by a wrong clock": 30 * day} {
		t.Run(name, func(t *testing.T) {
			w := newFilesWorld(t)
			w.sale("unseen", december("12 12:00"))
			rows := w.sale("1", december("05 12:00")) + row("ahead", "failed", "5.00", w.now().Add(20*day))
			w.wait(savedAhead)
			w.export("05.csv", rows)
			w.wait(-savedAhead)
			w.lacks("files have stopped arriving", "after 2026-12-05").finds()
		})
	}
}

func TestFileThatChangesAndKeepsItsSizeAndTime(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not record such a change")
	}
	w := newFilesWorld(t)
	rows := w.sale("1", december("13 12:00"))
	w.export("13.csv", rows)
	w.export("14.csv", w.sale("2", december("14 12:00")))
	saved, path := w.now(), filepath.Join(w.dir, "export-13.csv")
	rewrite := func(rows string) {
		w.write("export-13.csv", statementHeader+rows)
		w.check(os.Chtimes(path, saved, saved))
		w.wait(hour)
	}
	w.run().finds()

	rewrite(rows)
	w.run().finds()
	rewrite(rows)
	equal(t, "the payments that are read when the content is the same", w.run().finds().Counts.Payments, 0)
	rewrite(strings.Replace(rows, "100.00", "120.00", 1))
	w.run().finds("1 amount_mismatch 20.00 open")
}

func TestEmptyExportOfABusyShopIsAProblemOfTheSource(t *testing.T) {
	w := newFilesWorld(t)
	w.export("2026-12-11.csv", w.sales(december("11 00:10")))
	lost := w.sales(december("12 00:10"))
	w.export("2026-12-12.csv")
	w.export("2026-12-13.csv", w.sales(december("13 00:10")))
	r := w.lacks("export-2026-12-12.csv has no rows", "usually has 24").finds().counts(48, 0, 24)
	equal(t, "the problems", len(r.Problems), 1)

	w.putAway("2026-12-12.csv")
	w.lacks("an export is missing").finds()

	w.export("2026-12-12.csv", lost)
	w.export("2026-12-14.csv")
	w.lacks("export-2026-12-14.csv has no rows", "add 2026-12-14 to quiet_days").finds()
	w.readFiles("quiet_days: [2026-12-14]")
	w.run().finds()
}

func TestOneAccountUnderTwoNamesIsOneProblem(t *testing.T) {
	t.Parallel()
	for name, second := range map[string]func(filesWorld, *fakestripe.Payment) string{
		"the same key": func(w filesWorld, _ *fakestripe.Payment) string {
			return fmt.Sprintf(`{type: stripe, api_key: "${STRIPE_KEY}", base_url: %q, rate_limit: 2000}`, w.stripe.URL)
		},
		"its own export": func(w filesWorld, p *fakestripe.Payment) string {
			w.export("1.csv", p.ID()+",1001,succeeded,100.00,EUR,"+w.ago(2*hour).Format(time.DateTime)+"\n")
			return `{type: statement, path: "export-*"}`
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := filesWorld{newWorld(t)}
			payment := w.soundTrade(3)[0]
			w.run().finds()

			w.loseWebhooks("unheard")
			w.moreProviders = "again: " + second(w, payment)
			r := w.incompleteRun("providers").finds()
			equal(t, "the problems", len(r.Problems), 1)
			contains(t, r.Problems[0].Error, "again and stripe", "one account")
			w.json(exitIncomplete, "order", "1001").finds()
			w.resends(0)
		})
	}
}

func TestTwoAccountsMayEachHaveAPaymentOfOneID(t *testing.T) {
	w := newFilesWorld(t)
	w.onlyProviders += "\n  other: {type: statement, path: other.csv}"
	w.order("1", sandbox.Paid, createdAt(december("14 12:00")))
	w.order("2", sandbox.Paid, createdAt(december("14 12:00")))
	w.export("1.csv", "17,1,succeeded,90.00,EUR,2026-12-14\n")
	w.write("other.csv", statementHeader+"17,2,succeeded,90.00,EUR,2026-12-14\n")
	w.check(os.Chtimes(filepath.Join(w.dir, "other.csv"), w.now(), w.now()))
	w.run().finds("1 amount_mismatch -10.00 open", "2 amount_mismatch -10.00 open")
}
