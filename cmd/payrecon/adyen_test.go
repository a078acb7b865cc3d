package main

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakeadyen"
)

// withAdyen adds the provider "adyen", and moves the clock past the hour at which yesterday's report comes.
func (w *world) withAdyen(settings string) (*fakeadyen.Server, route) {
	w.wait(4 * hour)
	fake := fakeadyen.New(w.now)
	server := httptest.NewServer(fake)
	w.Cleanup(server.Close)
	if !strings.Contains(settings, "path:") {
		settings = `api_key: "${ADYEN_KEY}", ` + settings
	}
	r := w.postingRoute(`fix: {via: replay}, webhook: {url: %q, secret: "${ADYEN_HMAC}"}`, w.shop.AdyenHandler(fakeadyen.HMACKey))
	w.env["ADYEN_KEY"], w.env["ADYEN_HMAC"] = fakeadyen.Key, fakeadyen.HMACKey
	w.moreProviders = fmt.Sprintf(`adyen: {type: adyen, merchant_account: %s, timezone: %s, base_url: %q, rate_limit: 2000, %s, %s}`,
		fakeadyen.Account, fakeadyen.Zone, server.URL, r.settings, settings)
	return fake, r
}

func atAdyen(at time.Time) func(*sandbox.Order) {
	return func(o *sandbox.Order) { o.Provider, o.CreatedAt = "adyen", at }
}

func TestAdyenLostCompletionWaitsForAPerson(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]string{"downloaded": "", "on disk": `path: "*.csv"`} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			fake, shop := w.withAdyen(settings)
			w.order("1042.0", sandbox.AwaitingPayment, atAdyen(w.ago(2*day)))
			fake.Receive("1042.0", w.ago(2*day), "100.00", "EUR").Refuse(w.ago(2 * day))
			payment := fake.Receive("1042.0", w.ago(2*day), "100.00", "EUR").Authorise(w.ago(2 * day)).Capture(w.ago(day))
			for _, report := range []string{fake.DailyReport(w.ago(2 * day)), fake.DailyReport(w.ago(day))} {
				w.write(report, string(fake.Report(report)))
			}

			w.run().finds("1042.0 missed_completion 100.00 withheld").explains("--fix")
			equal(t, "sends before approval", shop.sends(), 0)
			w.json(exitComplete, "order", "1042.0", "--fix").finds("1042.0 missed_completion 100.00 fixed")
			equal(t, "the payment that the shop heard of", must(w.shop.Order(t.Context(), "1042.0")).StripeID, payment.ID)
			w.run()
			w.run().finds()
			equal(t, "sends", shop.sends(), 1)
		})
	}
}

func TestAdyenDownloadsEachReportOnce(t *testing.T) {
	onBothStores(t, func(w *world) {
		fake, _ := w.withAdyen("first_batch: 1")
		sell := func(number string, at time.Time) *fakeadyen.Payment {
			w.order(number, sandbox.Paid, atAdyen(at))
			return fake.Pay(number, at, "100.00", "EUR")
		}
		refunded, disputed := sell("refunded", w.ago(5*day)).Settle(w.ago(3*day)), sell("disputed", w.ago(4*day))
		sell("twice", w.ago(3*day))
		sell("today", w.ago(hour))
		w.order("unpaid", sandbox.Paid, atAdyen(w.ago(hour)))
		w.run().finds().counts(3, 2, 0)
		fake.TakeDownloads()

		refunded.Refund(w.now(), "30.00")
		disputed.Chargeback(w.now())
		fake.Pay("twice", w.now(), "100.00", "EUR")
		fake.CloseBatch(w.now(), "EUR")
		w.wait(day)
		w.run().finds("refunded refund_not_recorded -30.00 open", "disputed dispute -100.00 open",
			"twice duplicate_charge 100.00 open", "unpaid paid_without_payment -100.00 open").counts(1, 0, 0)
		equal(w, "the downloads", fmt.Sprint(fake.TakeDownloads()), fmt.Sprint([]string{fake.DailyReport(w.ago(day)), fakeadyen.BatchReport(1)}))

		w.run()
		w.json(exitComplete, "order", refunded.ID).finds("refunded refund_not_recorded -30.00 open")
		equal(w, "further downloads", len(fake.TakeDownloads()), 0)
	})
}

