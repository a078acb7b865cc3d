package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"payrecon/internal/sandbox"
)

type caseResult struct {
	Case, Ref, State, Status, Assignee string
	History                            []struct{ Actor, Type, Detail string }
}

// cases runs a command of `payrecon cases` that must exit with the code.
func (w *world) cases(code int, args ...string) outcome {
	w.Helper()
	o := w.command(append([]string{"cases"}, args...)...)
	if o.code != code {
		w.Fatalf("cases %q: exit %d, want %d\n%s%s", args, o.code, code, o.stdout, o.stderr)
	}
	return o
}

func (w *world) showCase(id string) (c caseResult) {
	w.Helper()
	w.check(json.Unmarshal([]byte(w.cases(0, "show", id, "--format", "json").stdout), &c))
	return c
}

func (w *world) lists(want string, filter ...string) {
	w.Helper()
	got := strings.Fields(w.cases(0, append([]string{"list", "--ids"}, filter...)...).stdout)
	equal(w, fmt.Sprint("the list for ", filter), strings.Join(got, " "), want)
}

func (c caseResult) events() string {
	var events []string
	for _, e := range c.History {
		events = append(events, e.Actor+" "+e.Type)
	}
	return strings.Join(events, ", ")
}

// underpaid opens C-1 for EUR 10.00 and C-2 for EUR 60.00, on the orders 1 and 2.
func (w *world) underpaid() {
	w.order("1", sandbox.Paid)
	w.pay("1", 9000)
	w.run()
	w.wait(day)
	w.order("2", sandbox.Paid)
	w.pay("2", 4000)
	w.run()
}

func TestACaseIsWorkedToItsEnd(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.env["PAYRECON_USER"] = "finance"
		w.underpaid()
		w.lists("C-2 C-1")
		w.lists("C-1", "--limit", "1", "--page", "2")
		w.lists("C-1", "--age", "1-", "--team", "Finance", "--currency", "eur", "--provider", "stripe", "--severity", "critical")
		w.cases(exitUsage, "list", "--team", "fin%")
		contains(w, w.cases(0, "list", "--limit", "1").stdout, "EUR 60.00", "1 of 2 cases")

		w.cases(0, "assign", "C-1", "C-2", "--to", "Support@shop.example")
		w.cases(0, "assign", "C-2", "--to", "nobody")
		w.lists("C-1", "--assignee", "support@shop.example")
		w.lists("C-2", "--assignee", "nobody")
		w.cases(0, "note", "C-1", "--text", "Asked \x1b[31mthe customer", "--by", "support")
		w.cases(0, "snooze", "C-2", "--until", "2d", "--reason", "A transfer is promised")
		w.lists("C-1")
		w.lists("C-2", "--state", "snoozed")
		w.cases(0, "accept", "C-1", "--reason", "Goodwill")
		w.wait(3 * day)
		w.run().finds("2 amount_mismatch -60.00 open")
		w.lists("C-2")
		w.lists("C-1", "--state", "accepted")

		w.cases(0, "reopen", "C-1", "--reason", "Wrong case")
		w.run().finds("1 amount_mismatch -10.00 open", "2 amount_mismatch -60.00 open")
		equal(w, "the history", w.showCase("C-1").events(), "payrecon opened, finance assigned, support noted, finance accepted, finance reopened")
		contains(w, w.cases(0, "show", "c-1").stdout, "EUR 90.00", `Asked \u001b[31mthe customer`, "EUR 10.00 at stake. Goodwill")
	})
}

func TestSearchFindsACaseByAnyIDOrByAmountAndDate(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.order("1", sandbox.Paid, total("1300.00", "EUR"))
		first, second := w.pay("1", 130000), w.pay("1", 130000)
		w.run()
		for query, found := range map[string]bool{
			"1": true, first.ID(): true, second.ID(): true, "C-1": true, "1300 2026-12-15": true, "2026-12-14 €1.300,00": true, "1,300.00 eur 2026-12-16": true,
			"2": false, "C-2": false, "1300 USD 2026-12-15": false, "1300 2026-12-12": false, "1300.01 2026-12-15": false, "' OR 1=1 \xff\x00": false,
		} {
			equal(w, "a match for "+query, strings.Contains(w.cases(0, "search", query).stdout, "C-1"), found)
		}
	})
}

func TestALargeOrUnlistedAmountNeedsASecondPerson(t *testing.T) {
	w := newWorld(t)
	w.settings += "\ncases: {second_person_above: {eur: 10}}"
	w.underpaid()
	w.wait(day)
	w.order("3", sandbox.Paid, total("1.00", "USD"))
	w.run()
	w.cases(0, "accept", "C-1", "C-2", "C-3", "--reason", "Written off", "--by", "finance")
	w.lists("C-1", "--state", "accepted")
	w.lists("C-2 C-3", "--state", "proposed")
	w.run().finds("2 amount_mismatch -60.00 open", "3 paid_without_payment -1.00 open")

	contains(t, w.cases(1, "accept", "C-2", "--reason", "Again", "--by", " FINANCE").stderr, "another person")
	w.cases(0, "accept", "C-2", "--reason", "Agreed", "--by", "controller")
	equal(t, "the history", w.showCase("C-2").events(), "payrecon opened, finance proposed, controller accepted")

	w.settings = "cases: {second_person_above: {EURO: 10}}"
	contains(t, w.cases(2, "list").stderr, "cases.second_person_above.EURO", "ISO 4217")
}

