package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"payrecon/internal/report/reporttest"
	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakeadyen"
	"payrecon/internal/sandbox/fakebraintree"
	"payrecon/internal/sandbox/fakeprzelewy24"
	"payrecon/internal/sandbox/fakestripe"
)

type closed struct {
	Ref         string
	PreparedBy  string `json:"prepared_by"`
	ApprovedBy  string `json:"approved_by"`
	Figures     []struct{ Currency, Provider, Line, Frozen, Adjusted string }
	Adjustments []struct{ Line, ID, Amount string }
}

func (w *world) close(args ...string) closed {
	w.Helper()
	var document struct{ Close closed }
	w.check(json.Unmarshal([]byte(w.json(exitComplete, append([]string{"close"}, args...)...).stdout), &document))
	return document.Close
}

func (w *world) closeRefused(code int, says string, args ...string) {
	w.Helper()
	o := w.command(append([]string{"close"}, args...)...)
	equal(w, fmt.Sprint("the exit code of close ", args), o.code, code)
	contains(w, o.stderr, says)
}

// lines has each frozen figure and, if it differs, the adjusted one.
func (c closed) lines() string {
	var lines []string
	for _, f := range c.Figures {
		line := f.Currency + " " + f.Line + " " + f.Frozen
		if f.Adjusted != f.Frozen {
			line += " > " + f.Adjusted
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, ", ")
}

func instant(text string) time.Time { return must(time.Parse("2006-01-02 15:04", text)) }

func (w *world) sell(order, at string, cents int64) *fakestripe.Payment {
	w.order(order, sandbox.Paid, createdAt(instant(at)), total(fmt.Sprint(cents/100), "EUR"))
	return w.start(order, instant(at), cents).Succeed(instant(at))
}

func TestAMonthIsFrozenAndLaterChangesAreAdjustments(t *testing.T) {
	onBothStores(t, func(w *world) {
		// November in Warsaw is from 31 October 23:00 to 30 November 23:00 in UTC.
		w.settings += "\ntimezone: Europe/Warsaw"
		w.sell("before", "2026-10-31 22:59", 100000).Refund(instant("2026-11-05 10:00"), 1500)
		w.sell("first", "2026-10-31 23:00", 10000).Refund(instant("2026-12-01 10:00"), 700)
		disputed := w.sell("last", "2026-11-30 22:00", 20000).Dispute(instant("2026-11-30 22:59"), 20000, instant("2026-12-30 00:00"))
		w.sell("after", "2026-11-30 23:00", 40000)
		mid := instant("2026-11-20 12:00")
		w.order("yen", sandbox.Paid, createdAt(mid), total("5000", "JPY"))
		w.stripe.Create(mid, 5000, "jpy", fakestripe.Order("yen"), fakestripe.LostWebhooks()).Succeed(mid)
		w.order("unpaid", sandbox.AwaitingPayment, createdAt(mid))

		w.closeRefused(exitUsage, "2026-12 has not ended", "2026-12")
		w.closeRefused(exitUsage, "write it as 2026-12", "December")
		w.closeRefused(exitUsage, "has not been prepared", "approve", "2026-11")
		const yen = "JPY captured 5000, JPY net 5000, JPY orders_collected 5000"
		const frozen = "EUR captured 300.00, EUR refunded 15.00, EUR net 285.00, EUR orders_collected 300.00, " + yen
		equal(w, "the figures", w.close("last", "--by", "finance@shop.example").lines(), frozen)
		w.closeRefused(exitIncomplete, "another person must approve", "approve", "2026-11", "--by", " Finance@shop.example")

		// An approval is for the figures that the approver saw.
		equal(w, "the new figures' name", w.close("2026-11", "--again", "--by", "finance@shop.example").Ref, "2026-11.2")
		w.closeRefused(exitIncomplete, "approve 2026-11.2", "approve", "2026-11", "--by", "controller@shop.example")
		c := w.close("approve", "2026-11.2", "--by", "controller@shop.example")
		equal(w, "the signatures", c.PreparedBy+" "+c.ApprovedBy, "finance@shop.example controller@shop.example")
		w.closeRefused(exitIncomplete, "approved already", "approve", "2026-11.2", "--by", "auditor@shop.example")
		w.closeRefused(exitIncomplete, "never change", "2026-11", "--again")
		cases := reporttest.Sheets(w.T, w.file("close.xlsx", exitComplete, "close", "show", "2026-11"))["Open cases"]
		contains(w, cases, "Dispute")

		w.wait(10 * day)
		disputed.LoseDispute(w.ago(day))
		w.setState("unpaid", sandbox.Paid)
		w.wait(hour)
		w.run()
		posts := len(w.slack.Posts())
		equal(w, "the figures before anyone looks again", w.close("show", "2026-11").lines(), frozen)
		const adjusted = "EUR captured 300.00, EUR refunded 15.00, EUR lost_disputes 0.00 > 200.00, EUR net 285.00 > 85.00, EUR orders_collected 300.00 > 400.00, " + yen
		for range 2 {
			c = w.close("2026-11")
			equal(w, "the figures", c.lines(), adjusted)
			equal(w, "the adjustments", fmt.Sprint(c.Adjustments), "[{orders_collected unpaid 100.00} {lost_disputes "+disputed.ID()+" 200.00}]")
			w.wait(60 * day) // Stripe's events are gone by then
		}
		equal(w, "Slack's posts", len(w.slack.Posts()), posts)

		// The close outlives its run.
		w.settings += "\nkeep_runs: 40d"
		w.run()
		sheets := reporttest.Sheets(w.T, w.file("close.xlsx", exitComplete, "close", "show", "2026-11"))
		equal(w, "the close's cases", sheets["Open cases"], cases)
		contains(w, sheets["Summary"], "Close of November 2026", "approved by controller@shop.example", "EUR|300|15|0|285|-200|85", "Not accounted for|0")
		contains(w, sheets["Movements"], "EUR|stripe|Captured|"+disputed.ID()+"|200|46356.95", "EUR|the shop|Orders collected|first|100")
		contains(w, sheets["Evidence"], "From 2026-11-01 00:00:00 +01:00", "FROM orders")
		contains(w, string(w.file("close.csv", exitComplete, "close", "show", "2026-11")), "2026-11,frozen,EUR,stripe,captured,,2,300.00", "adjustment,EUR,stripe,lost_disputes")
		contains(w, string(w.file("close.html", exitComplete, "close", "show", "2026-11")), "Close of November 2026", "285.00")
		contains(w, w.command("close", "list").stdout, "2026-11.2 · EUR 285.00, JPY 5000 · 2 adjustments")

		w.env["STRIPE_KEY"] = "sk_live_revoked"
		w.closeRefused(exitIncomplete, "2026-11 stays as it is", "2026-11")
		w.closeRefused(exitIncomplete, "2026-12 cannot be closed: the run was incomplete", "2026-12")
		w.closeRefused(exitUsage, "has not been prepared", "show", "2026-12")
	})
}

func TestAFixMadeWhileClosingIsInTheFigures(t *testing.T) {
	w := newWorld(t)
	w.clock.Store(instant("2026-12-01 02:00").Unix())
	w.order("1", sandbox.AwaitingPayment)
	w.start("1", w.ago(3*hour), 10000).Succeed(w.ago(3 * hour))
	for range 2 {
		equal(t, "the figures", w.close("2026-11").lines(), "EUR captured 100.00, EUR net 100.00, EUR orders_collected 100.00")
	}
	w.resends(1)
}

func TestAPaymentThatIsNoLongerListedIsNoAdjustment(t *testing.T) {
	w := newWorld(t)
	fake, _ := w.withQvard("", nil)
	// Qvard lists nothing, so only the order's last change leads to this payment of November, until the order ships.
	w.clock.Store(instant("2026-11-10 12:00").Unix())
	w.order("1", sandbox.AwaitingPayment, createdAt(instant("2026-10-30 12:00")), atQvard("q1"))
	fake.Pay("q1", w.now(), "100", "EUR")
	w.setState("1", sandbox.Paid)
	for range 2 {
		w.wait(30 * day)
		equal(t, "the figures", w.close("2026-11").lines(), "EUR captured 100.00, EUR net 100.00")
		w.setState("1", sandbox.Shipped)
	}
}

func TestACloseHasTheMonthsPayouts(t *testing.T) {
	w := newOffice(t)
	w.sell("1")
	w.book(w.payOut().ID(), "98.25", "EUR")
	w.wait(20 * day)
	for range 2 {
		equal(t, "the figures", w.close("2026-12").lines(), "EUR captured 100.00, EUR net 100.00, EUR paid_out 98.25, EUR payout_fees 1.75, EUR orders_collected 100.00")
		w.wait(60 * day)
	}
	w.settings = ""
	w.closeRefused(exitIncomplete, "`payouts` is no longer configured", "2026-12")
}

// statement has a failed payment on each of the days, counted from 1 November.
func (w *world) statement(name string, from, to int) {
	rows := "payment_id,order_id,status,amount,currency,created_at\n"
	for n := from; n <= to; n++ {
		rows += fmt.Sprintf("tx%d,,failed,1.00,EUR,%s\n", n, time.Date(2026, 11, n, 12, 0, 0, 0, time.UTC).Format(time.RFC3339))
	}
	w.write(name, rows)
}

func TestAMonthThatStatementsDoNotCoverCannotBeClosed(t *testing.T) {
	w := newWorld(t)
	w.moreProviders = "bank: {type: statement, path: bank-*.csv}"
	w.statement("bank-2.csv", 6, 10)
	w.closeRefused(exitIncomplete, "the data of bank cover only 2026-11-06", "2026-11")
	w.statement("bank-1.csv", 1, 5)
	w.closeRefused(exitIncomplete, "to 2026-11-10", "2026-11")
	w.statement("bank-4.csv", 25, 31)
	w.closeRefused(exitIncomplete, "the data of bank have gaps", "2026-11")
	w.statement("bank-3.csv", 11, 24)
	equal(t, "the close", w.close("2026-11").Ref, "2026-11")
}

func TestTheScheduleDraftsACloseAndTwoPeopleSignItOnThePages(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.sell("october", "2026-10-20 12:00", 10000)
		w.sell("november", "2026-11-20 12:00", 20000)
		w.clock.Store(instant("2026-12-03 06:00").Unix())
		w.close("2026-10", "--by", "controller@shop.example")
		w.order("late", sandbox.Paid, createdAt(instant("2026-10-21 12:00")))

		w.moreProviders = "bank: {type: statement, path: bank-*.csv}"
		w.statement("bank-1.csv", -31, 20)
		settings := w.settings
		w.settings += "\nserve: {listen: \"127.0.0.1:0\"}\nschedules: {monthly: {cron: \"0 7 3 * *\", report: month}}"
		w.write("payrecon.yaml", w.configuration())
		server := w.startReplica("serve")
		server.logs("waiting")
		w.wait(hour)
		server.logs("the close is not prepared.*data of bank")
		w.statement("bank-2.csv", 21, 32)
		w.wait(closeRetry)
		server.logs("the close is prepared")
		equal(w, "the exit code", server.stop(), exitComplete)
		w.settings = settings
		equal(w, "October's adjustments", fmt.Sprint(w.close("show", "2026-10").Adjustments), "[{orders_collected late 100.00}]")

		site, issuer := w.behindSignIn()
		approver, reviewer := w.signIn(site, issuer, "controller@shop.example"), w.signIn(site, issuer, "finance@shop.example", "finance")
		page := approver.get(200, "/closes")
		contains(w, page, "November 2026", "Drafted by payrecon", "200.00", `action="/closes/sign"><input type="hidden" name="close" value="2026-11"`)
		page = approver.post(200, "/closes/sign", "close=2026-10")
		equal(w, "that the preparer is offered to approve", strings.Contains(page, "approve?close=2026-10"), false)
		approver.post(403, "/closes/approve", "close=2026-10")
		contains(w, approver.post(409, "/closes/approve", "close=2026-11"), "is a draft")
		w.wait(hour)
		contains(w, reviewer.post(200, "/closes/sign", "close=2026-11"), "Prepared by finance@shop.example on")
		reviewer.post(403, "/closes/approve", "close=2026-11")
		approver.post(409, "/closes/sign", "close=2026-11")
		contains(w, approver.post(200, "/closes/approve", "close=2026-11"), "Approved by controller@shop.example")
		equal(w, "the approver", w.close("show", "2026-11").ApprovedBy, "controller@shop.example")
		contains(w, reviewer.get(200, "/report/csv?close=2026-11"), "frozen,EUR,stripe,captured,,1,200.00")
		reviewer.get(404, "/report/csv?close=2026-09")
		run := w.report().stored().RunID
		contains(w, reviewer.get(200, "/runs"), "/report/xlsx?run="+run)
		contains(w, reviewer.get(200, "/report/json?run="+run), run)
	})
}

