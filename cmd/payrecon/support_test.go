package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"payrecon/internal/sandbox"
)

// asks returns the text of `payrecon order`, with its lines joined.
func (w *world) asks(code int, args ...string) string {
	w.Helper()
	out := w.command(append([]string{"order"}, args...)...)
	if out.code != code {
		w.Errorf("order %q: exit %d, want %d\n%s%s", args, out.code, code, out.stdout, out.stderr)
	}
	return strings.Join(strings.Fields(out.stdout), " ")
}

func TestAPaymentThatCouldExistUnseenIsNotDenied(t *testing.T) {
	w := newPayPalWorld(t)
	w.sell("6", sandbox.AwaitingPayment, 6*time.Minute)
	w.sell("149", sandbox.AwaitingPayment, 149*time.Minute)
	w.order("yesterdays", sandbox.AwaitingPayment, createdAt(w.ago(day)))
	w.paypal.Pay(w.purchase("yesterdays", 6*time.Minute))
	for _, key := range []string{"6", "149", "yesterdays"} {
		w.verdict(exitIncomplete, key, "in_flight could_not_check could_not_check")
	}
	contains(t, w.asks(exitIncomplete, "149"), "in the panel of paypal", "Do not ask the buyer to pay again")
	contains(t, w.asks(exitIncomplete, "55.00 today"), "Could not check", "paypal: its data end at")

	w.order("abandoned", sandbox.AwaitingPayment, createdAt(w.ago(4*day)))
	w.verdict(exitComplete, "abandoned", "matched no no")

	w.order("by transfer", sandbox.Paid, createdAt(w.ago(day)))
	id := w.run().ofKind("paid_without_payment")[0].Case
	contains(t, w.asks(exitIncomplete, "by transfer"), "A payment may exist", "Safe to ship could not check")
	w.cases(exitComplete, "accept", id, "--reason", "It came by transfer")
	w.verdict(exitIncomplete, "by transfer", "mismatched could_not_check yes")
}

func TestLooserFormsFindTheOrderAndNeverFixIt(t *testing.T) {
	w := newWorld(t)
	w.loseWebhooks("1002")
	w.order("SO-101159", sandbox.Paid, total("14.90", "EUR"))
	w.pay("SO-101159", 1490)
	for _, typed := range []string{"#1002", "order 1002"} {
		contains(t, w.asks(exitComplete, typed), "Order 1002: mismatched")
		contains(t, w.asks(exitUsage, typed, "--fix"), "--fix takes no other form")
	}
	w.resends(0)
	for _, typed := range []string{"so-101159", "101159", "14.90 14.12.2026", "14.90 15 Dec 2026"} {
		contains(t, w.asks(exitComplete, typed), "Order SO-101159: matched", "Customer charged yes")
	}
	w.order("RE-101159", sandbox.Paid)
	contains(t, w.asks(exitComplete, "101159"), "2 orders or payments match", "RE-101159 order EUR 100.00", "SO-101159 order EUR 14.90")
	w.order("101159", sandbox.AwaitingPayment)
	contains(t, w.asks(exitComplete, "101159"), "Order 101159: matched")

	for _, typed := range []string{"14.90", "14.90 31.02.2026", "ann@shop.example"} {
		answer := w.asks(exitUsage, typed)
		contains(t, answer, "Not understood")
		omits(t, answer, "Not found")
	}
}

func TestAmountAndDateAskTheProviders(t *testing.T) {
	w := newWorld(t)
	payment := w.pay("", 1490)
	contains(t, w.asks(exitComplete, "14,90", "EUR", "2026-12-15"), "Payment "+payment.ID(), "Customer charged yes")
	contains(t, w.asks(exitComplete, "14.90 USD 2026-12-15"), "Not found")
	contains(t, w.asks(exitComplete, "14.90 2026-12-01"), "Not found")
	w.order("1", sandbox.AwaitingPayment, total("14.90", "EUR"))
	contains(t, w.owner().get(200, "/search?q=14.90+15.12.2026"), "q=1\"", "q="+payment.ID(), "Payment at stripe")
	w.env["STRIPE_KEY"] = "sk_live_revoked"
	contains(t, w.asks(exitIncomplete, "15.90 2026-12-15"), "could not check")
}

func TestAWaivedDifferenceDoesNotHoldTheGoods(t *testing.T) {
	w := newWorld(t)
	w.write("rules.yaml", "[{name: rounding, kind: amount_mismatch, max_difference: 0.01, action: ignore}]")
	w.settings += "\nrules: rules.yaml"
	for order, cents := range map[string]int64{"1": 9000, "2": 9999} {
		w.order(order, sandbox.Paid)
		w.pay(order, cents)
	}
	w.order("3", sandbox.Cancelled)
	w.pay("3", 10000)
	w.order("4", sandbox.Shipped)
	w.run()
	omits(t, w.asks(exitComplete, "4"), "Hold the goods")
	w.verdict(exitComplete, "1", "mismatched yes no")
	w.cases(exitComplete, "accept", "C-1", "C-2", "C-3", "--by", "ann", "--reason", "A voucher")

	answer := w.asks(exitComplete, "1")
	contains(t, answer, "Safe to ship yes", "ann accepted this difference", "A voucher", "· accepted")
	omits(t, answer, "· open")
	contains(t, w.asks(exitComplete, "2"), "Safe to ship yes", "Rule rounding ignores", "· ignored")
	contains(t, w.asks(exitComplete, "3"), "Safe to ship no", "the order is canceled")
}

func TestBuyersAreSearchedAndShownAndKeptNowhere(t *testing.T) {
	w := newWorld(t)
	w.query = strings.Replace(sandbox.Query, " FROM", ", 'buyer' || number || '@' || 'mail.example' AS email, 'Ann Kowal' || 'ska' AS name, "+
		"'https://shop.example/' || 'admin/' || number AS url FROM", 1)
	w.underpaid()
	personal := []string{"buyer1@mail.example", "Kowalska", "shop.example/admin/1"}
	contains(t, w.asks(exitComplete, "1", "--buyer"), personal...)
	contains(t, w.asks(exitComplete, "kowalska, ann"), "2 orders or payments match this buyer's name")
	contains(t, w.asks(exitComplete, "nobody@mail.example"), "no order has this e-mail address")
	w.stripe.ResetLogs()
	answer := w.json(exitComplete, "order", "buyer1@mail.example")
	equal(t, "the order", answer.Findings[0].OrderID, "1")

	kept := answer.stdout + answer.stderr + w.lastSummary()
	for _, file := range must(filepath.Glob(filepath.Join(w.dir, "payrecon.db*"))) {
		kept += string(must(os.ReadFile(file)))
	}
	g := w.owner()
	kept += g.get(200, "/search?q=1")
	for _, text := range personal {
		omits(t, kept, text)
	}
	contains(t, g.get(200, "/search?q=1&buyer=1"), personal...)

	// A run that read the column would divide by zero.
	w.query = strings.Replace(sandbox.Query, " FROM", ", 1 / (length(number) - length(number)) AS email FROM", 1)
	w.wait(day)
	equal(t, "the findings", len(w.run().Findings), 2)
}
