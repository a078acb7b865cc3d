package main

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

// hundredDays passes with an order every ten, each paid an hour later. The second is underpaid, and the last still waits.
func (w *world) hundredDays() (start time.Time) {
	start = w.now()
	w.wait(100 * day)
	for i := range 9 {
		// Some are paid just beyond the end of a step.
		at, number, cents := start.Add(time.Duration(i+1)*10*day-30*time.Minute), strconv.Itoa(i+1), int64(10000)
		if i == 1 {
			cents = 9000
		}
		w.order(number, sandbox.Paid, createdAt(at))
		w.start(number, at.Add(hour), cents).Succeed(at.Add(hour))
	}
	w.loseWebhooks("10")
	return start
}

// failListingsBeyond also tells the earliest time that payments were listed from.
// That leaves out the days around the first run, which a run lists once more after a daily one has failed.
func (w *world) failListingsBeyond(start time.Time, days time.Duration) (earliest func() time.Time) {
	limit, relistedUntil := start.Add(days), start.Add(4*day)
	starts := make(chan int64, 1000)
	w.stripe.SetHook(func(reply http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path != "/v1/payment_intents" {
			return false
		}
		end := must(strconv.ParseInt(r.FormValue("created[lt]"), 10, 64))
		if end > relistedUntil.Unix() {
			starts <- must(strconv.ParseInt(r.FormValue("created[gte]"), 10, 64))
		}
		reply.Header().Set("Stripe-Should-Retry", "false")
		return end > limit.Unix() && fakestripe.Fail(reply, 500)
	})
	return func() time.Time {
		first := <-starts
		for len(starts) > 0 {
			first = min(first, <-starts)
		}
		return time.Unix(first, 0).UTC()
	}
}

var hundredDaysFindings = []string{"2 amount_mismatch -10.00 open", "10 missed_completion 100.00 fixed"}

func TestBackfillInStepsReportsAsOneRun(t *testing.T) {
	w := newWorld(t)
	w.run()
	start := w.hundredDays()
	whole := w.run("--dry-run")
	r := w.run().finds(hundredDaysFindings...).counts(8, 0, 0)
	equal(w, "the steps", strings.Count(r.stderr, "backfill stored"), 3)
	equal(w, "the window's start", r.Window.From.UTC(), start.Add(-15*time.Minute))
	equal(w, "the counts", r.Counts, whole.Counts)
	equal(w, "the providers' net", r.Totals[0].ProviderNet.String(), "990")
	equal(w, "the cases that came and went", len(r.Cleared), 0)
	w.summaries(2)
	contains(w, w.lastSummary(), "1 new, 1 fixed")
}

func TestInterruptedBackfillKeepsItsProgress(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.run()
		start := w.hundredDays()
		w.failListingsBeyond(start, 45*day)
		w.incompleteRun("stripe")

		earliest := w.failListingsBeyond(start, 200*day)
		r := w.run().finds(hundredDaysFindings...)
		equal(w, "where the listing went on", earliest(), start.Add(30*day-15*time.Minute))
		equal(w, "the steps", strings.Count(r.stderr, "backfill stored"), 2)
		equal(w, "the cases that came and went", len(r.Cleared), 0)
		w.run().finds(hundredDaysFindings[0]).counts(1, 0, 0) // the order that was just fixed
	})
}

func TestInterruptedLongWindowGoesOnOnce(t *testing.T) {
	w := newWorld(t)
	start := w.hundredDays()
	from := []string{"--from", start.Format(time.RFC3339)}
	w.failListingsBeyond(start, 75*day)
	w.incompleteRun("stripe", from...)

	earliest := w.failListingsBeyond(start, 200*day)
	r := w.run(from...).finds(hundredDaysFindings...)
	equal(w, "where the listing went on", earliest(), start.Add(60*day))
	contains(w, strings.Join(r.Notes, "\n"), "An interrupted run had checked the time before 2027-02-13")
	equal(w, "the start of the next such run", w.run(from...).counts(9, 0, 0).Window.From.UTC(), start)
}

func TestOrderPaidJustAfterAPastWindowIsNoFinding(t *testing.T) {
	w := newWorld(t)
	w.stripeSettings += "\n    order_id: client_reference_id" // which Stripe cannot search
	midnight := time.Date(2026, 12, 11, 0, 0, 0, 0, time.UTC)
	w.order("1", sandbox.Paid, createdAt(midnight.Add(-time.Minute)))
	w.start("", midnight.Add(time.Minute), 10000, fakestripe.Checkout("1")).Succeed(midnight.Add(time.Minute))
	w.run("--day", "2026-12-10").finds().counts(1, 0, 0)
}