// captured is what each month's close says that the providers collected.
func (w *world) captured(months ...string) string {
	w.Helper()
	var got []string
	for _, month := range months {
		for _, f := range w.close(month).Figures {
			if f.Line == "captured" {
				got = append(got, month+" "+f.Provider+" "+f.Adjusted)
			}
		}
	}
	return strings.Join(got, ", ")
}

func TestACaptureCountsInItsOwnMonth(t *testing.T) {
	t.Parallel()
	held, taken := instant("2026-10-30 12:00"), instant("2026-11-02 12:00")
	t.Run("stripe", func(t *testing.T) {
		// The capture's event is gone, and no order leads from November to the hold.
		w := newWorld(t)
		w.order("held", sandbox.Paid, createdAt(held))
		w.start("held", held, 10000).Authorize(held).Capture(taken, 10000)
		w.sell("plain", "2026-10-31 23:59", 2000)
		w.order("slow", sandbox.Paid, createdAt(held), total("5", "EUR"))
		w.start("slow", held, 500).Succeed(taken)
		for range 2 {
			equal(t, "captured", w.captured("2026-10", "2026-11"), "2026-10 stripe 20.00, 2026-11 stripe 105.00")
		}
		w.refuse("/v1/balance_transactions", http.StatusForbidden)
		w.closeRefused(exitIncomplete, "must also read Balance transactions", "2026-10")
	})
	t.Run("stripe without holds or the permission", func(t *testing.T) {
		w := newWorld(t)
		w.order("slow", sandbox.Paid, createdAt(held))
		w.start("slow", held, 10000).Succeed(taken)
		w.refuse("/v1/balance_transactions", http.StatusForbidden)
		equal(t, "captured", w.captured("2026-10", "2026-11"), "2026-11 stripe 100.00")
	})
	t.Run("braintree", func(t *testing.T) {
		w := newBraintreeWorld(t)
		w.sell("whole", held, "100.00", "AUTHORIZED").Become(taken, "SUBMITTED_FOR_SETTLEMENT")
		w.sell("settled later", held, "7.00", "AUTHORIZED", "SUBMITTED_FOR_SETTLEMENT").Become(taken, "SETTLED")
		parts := w.sell("parts", held, "50.00", "AUTHORIZED")
		parts.CapturePart(held.Add(hour), "20.00")
		parts.CapturePart(taken, "30.00")
		equal(t, "captured", w.captured("2026-10", "2026-11"), "2026-10 braintree 27.00, 2026-11 braintree 130.00")
	})
	t.Run("adyen", func(t *testing.T) {
		w := newWorld(t)
		fake, _ := w.withAdyen("")
		fake.Pay("first", instant("2026-09-29 12:00"), "1.00", "EUR")
		fake.Receive("held", held, "100.00", "EUR").Authorise(held).Capture(taken).Settle(instant("2026-12-01 12:00"))
		equal(t, "captured", w.captured("2026-10", "2026-11"), "2026-11 adyen 100.00")
	})
	t.Run("przelewy24", func(t *testing.T) {
		w := withPrzelewy24(t, fakeprzelewy24.Options{}, "history: true")
		w.account.Register(held, "transfer", 10000, "PLN").Pay(taken).Verify(taken)
		equal(t, "captured", w.captured("2026-10", "2026-11"), "2026-11 p24 100.00")
	})
}

