package main

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

// inOrder checks that each part follows the one before it.
func inOrder(t testing.TB, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Errorf("%q is missing or out of order:\n%s", part, text)
			return
		}
	}
}

// caseForm loads the page of C-1, and returns the hidden fields of its form.
func (g *guest) caseForm() string {
	since := regexp.MustCompile(`name="since" value="(\d+)"`).FindStringSubmatch(g.get(200, "/cases/C-1"))
	return "case=C-1&since=" + since[1]
}

func TestThePagesFollowAnApprovedFix(t *testing.T) {
	w := newWorld(t)
	w.write("rules.yaml", "[{name: ask_first, kind: missed_completion, action: review, severity: high, teams: support}]")
	w.settings += "\nrules: rules.yaml"
	w.loseWebhooks("1")
	w.run()
	g := w.owner()
	inOrder(t, g.get(200, "/cases/C-1"), "Order 1, checked just now", "Customer charged", "Safe to ship", "by hand")

	approve := g.caseForm() + "&verb=approve&reason=Wanted"
	for range 2 {
		page := g.post(200, "/cases/C-1", approve)
		contains(t, page, "Approved the fix", "the next run sends it")
		omits(t, page, "by hand")
	}
	w.stripe.SetHook(func(w http.ResponseWriter, r *http.Request) bool {
		return r.Method == http.MethodPost && fakestripe.Fail(w, http.StatusInternalServerError)
	})
	failed := w.run().explains("The fix failed", "unless it is approved again")
	omits(t, failed.stdout, "tries again")
	w.stripe.SetHook(nil)

	w.wait(2 * hour)
	g.post(200, "/cases/C-1", "case=C-1&verb=approve&reason=Again")
	// The clock moves during the run, as a real one does.
	w.stripe.SetHook(func(http.ResponseWriter, *http.Request) bool {
		w.clock.Add(1)
		return false
	})
	w.run().finds("1 missed_completion 100.00 fixed")
	w.stripe.SetHook(nil)
	inOrder(t, g.get(200, "/cases/C-1"), `<p class="lead">The fix was sent, and the order now reads paid.</p>`, "while the case was open", "</b> sent", "</b> fixed")
}

func TestAStaleOrRepeatedFormChangesNothing(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.underpaid()
		g := w.owner()
		note := g.caseForm() + "&verb=note&reason=Rang them"
		g.post(200, "/cases/C-1", note)
		equal(w, "the notes", strings.Count(g.post(200, "/cases/C-1", note), "Rang them"), 1)
		contains(w, g.post(200, "/cases/C-1", note+" again"), "Rang them again")

		w.cases(exitComplete, "snooze", "C-1", "--until", "7d", "--reason", "Away", "--by", "ann")
		stale := g.caseForm() + "&verb=reopen&reason=Back"
		w.cases(exitComplete, "accept", "C-1", "--reason", "A voucher", "--by", "bob")
		contains(w, g.post(409, "/cases/C-1", stale), "accepted by bob", "A voucher", "<b>Accepted</b>")
		contains(w, g.post(200, "/cases/C-1", g.caseForm()+"&verb=reopen&reason=Back"), "Reopened 1 case")
	})
}

func TestApprovingACloseIsConfirmedAndSurvivesASecondClickOrAnEndedSession(t *testing.T) {
	w := newWorld(t)
	site, issuer := w.behindSignIn()
	w.close("last")
	w.signIn(site, issuer, "finance@shop.example", "finance").post(200, "/closes/sign", "close=2026-11")
	g := w.signIn(site, issuer, "controller@shop.example")
	page := g.get(200, "/closes")
	contains(t, page, `href="/closes/approve?close=2026-11"`)
	omits(t, page, `action="/closes/approve"`)
	contains(t, g.get(200, "/closes/approve?close=2026-11"), "Approve November 2026 for good?", "cannot be taken back")
	equal(t, "the approver", w.close("show", "2026-11").ApprovedBy, "")
	for range 2 {
		contains(t, g.post(200, "/closes/approve", "close=2026-11"), "Approved by controller@shop.example")
	}
	w.wait(day)
	contains(t, g.post(401, "/closes/sign", "close=2026-11"), "nothing was changed", `href="/signin?next=%2Fcloses"`)
}

func TestTheQueueRanksAcrossCurrenciesAndSurvivesBadFilters(t *testing.T) {
	w := newWorld(t)
	w.settings += "\ntimezone: Europe/Warsaw"
	w.order("yen", sandbox.Paid, total("1200", "JPY"))
	w.order("euro", sandbox.Paid, total("448.90", "EUR"))
	w.order("disputed", sandbox.Paid)
	w.pay("disputed", 10000).Dispute(w.ago(hour), 10000, w.now().Add(day))
	inOrder(t, w.run().stdout, "euro", "yen")
	g := w.owner()
	inOrder(t, g.get(200, "/cases"), `<select name="team">`, `<select name="assignee">`, "EUR 448.90", "JPY 1,200")
	for filter, complaint := range map[string]string{"team=finanse": "no team", "assignee=anm": "no assignee", "age=old": "range of days", "state=x": "no state"} {
		page := g.get(400, "/cases?currency=JPY&"+filter)
		contains(t, page, complaint, "JPY 1,200")
		omits(t, page, "EUR 448.90")
	}
	w.cases(exitUsage, "list", "--team", "finanse")

	id := w.json(exitComplete, "order", "disputed").Findings[0].Case
	for _, text := range []string{g.get(200, "/search?q="+id), g.get(200, "/search?q=disputed"), w.asks(exitComplete, "disputed"), w.command("cases", "show", id).stdout} {
		contains(t, text, "2026-12-16 03:00 CET")
		omits(t, text, " UTC")
	}
}

func TestLastNightsRunIsNotLostAmongFrequentOnes(t *testing.T) {
	w := newWorld(t)
	w.run()
	for range 9 {
		w.wait(hour / 4)
		w.run("--only-changes")
	}
	g := w.owner()
	inOrder(t, g.get(200, "/"), "#run-10", "Frequent run", `/runs#run-1"`)
	equal(t, "the full runs", strings.Count(g.get(200, "/runs"), `class="run"`), 1)
	equal(t, "all runs", strings.Count(g.get(200, "/runs?all=1"), `class="run"`), 10)
}

func TestTheInboxPagesSayWhatBecameOfAnEvent(t *testing.T) {
	w := newWorld(t).withInbox("").serve()
	g := w.guest(w.startPages("serve", "--no-schedules"))
	g.get(200, g.site.String())
	w.answer.Store(http.StatusUnprocessableEntity)
	w.notify("evt_1", "payment_intent.succeeded", "1")
	g.post(200, "/inbox", "event=E-1")
	w.after(0)
	page := g.get(200, "/inbox?event=E-1&queued=1")
	contains(t, page, "Not delivered", "422", "shop&#39;s log")
	omits(t, page, "banner good")
	omits(t, page, "secret")

	w.answer.Store(http.StatusServiceUnavailable)
	w.notify("evt_2", "payment_intent.processing", "2")
	w.notify("evt_3", "payment_intent.succeeded", "2")
	contains(t, g.get(200, "/inbox"), "waits behind E-2")
	page = g.post(200, "/inbox", "event=E-3")
	contains(t, page, "Not sent yet: it waits behind")
	omits(t, page, "banner good")
}
