package main

import (
	"context"
	"io"
	"net/http"
	"strconv"
	"testing"
	"time"

	"payrecon/internal/report/reporttest"
)

// stopWhenListingBeyond makes a run, and stops it as a signal would once it asks for payments beyond the limit.
func (w *world) stopWhenListingBeyond(limit time.Time, args ...string) {
	ctx, stop := context.WithCancel(w.Context())
	defer stop()
	w.stripe.SetHook(func(_ http.ResponseWriter, r *http.Request) bool {
		if end, _ := strconv.ParseInt(r.FormValue("created[lt]"), 10, 64); r.URL.Path == "/v1/payment_intents" && end > limit.Unix() {
			stop()
		}
		return false
	})
	defer w.stripe.SetHook(nil)
	a := app{stdout: io.Discard, stderr: io.Discard, now: w.now, lookupEnv: func(name string) (string, bool) {
		value, ok := w.env[name]
		return value, ok
	}}
	equal(w, "the exit code", a.main(ctx, append([]string{"run"}, args...)), exitIncomplete)
}

func TestAResumedBackfillNamesThePeriodOfItsTotals(t *testing.T) {
	t.Parallel()
	for name, explicit := range map[string]bool{"from the checkpoints": false, "with a window": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.run()
			start := w.hundredDays()
			var args []string
			if explicit {
				args = []string{"--from", start.Format(time.RFC3339)}
			}
			w.stopWhenListingBeyond(start.Add(75*day), args...)
			r := w.run(args...)

			// Five payments are from day 60 or later. Earlier ones come along if they have a case, or were left to be looked at again.
			const resumed = "2027-02-13"
			equal(t, "the window's start", r.Window.From.UTC().Format(time.DateOnly), resumed)
			equal(t, "the providers' net", r.Totals[0].ProviderNet.String(), map[bool]string{true: "590", false: "890"}[explicit])
			for _, output := range []string{
				w.lastSummary(), w.command("report").stdout, w.command("report", "--since", "200d").stdout,
				reporttest.Sheets(t, w.file("last.xlsx", exitComplete, "report"))["Summary"],
				reporttest.Sheets(t, w.file("period.xlsx", exitComplete, "report", "--since", "200d"))["Summary"],
			} {
				contains(t, output, resumed+" 0")
			}
		})
	}
}