func TestADraftTakesTwoPeople(t *testing.T) {
	w := newWorld(t)
	w.sell("1", "2026-11-20 12:00", 20000)
	contains(t, w.command("close", "last", "--draft").stdout, "Drafted by payrecon")
	// Whoever expects to prepare the month so must learn that nothing was signed.
	contains(t, w.command("close", "last", "--by", "controller@shop.example").stdout, "Next: a person checks these figures and signs them: payrecon close sign 2026-11")
	w.closeRefused(exitIncomplete, "close sign 2026-11", "approve", "2026-11", "--by", "controller@shop.example")
	w.close("2026-11", "--draft", "--again")
	w.closeRefused(exitIncomplete, "sign 2026-11.2", "sign", "2026-11", "--by", "controller@shop.example")
	w.wait(day)
	contains(t, w.command("close", "sign", "2026-11.2", "--by", "controller@shop.example").stdout, "Prepared by controller@shop.example on 2026-12-16", "200.00", "payrecon close approve 2026-11.2")
	w.closeRefused(exitIncomplete, "another person must approve", "approve", "2026-11.2", "--by", "controller@shop.example")
	equal(t, "the approver", w.close("approve", "2026-11.2", "--by", "cfo@shop.example").ApprovedBy, "cfo@shop.example")
}