// Situation 22, with a payment from before the first run.
func TestAdyenFindsWhereAnOldPaymentBegan(t *testing.T) {
	w := newWorld(t)
	fake, _ := w.withAdyen("")
	w.order("1", sandbox.Paid, atAdyen(w.ago(20*day)))
	fake.Pay("1", w.ago(20*day), "100.00", "EUR").Settle(w.ago(18*day)).Refund(w.ago(day), "30.00")
	w.run().finds("1 refund_not_recorded -30.00 open")
}

// Situation 39.
func TestAdyenPayouts(t *testing.T) {
	w := newWorld(t)
	fake, _ := w.withAdyen("first_batch: 1")
	w.withAdyenBooks()
	payOut := func(order string, at time.Time) fakeadyen.Payout {
		w.order(order, sandbox.Paid, atAdyen(at))
		fake.Pay(order, at, "100.00", "EUR").Settle(at)
		fake.Book(at, "Fee", "-1.10", "EUR")
		return fake.CloseBatch(at, "EUR")
	}
	book := func(id, amount string, at time.Time) {
		w.db.MustExec(`INSERT INTO books VALUES ($1, $2, 'EUR', $3)`, id, amount, at)
	}
	old, short, lost := payOut("1", w.ago(30*day)), payOut("2", w.ago(20*day)), payOut("3", w.ago(15*day))
	recent := payOut("4", w.ago(6*day))
	book(old.Reference, old.Amount, w.ago(29*day))
	book(short.Reference, "98.00", w.ago(19*day))
	book("batch 4", recent.Amount, w.ago(5*day))
	book("TX9999999999XT", "12.00", w.ago(5*day))

	want := []string{short.Reference + " payout_mismatch 0.65 open", lost.Reference + " payout_not_recorded 98.65 open", "TX9999999999XT payout_mismatch -12.00 open"}
	w.run().finds(want...)
	contains(t, w.command("order", "4").stdout, recent.Reference, "99.75")
	fake.TakeDownloads()

	book(lost.Reference, lost.Amount, w.ago(14*day))
	w.wait(day)
	w.run().finds(want[0], want[2])
	equal(t, "the downloads", fmt.Sprint(fake.TakeDownloads()), fmt.Sprint([]string{fake.DailyReport(w.ago(day))}))
}

func TestAdyenPayoutThatTheBankReturns(t *testing.T) {
	w := newWorld(t)
	fake, _ := w.withAdyen("first_batch: 1")
	w.withAdyenBooks()
	payOut := func(at time.Time) fakeadyen.Payout {
		fake.Book(at, "DepositCorrection", "100.00", "EUR")
		payout := fake.CloseBatch(at, "EUR")
		w.db.MustExec(`INSERT INTO books VALUES ($1, $2, 'EUR', $3)`, fmt.Sprint("batch ", payout.Batch), payout.Amount, at)
		return payout
	}
	paidAt := w.ago(5 * day)
	returned, other := payOut(paidAt), payOut(w.ago(4*day))
	w.run().finds()

	other.Amount = "40.00"
	fake.Return(w.now(), returned, "EUR")
	fake.Return(w.now(), other, "EUR")
	payOut(w.now())
	w.wait(2 * day)
	want, unplaced := returned.Reference+" payout_mismatch -100.00 open", "batch 3 return 2 payout_not_recorded -40.00 open"
	contains(t, w.run().finds(want, unplaced).stdout, "of EUR 100.00 failed", "credits back a payout of EUR 40.00")
	// This window has the payout's batch and not its return.
	w.run("--day", paidAt.Format(time.DateOnly))
	w.run().finds(want, unplaced)

	w.db.MustExec(`DELETE FROM books WHERE payout_id = 'batch 1'`)
	w.db.MustExec(`INSERT INTO books VALUES ('batch 3 return 2', -40, 'EUR', $1)`, w.ago(2*day))
	w.run().finds()
}

func (w *world) withAdyenBooks() {
	w.db.MustExec(`CREATE TABLE books (payout_id TEXT, amount NUMERIC, currency TEXT, paid_at TIMESTAMPTZ)`)
	w.settings = `payouts: {query: "SELECT *, 'adyen' AS provider FROM books"}`
}

