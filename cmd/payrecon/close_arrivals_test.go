package main

import (
	"encoding/csv"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"payrecon/internal/sandbox/fakebank"
	"payrecon/internal/secret"
	"payrecon/internal/store"
	"payrecon/reconcile"
)

// payoutBooked is a world with one payout of EUR 98.25, and statements for all of October and November.
func payoutBooked(t *testing.T, paid, booked string) (w *bankWorld, arrival reconcile.BalanceLine) {
	w = newBankWorld(t)
	w.opened = instant("2026-09-20 00:00")
	at := instant(paid + " 00:00")
	w.sell("1", "2026-10-02 12:00", 10000)
	payout := w.stripe.PayOut(at, "eur").Reconcile(at).Arrive(at)
	line := w.account.Book(fakebank.Line{At: instant(booked + " 12:00"), AmountMinor: payout.Amount(), Name: "Stripe", Title: "STRIPE " + payout.BankReference()})
	w.deliver()
	return w, reconcile.BalanceLine{
		Provider: "stripe", ID: line.Reference, Type: reconcile.ArrivalLine, Currency: "EUR", Gross: reconcile.MinorUnits(payout.Amount(), 2),
		PayoutID: payout.ID(), BankLine: line.Reference,
	}
}

// bankPostings has the date and the signed amount of each posting to the bank in the months' journals.
func (w *world) bankPostings(months ...string) string {
	w.Helper()
	var postings []string
	for _, month := range months {
		for _, row := range must(csv.NewReader(strings.NewReader(w.journal(month, "--as", "csv"))).ReadAll()) {
			date, account, debit, credit := row[1], row[4], row[7], row[8]
			if account == "assets:bank" && debit != "" {
				postings = append(postings, date+" "+debit)
			} else if account == "assets:bank" {
				postings = append(postings, date+" -"+credit)
			}
		}
	}
	return strings.Join(postings, ", ")
}

// recordInClose puts a line into a month's close, dated as an earlier release dated an arrival: within the month of its payout.
func (w *world) recordInClose(month, at string, line reconcile.BalanceLine) {
	w.Helper()
	kept := must(store.Open(secret.Value("sqlite:"+filepath.Join(w.dir, "payrecon.db")), "default", slog.New(slog.DiscardHandler)))
	defer kept.Close()
	var seen *reconcile.Close
	w.check(kept.WithClose(w.Context(), month, func(c *reconcile.Close, _ store.Frozen) error {
		seen = c
		return nil
	}))
	line.At = instant(at)
	w.check(kept.AdjustClose(w.Context(), seen, store.CloseChanges{
		Found: reconcile.Signature{By: "ann", At: w.now()}, Lines: []reconcile.BalanceLine{line}, Balances: seen.Latest,
	}))
}

func TestAnArrivalIsBookedOnTheBanksDay(t *testing.T) {
	t.Parallel()
	for name, days := range map[string][2]string{
		"in the next month": {"2026-10-30", "2026-11-02"}, "weeks late": {"2026-10-10", "2026-11-02"}, "a day early": {"2026-11-01", "2026-10-31"},
	} {
		t.Run(name, func(t *testing.T) {
			w, _ := payoutBooked(t, days[0], days[1])
			for _, month := range []string{"2026-11", "2026-10", "2026-11", "2026-10"} {
				w.close(month)
			}
			equal(t, "the bank's postings", w.bankPostings("2026-10", "2026-11"), days[1]+" 98.25")
		})
	}
}

func TestAnArrivalThatAnEarlierReleaseMisdatedIsMovedOnce(t *testing.T) {
	t.Parallel()
	t.Run("by closing the bank's month", func(t *testing.T) {
		w, arrival := payoutBooked(t, "2026-10-30", "2026-11-02")
		w.close("2026-10")
		w.recordInClose("2026-10", "2026-10-31 23:59", arrival)
		for _, month := range []string{"2026-11", "2026-11", "2026-10"} {
			w.wait(time.Minute)
			w.close(month)
			equal(t, "the bank's postings", w.bankPostings("2026-10", "2026-11"), "2026-10-31 98.25, 2026-10-31 -98.25, 2026-11-02 98.25")
		}
		contains(t, w.command("journal", "2026-11", "--as", "csv").stderr, "adjustment 2 of 2026-10")
	})
	t.Run("by reading the payout's month again", func(t *testing.T) {
		w, arrival := payoutBooked(t, "2026-10-30", "2026-11-02")
		w.close("2026-10")
		w.close("2026-11")
		w.recordInClose("2026-10", "2026-10-31 23:59", arrival)
		arrival.Gross = arrival.Gross.Neg()
		w.recordInClose("2026-11", "2026-11-02 00:00", arrival)
		w.close("2026-10")
		equal(t, "October", w.bankPostings("2026-10"), "2026-10-31 98.25, 2026-10-31 -98.25")
		equal(t, "November", w.bankPostings("2026-11"), "2026-11-02 98.25, 2026-11-30 -98.25, 2026-11-30 98.25")
	})
}