func TestAMonthWhosePayoutsAreNotAllKnownCannotBeClosed(t *testing.T) {
	t.Parallel()
	t.Run("the provider lags", func(t *testing.T) {
		w := newBraintreeWorld(t)
		w.check(w.shop.CreateLedgers(t.Context()))
		w.settings += "\npayouts: {query: \"" + sandbox.BooksQuery + "\"}"
		w.set("gross_payouts: true")
		w.sell("1", instant("2026-11-29 12:00"), "100.00", "SETTLED").Disburse(fakebraintree.Disbursement{Date: "2026-11-30", Amount: "100.00", Currency: "EUR"})
		w.clock.Store(instant("2026-12-01 06:00").Unix())
		w.closeRefused(exitIncomplete, "the payouts of braintree cover only 2026-11-01", "2026-11")
		w.wait(3 * day)
		contains(t, w.close("2026-11").lines(), "EUR paid_out 100.00")
	})
	t.Run("a batch is missing", func(t *testing.T) {
		w := newWorld(t)
		fake, _ := w.withAdyen("first_batch: 1, allow_gaps: true")
		w.withAdyenBooks()
		for _, at := range []string{"2026-09-01", "2026-09-10", "2026-09-20", "2026-10-10", "2026-11-01", "2026-11-10", "2026-11-20", "2026-12-02"} {
			fake.Pay(at, instant(at+" 12:00"), "100.00", "EUR").Settle(instant(at + " 12:00"))
			fake.CloseBatch(instant(at+" 12:00"), "EUR")
		}
		fake.Withhold(fakeadyen.BatchReport(2), true)
		fake.Withhold(fakeadyen.BatchReport(6), true)
		w.closeRefused(exitIncomplete, "no Settlement details report for batch 6", "2026-11")
		contains(t, w.close("2026-10").lines(), "EUR paid_out 99.75")
	})
	t.Run("the books lack days", func(t *testing.T) {
		w := newWorld(t)
		w.settings = "payouts: {statement: {path: books-*.csv}}"
		const header = "payout_id,amount,currency,paid_at\n"
		w.write("books-1.csv", header+"a,1.00,EUR,2026-10-31\nb,1.00,EUR,2026-11-10\n")
		w.closeRefused(exitIncomplete, "the payouts of the books cover only 2026-11-01", "2026-11")
		w.write("books-3.csv", header+"c,1.00,EUR,2026-11-25\nd,1.00,EUR,2026-12-01\n")
		w.closeRefused(exitIncomplete, "the payouts of the books have gaps", "2026-11")
		w.write("books-2.csv", header+"e,1.00,EUR,2026-11-11\nf,1.00,EUR,2026-11-24\n")
		contains(t, reporttest.Sheets(t, w.file("close.xlsx", exitComplete, "close", "2026-11"))["Evidence"], "stripe|Payouts listed", "the books|Payouts listed")
	})
}