func TestAdyenSampleBatchTwoBalancesAndThreeDoesNot(t *testing.T) {
	samples := os.Getenv("PAYRECON_SAMPLES")
	if samples == "" {
		t.Skip("PAYRECON_SAMPLES is not set")
	}
	w := newWorld(t)
	w.withAdyen(`path: "*.csv"`)
	w.withAdyenBooks()
	for _, name := range []string{"settlement_detail_report_donation_reordered.csv", "settlement_detail_report_refund.csv"} {
		w.write(name, string(must(os.ReadFile(filepath.Join(samples, "adyen", name)))))
	}
	w.order("33992337.0", sandbox.Paid, atAdyen(time.Date(2016, 2, 18, 0, 0, 0, 0, time.UTC)), total("1.00", "USD"))
	w.db.MustExec(`INSERT INTO books VALUES ('2', 0.76, 'USD', '2016-02-20'), ('3', 4.03, 'USD', '2016-02-17')`)
	r := w.run("--month", "2016-02")
	equal(t, "the findings", len(r.Findings), 1)
	equal(t, "the finding", r.Findings[0].OrderID+" "+r.Findings[0].Kind, "TX3488899933XT payout_mismatch")
	r.explains("4.03", "-2.80")
	contains(t, r.stdout, "TX2342222277XT")
}

// Situation 33.
func TestAdyenOverdueReportsMakeTheRunIncomplete(t *testing.T) {
	w := newWorld(t)
	fake, _ := w.withAdyen("")
	w.run()
	w.order("paid", sandbox.Paid, atAdyen(w.now()))
	w.order("unpaid", sandbox.Paid, atAdyen(w.now()))
	fake.Pay("paid", w.now(), "100.00", "EUR")
	withhold := func(from time.Time, absent bool) {
		for n := range 5 {
			fake.Withhold(fake.DailyReport(from.AddDate(0, 0, n)), absent)
		}
	}
	start := w.now()
	withhold(start, true)
	w.wait(day)
	w.run().finds().counts(0, 2, 0)
	w.wait(3 * day)
	contains(t, w.json(exitIncomplete, "run").finds().Problems[0].Error, "no Payment accounting report")
	withhold(start, false)
	w.run().finds("unpaid paid_without_payment -100.00 open").counts(1, 0, 0)
}

func TestAdyenQuietDaysWithoutReports(t *testing.T) {
	w := newWorld(t)
	fake, _ := w.withAdyen("allow_gaps: true")
	last := fake.DailyReport(w.ago(day))
	w.run()
	for n := range 6 {
		fake.Withhold(fake.DailyReport(w.now().AddDate(0, 0, n)), true)
	}
	w.wait(6 * day)
	contains(t, strings.Join(w.run().Notes, "\n"), "no Payment accounting report for 2026-12-15 to 2026-12-17")

	// So looks a wrong base_url.
	fake.Withhold(last, true)
	contains(t, w.json(exitIncomplete, "run").Problems[0].Error, "base_url")
	fake.Withhold(last, false)

	w.order("1", sandbox.AwaitingPayment, atAdyen(w.now()))
	fake.Pay("1", w.now(), "100.00", "EUR")
	contains(t, strings.Join(w.run("--since", "1h").counts(0, 1, 0).Notes, "\n"), "before the window does")
	w.wait(day)
	w.run().finds("1 missed_completion 100.00 withheld")
}

func TestAdyenPastDayHasItsPaymentsWholeLives(t *testing.T) {
	w := newWorld(t)
	fake, _ := w.withAdyen("")
	w.order("1", sandbox.Paid, atAdyen(w.ago(20*day)))
	fake.Pay("1", w.ago(20*day), "100.00", "EUR").Refund(w.ago(15*day), "30.00")
	w.run("--day", w.ago(20*day).Format(time.DateOnly)).finds("1 refund_not_recorded -30.00 open")
}

// A payment's first rows are needed at any age, which is why stored reports are never pruned.
func TestAdyenRefundAfterTwoYears(t *testing.T) {
	w := newWorld(t)
	fake, _ := w.withAdyen("")
	w.order("1", sandbox.Paid, atAdyen(w.ago(2*day)))
	payment := fake.Pay("1", w.ago(2*day), "100.00", "EUR")
	w.run().finds().counts(1, 0, 0)

	w.wait(730 * day)
	payment.Refund(w.ago(day), "30.00")
	w.run("--since", "3d").finds("1 refund_not_recorded -30.00 open")
}