func TestNobodyAcceptsAmountsThatTheyHaveNotSeen(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.settings += "\ncases: {second_person_above: {EUR: 50}}"
		w.underpaid()
		w.cases(0, "accept", "C-2", "--reason", "Written off", "--by", "finance")
		w.check(w.shop.Update(w.Context(), "2", func(o *sandbox.Order) { o.Total = "900.00" }))
		w.wait(hour)
		w.run()

		contains(w, w.cases(1, "accept", "C-1", "C-2", "--reason", "Agreed", "--by", "controller").stderr, "EUR 900.00", "C-2.2", "none of the 2 cases")
		w.lists("C-2.2 C-1")
		w.cases(0, "accept", "C-2.2", "--reason", "Agreed", "--by", "controller")
		equal(w, "the history", w.showCase("C-2").events(), "payrecon opened, finance proposed, payrecon changed, payrecon withdrawn, controller proposed")
	})
}

func TestAnApprovedFixIsSentByTheNextRun(t *testing.T) {
	w := newWorld(t)
	w.write("rules.yaml", "rules:\n  - {name: by hand, kind: missed_completion, action: review}\n")
	w.settings = "fixes: {verify_within: 10s}\nrules: rules.yaml"
	w.order("1", sandbox.AwaitingPayment)
	w.pay("1", 10000)
	w.run().finds("1 missed_completion 100.00 open")
	w.cases(0, "approve", "C-1", "--reason", "Checked")
	w.meanwhile("cases", "reopen", "C-1", "--reason", "Not yet")
	w.run()
	w.resends(0)
	w.cases(0, "approve", "C-1", "--reason", "Checked")
	w.run().finds("1 missed_completion 100.00 fixed")
	w.resends(1)
	contains(t, w.cases(1, "reopen", "C-1", "--reason", "Why not").stderr, "is closed")
}

func TestPeopleAndARunAtOnceLoseNothing(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.underpaid()
		w.check(w.shop.Update(w.Context(), "1", func(o *sandbox.Order) { o.Total = "120.00" }))
		w.wait(hour)
		commands := [][]string{
			{"run"}, {"cases", "note", "C-2", "C-1", "--text", "One"}, {"cases", "note", "C-1", "C-2", "--text", "Two"},
			{"cases", "assign", "C-1", "--to", "support"}, {"cases", "accept", "C-2", "--reason", "Fine"},
		}
		var people sync.WaitGroup
		for _, args := range commands {
			people.Go(func() { equal(w, fmt.Sprint("the exit code of ", args), w.commandAsConfigured(args...).code, 0) })
		}
		people.Wait()
		c := w.showCase("C-1")
		equal(w, "the case", fmt.Sprint(c.Ref, " ", c.Assignee, " ", len(c.History)), "C-1.2 support 5")
		equal(w, "the state", w.showCase("C-2").State, "accepted")
	})
}

// meanwhile runs a command once, in the middle of the next run: when that, having read its cases, asks Stripe about a payment.
func (w *world) meanwhile(args ...string) {
	var once sync.Once
	w.stripe.SetHook(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasPrefix(r.URL.Path, "/v1/payment_intents/") {
			once.Do(func() { equal(w, fmt.Sprint("the exit code of ", args), w.commandAsConfigured(args...).code, 0) })
		}
		return false
	})
}

func TestADecisionDuringARunHoldsOnlyForItsAmounts(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.underpaid()
		w.check(w.shop.Update(w.Context(), "1", func(o *sandbox.Order) { o.Total = "120.00" }))
		w.setState("2", sandbox.Shipped)
		w.wait(day)
		w.meanwhile("cases", "accept", "C-1", "C-2", "--reason", "Goodwill", "--by", "finance")
		w.run()
		w.lists("C-1.2")
		w.lists("C-2", "--state", "accepted")
		equal(w, "the history", w.showCase("C-1").events(), "payrecon opened, finance accepted, payrecon changed, payrecon reopened")
	})
}

func TestCasesRefusesWhatMakesNoSense(t *testing.T) {
	w := newWorld(t)
	w.underpaid()
	for want, args := range map[string][]string{
		"write it as C-1042":     {"show", "1"},
		"no case C-9":            {"note", "C-1", "C-9", "--text", "Hello"},
		`"reason" not set`:       {"accept", "C-1"},
		"give a reason":          {"accept", "C-1", "--reason", " \u200b"},
		"too long":               {"note", "C-1", "--text", strings.Repeat("x", 4001)},
		"cannot be a person's":   {"note", "C-1", "--text", "Hello", "--by", "PayRecon"},
		"within the coming year": {"snooze", "C-1", "--until", "2020-01-01", "--reason", "Later"},
		"there is no kind":       {"list", "--kind", "disputes"},
		"range of days":          {"list", "--age", "9-2"},
		"pages count from 1":     {"list", "--page", "0"},
		"at most 10,000 cases":   append([]string{"note", "--text", "Hello"}, slices.Repeat([]string{"C-1"}, 10_001)...),
	} {
		contains(t, w.cases(2, args...).stderr, want)
	}
	contains(t, w.cases(1, "approve", "C-1", "--reason", "Go").stderr, "no fix to approve")
	equal(t, "the history", w.showCase("C-1").events(), "payrecon opened")
}