func TestACloseLeavesOutWhatIsNotTheShops(t *testing.T) {
	w := newClub(t)
	w.stripeSettings += "\n    only: {metadata.site: a}"
	at := instant("2026-11-20 12:00")
	w.order("ours", sandbox.Paid, createdAt(at))
	w.start("ours", at, 10000, fakestripe.Metadata("site", "a")).Succeed(at)
	w.start("theirs", at, 5000, fakestripe.Metadata("site", "b")).Succeed(at).Refund(at, 100)
	w.order("cash", sandbox.Paid, createdAt(at), func(o *sandbox.Order) { o.Provider = "cash" })
	w.join(day, 3, 3, fakestripe.Metadata("site", "a"))
	w.join(day, 3, -1, fakestripe.Metadata("site", "b"))
	equal(t, "the figures", w.close("2026-11").lines(), "EUR captured 110.00, EUR net 110.00, EUR orders_collected 100.00")
}

func TestAPayoutCountsOnItsOwnDayWestOfGreenwich(t *testing.T) {
	w := newBraintreeWorld(t)
	w.check(w.shop.CreateLedgers(t.Context()))
	w.settings += "\ntimezone: America/Los_Angeles\npayouts: {query: \"" + sandbox.BooksQuery + "\"}"
	w.set("gross_payouts: true")
	for date, cents := range map[string]int64{"2026-11-01": 100, "2026-12-01": 20000} {
		arrival := instant(date + " 00:00")
		w.stripe.ManualPayout(arrival.Add(-day), cents, "eur").Arrive(arrival)
		amount := fmt.Sprint(cents / 50)
		w.sell(date, arrival.Add(-3*day), amount, "SETTLED").Disburse(fakebraintree.Disbursement{Date: date, Amount: amount, Currency: "EUR"})
	}
	contains(t, w.close("2026-11").lines(), "EUR paid_out 2.00, EUR paid_out 1.00")
}

func TestTheScheduleLooksForAdjustmentsEvenIfAPersonWasFirst(t *testing.T) {
	w := newWorld(t)
	w.clock.Store(instant("2026-12-03 06:00").Unix())
	w.close("2026-10")
	w.close("2026-11")
	w.order("late", sandbox.Paid, createdAt(instant("2026-10-21 12:00")))
	w.settings += "\nserve: {listen: \"127.0.0.1:0\"}\nschedules: {monthly: {cron: \"0 7 3 * *\", report: month}}"
	w.write("payrecon.yaml", w.configuration())
	server := w.startReplica("serve")
	server.logs("waiting")
	w.wait(hour)
	server.logs("checked for adjustments")
	equal(t, "the exit code", server.stop(), exitComplete)
	equal(t, "October's adjustments", len(w.close("show", "2026-10").Adjustments), 1)

	w.order("later", sandbox.Paid, createdAt(instant("2026-10-22 12:00")))
	w.wait(30 * day)
	w.close("last", "--draft")
	equal(t, "October's adjustments after cron's draft", len(w.close("show", "2026-10").Adjustments), 2)
}
