package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"payrecon/internal/report/reporttest"
	"payrecon/internal/sandbox"
)

func TestEveryFigureOfACloseBelongsToTheMonth(t *testing.T) {
	w := newOffice(t)
	w.world.sell("plain", "2026-11-10 12:00", 10000).Refund(instant("2026-11-11 12:00"), 700).Refund(instant("2026-12-02 12:00"), 300)
	w.order("early", sandbox.Paid, createdAt(instant("2026-10-30 12:00")), total("20", "EUR"))
	w.start("early", instant("2026-11-01 12:00"), 2000).Succeed(instant("2026-11-01 12:00"))
	w.order("late", sandbox.Paid, createdAt(instant("2026-11-30 12:00")), total("3", "EUR"))
	w.start("late", instant("2026-12-01 12:00"), 300).Succeed(instant("2026-12-01 12:00"))
	w.start("nobody's", instant("2026-11-12 12:00"), 50).Succeed(instant("2026-11-12 12:00"))
	w.stripe.ManualPayout(instant("2026-10-28 12:00"), 100, "eur").Arrive(instant("2026-10-29 12:00"))
	lost := w.stripe.ManualPayout(instant("2026-11-15 12:00"), 5000, "eur").Arrive(instant("2026-11-16 12:00"))
	w.moreProviders = "files: {type: statement, path: bank-*.csv}"
	w.statement("bank-1.csv", -3, 44)

	sheets := reporttest.Sheets(t, w.file("close.xlsx", exitComplete, "close", "2026-11"))
	contains(t, sheets["Bridge"], "Orders collected|103\nCaptured for other months|20\nRefunds|-7\nCaptured in other months|-3\nMissing order|0.5\nProvider net|113.5")
	contains(t, sheets["Summary"], "EUR|120.5|7|0|113.5|0|113.5", "EUR|113.5|103|10.5|0|", "The payouts of files were not checked")
	contains(t, sheets["Payouts"], lost.ID(), "NOT CONFIRMED: C-", "payout not recorded")
	var document struct {
		Payouts []struct {
			ID string `json:"payout_id"`
		}
	}
	w.check(json.Unmarshal([]byte(w.json(exitComplete, "close", "show", "2026-11").stdout), &document))
	equal(t, "the payouts", fmt.Sprint(document.Payouts), "[{"+lost.ID()+"}]")
}

func TestWithSignInANameOnTheCommandLineIsNoSignature(t *testing.T) {
	w := newWorld(t)
	w.settings += "\ncases: {second_person_above: {EUR: 1}}"
	w.start("nobody's", instant("2026-11-12 12:00"), 5000).Succeed(instant("2026-11-12 12:00"))
	w.close("2026-10", "--by", "root")
	site, issuer := w.behindSignIn()
	approver := w.signIn(site, issuer, "controller@shop.example")

	equal(t, "the preparer", w.close("last", "--by", "alice").PreparedBy, "payrecon")
	w.closeRefused(exitIncomplete, "on the Closes page", "sign", "2026-11", "--by", "alice")
	contains(t, w.command("cases", "accept", "C-1", "--reason", "fine", "--by", "alice.").stderr, "counts as neither")
	contains(t, approver.post(409, "/closes/approve", "close=2026-10"), "without signing in")
	approver.post(200, "/closes/sign", "close=2026-10")
	approver.post(403, "/closes/approve", "close=2026-10")
	w.closeRefused(exitIncomplete, "on the Closes page", "approve", "2026-10", "--by", "alice")

	// A page that was opened before the figures changed must not hand out the new ones.
	contains(t, approver.get(200, "/closes"), "/report/csv?close=2026-11.1", "The payouts of stripe were not checked")
	approver.get(200, "/report/csv?close=2026-11.1")
	w.close("2026-11", "--again")
	equal(t, "that the refusal names the new figures", strings.Contains(approver.get(404, "/report/csv?close=2026-11.1"), "2026-11.2"), true)
}
