package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"payrecon/internal/dev/simulator/judge"
	"payrecon/internal/journal/journaltest"
	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

// balanceLists are the two lists of a close's JSON.
type balanceLists struct {
	Balances json.RawMessage
	Adjusted json.RawMessage `json:"adjusted_balances"`
}

func (w *world) balances(args ...string) balanceLists {
	w.Helper()
	var document struct{ Close balanceLists }
	w.check(json.Unmarshal([]byte(w.json(exitComplete, append([]string{"close"}, args...)...).stdout), &document))
	return document.Close
}

// rolled has a line for each balance.
func rolled(list json.RawMessage) string {
	var balances []struct{ Provider, Currency, Opening, Fees, Closing, Proof string }
	_ = json.Unmarshal(list, &balances) // a fault shows in the result
	var lines []string
	for _, b := range balances {
		lines = append(lines, fmt.Sprintf("%s %s %s to %s, fees %s: %s", b.Provider, b.Currency, cmp.Or(b.Opening, "unknown"), cmp.Or(b.Closing, "unknown"), b.Fees, b.Proof))
	}
	return strings.Join(lines, "\n")
}

func (w *world) journal(args ...string) string {
	w.Helper()
	o := w.command(append([]string{"journal"}, args...)...)
	if o.code != exitComplete {
		w.Fatalf("journal %v: %s", args, o.stderr)
	}
	return o.stdout
}

// tradingDay has Stripe take one payment, and a provider of files another. It returns the files' rows.
func (w *world) tradingDay(random *rand.Rand, at time.Time, happened *judge.Treasury) (rows string) {
	stripe := func(when time.Time, term string, in, fee int64) {
		*happened = append(*happened, judge.Booking{At: when, Provider: "stripe", Currency: "EUR", Term: term, In: in, Fee: fee})
	}
	order, cents := at.Format("0102"), 1000+100*random.Int64N(90)
	currency, percent := "EUR", int64(100)
	if random.IntN(4) == 0 {
		currency, percent = "USD", 90
	}
	if random.IntN(8) > 0 {
		w.order(order, sandbox.Paid, createdAt(at), total(judge.Cents(cents), currency))
	}
	p := w.stripe.Create(at, cents, strings.ToLower(currency), fakestripe.Order(order), fakestripe.LostWebhooks()).SettleIn("eur", percent).Succeed(at)
	settled := cents * percent / 100
	stripe(at, "captured", settled, settled*15/1000+25)
	later := at.Add(time.Duration(1+random.IntN(20)) * day)
	switch random.IntN(5) {
	case 0:
		p.Refund(later, 500)
		stripe(later, "refunds", -5*percent, 0)
	case 1:
		p.Dispute(later, cents, later.Add(30*day))
		stripe(later, "disputes", -settled, 1500)
		if random.IntN(2) == 0 {
			p.WinDispute(later.Add(10 * day))
			stripe(later.Add(10*day), "disputes", settled, 0)
		}
	case 2:
		w.stripe.ManualPayout(later, 3000, "eur").Arrive(later.Add(2 * day))
		stripe(later, "payouts", -3000, 0)
	case 3:
		w.stripe.Book(at, "fee", -200, "eur")
		stripe(at, "", 0, 200)
		w.stripe.Book(at, "risk_reserved_funds", -70, "eur")
		stripe(at, "adjustments", -70, 0)
	}

	row := func(kind, term, currency string, in, fee int64) {
		*happened = append(*happened, judge.Booking{At: at, Provider: "files", Currency: currency, Term: term, In: in, Fee: fee})
		rows += fmt.Sprintf("txn_%s%s%s,%s,%s,%s,%s,%s,ch_f%s,f%s\n",
			order, kind, currency, at.Format(time.DateTime), currency, judge.Cents(in), judge.Cents(fee), kind, order, order)
	}
	w.order("f"+order, sandbox.Paid, createdAt(at), total("50", "EUR"), func(o *sandbox.Order) { o.Provider = "files" })
	row("charge", "captured", "EUR", 5000, 120)
	if random.IntN(4) == 0 {
		row("currency_conversion", "conversions", "EUR", -1000, 0)
		row("currency_conversion", "conversions", "GBP", 850, 5)
	}
	return rows
}

func TestBalancesAndJournalsAgreeWithTheJudge(t *testing.T) {
	onBothStores(t, func(w *world) {
		const header = "balance_transaction_id,created_utc,currency,gross,fee,reporting_category,charge_id,payment_metadata[order_id]\n"
		w.moreProviders = "files: {type: statement, path: files-*.csv}"
		w.settings += "\ntimezone: Europe/Warsaw"
		w.clock.Store(instant("2027-01-20 12:00").Unix())
		random, rows := rand.New(rand.NewPCG(17, 1)), header
		var happened judge.Treasury
		for at := instant("2026-09-27 23:30"); at.Before(instant("2026-12-08 00:00")); at = at.Add(2 * day) {
			rows += w.tradingDay(random, at, &happened)
		}
		w.write("files-1.csv", rows)
		warsaw := must(time.LoadLocation("Europe/Warsaw"))
		agree := func(month string, list json.RawMessage) {
			w.Helper()
			from := must(time.ParseInLocation("2006-01", month, warsaw))
			equal(w, "the judge's faults of "+month, strings.Join(happened.JudgeBalances(from, from.AddDate(0, 1, 0), list), "\n"), "")
		}
		for _, month := range []string{"2026-10", "2026-11"} {
			list := w.balances(month).Balances
			agree(month, list)
			contains(w, rolled(list), ": proved", "cannot be proved: the files have neither")
		}
		before := w.journal("2026-10", "--as", "csv")
		contains(w, before, " no order: stripe payment pi_", "assets:suspense", "equity:conversions", ",C-")

		// A refund of October turns up in a later export, and changes November's opening too.
		w.write("files-2.csv", header+"txn_late,2026-10-20 10:00:00,EUR,-12.00,0.30,refund,ch_f1001,f1001\n")
		happened = append(happened, judge.Booking{At: instant("2026-10-20 10:00"), Provider: "files", Currency: "EUR", Term: "refunds", In: -1200, Fee: 30})
		for _, month := range []string{"2026-10", "2026-11", "2026-10"} {
			agree(month, w.balances(month).Adjusted)
		}
		added, kept := strings.CutPrefix(w.journal("2026-10", "--as", "csv"), before)
		equal(w, "that the frozen entries stay", kept, true)
		equal(w, "the adjustment's rows", strings.Count(added, "202610-A1,2026-10-31,"), strings.Count(added, "\n"))
		contains(w, added, "assets:clearing:files,net,EUR,,12.30", "assets:receivable,refund,EUR,12.00,")
		contains(w, w.command("close", "movements", "2026-10").stdout, ",files,payment,txn_1001chargeEUR,f1001,ch_f1001,EUR,50.00,1.20,48.80,", "adjustment,2026-10-20")

		books := w.journal("2026-10", "--as", "hledger") + w.journal("2026-11", "--as", "hledger", "--by", "payment")
		w.check(journaltest.Check(w.T, "hledger", []byte(books)))
		books = w.journal("2026-10", "--as", "beancount", "--by", "payout") + w.journal("2026-11", "--as", "beancount", "--continued")
		w.check(journaltest.Check(w.T, "beancount", []byte(books)))
	})
}

func TestABalanceIsProvedOrSaysWhyNot(t *testing.T) {
	w := newWorld(t)
	w.sell("1", "2026-09-10 12:00", 10000)
	w.sell("2", "2026-10-10 12:00", 20000)
	payout := w.stripe.PayOut(instant("2026-10-12 12:00"), "eur").Reconcile(instant("2026-10-12 12:00"))
	w.sell("3", "2026-10-30 12:00", 10000).Dispute(instant("2026-10-31 12:00"), 10000, instant("2026-12-30 12:00"))
	w.sell("4", "2026-12-10 12:00", 10000)
	equal(t, "October", rolled(w.balances("2026-10").Balances), "stripe EUR 98.25 to -16.75, fees 20.00: proved")
	contains(t, w.command("close", "movements", "2026-10", "--format", "json").stdout, `"order":"2"`, `"gross":"200.00","fee":"3.25","net":"196.75"`, `"payout":"`+payout.ID())
	contains(t, w.json(exitComplete, "close", "show", "2026-10").stdout, `"line": "lost_disputes"`, `"other_times": "100.00"`)

	w.stripe.Misstate(1)
	equal(t, "November", rolled(w.balances("2026-11").Balances),
		"stripe EUR -16.75 to -16.75, fees 0.00: the provider's closing balance is EUR -16.74, which differs by EUR 0.01")
	w.refuse("/v1/balance_transactions", http.StatusForbidden)
	w.closeRefused(exitIncomplete, "no longer shows its fees", "2026-10")
	contains(t, rolled(w.balances("2026-11", "--again").Balances), "cannot be proved: the key may not read Balance transactions")
}

func TestOverchargesAreOneCaseAMonth(t *testing.T) {
	w := newWorld(t)
	settings := w.settings + "\nexpected_fees:\n  - {provider: stripe, method: card, currency: EUR, percent: %s, fixed: 0.25, tolerance: 0.05}"
	w.settings = fmt.Sprintf(settings, "1.4")
	small, large, larger := w.sell("1", "2026-11-10 12:00", 5000), w.sell("2", "2026-11-11 12:00", 10000), w.sell("3", "2026-11-12 12:00", 30000)
	for range 2 {
		report := w.json(exitComplete, "run", "--month", "2026-11").stdout
		contains(t, report, `"fee_overcharge"`, "stripe charged EUR 0.40 more than expected", large.ID(), larger.ID()+" cost EUR 4.75 instead of 4.45")
		equal(t, "that a fee within the tolerance is listed", strings.Contains(report, small.ID()), false)
	}
	w.run()
	equal(t, "the open cases", strings.Count(w.command("cases", "list").stdout, "C-"), 1)
	w.settings = fmt.Sprintf(settings, "1.5")
	w.close("2026-11")
	equal(t, "the open cases", strings.Count(w.command("cases", "list").stdout, "C-"), 0)
}

func TestAPayoutListsWhatItCarried(t *testing.T) {
	w := newOffice(t)
	w.sell("1")
	payout := w.payOut()
	w.book(payout.ID(), "98.25", "EUR")
	w.run()
	contains(t, w.command("order", payout.ID()).stdout, "It carried", "gross 100.00", "fee 1.75")
}

func TestAJournalIsWrittenWholeOrNotAtAll(t *testing.T) {
	w := newWorld(t)
	at := instant("2026-11-20 12:00")
	w.sell("1", "2026-11-10 12:00", 10000)
	w.order("yen", sandbox.Paid, createdAt(at), total("5000", "JPY"))
	w.stripe.Create(at, 5000, "jpy", fakestripe.Order("yen"), fakestripe.LostWebhooks()).Succeed(at)
	w.close("2026-11")
	path := filepath.Join(t.TempDir(), "books.csv")
	refused := w.command("journal", "2026-11", "--as", "datev", "--out", path)
	contains(t, refused.stderr, "give the numbers of assets:clearing:stripe, assets:receivable, expenses:fees:stripe")
	equal(t, "the files", len(must(os.ReadDir(filepath.Dir(path)))), 0)
	contains(t, w.command("journal", "2026-11", "--as", "xero").stderr, "takes 2 files")
	contains(t, w.command("journal", "2026-11", "--as", "xero", "--out", path).stderr, "they are in EUR, JPY", "books-2.csv")
	contains(t, string(must(os.ReadFile(partName(path, 2)))), "20 Nov 2026,payments,assets:receivable,Tax Exempt,-5000.00")

	w.settings += "\njournal: {accounts: {\"assets:clearing:stripe\": 1201, \"assets:receivable\": 10000, \"expenses:fees:PROVIDER\": 4970}}"
	site, issuer := w.behindSignIn()
	viewer := w.signIn(site, issuer, "auditor@shop.example")
	contains(t, viewer.get(200, "/closes"), "proved", "98.25", `action="/closes/journal"`)
	contains(t, viewer.get(200, "/closes/journal?close=2026-11.1&as=datev&by=day"), "have no rate", "/closes/journal/file?close=2026-11.1")
	contains(t, viewer.get(200, "/closes/journal/file?close=2026-11.1&as=datev"), `100,00;"S";"EUR";;;;1201;10000;;1011;"202611-D1"`)
	contains(t, viewer.get(200, "/closes/journal/file?close=2026-11.1&as=xero"), "payrecon-2026-11-xero-2.csv")
	contains(t, viewer.get(200, "/closes/movements/csv?close=2026-11.1"), "EUR,100.00,1.75,98.25")

	w.settings = "journal: {accounts: {\"assets:clearing:strype\": 1201}}"
	contains(t, w.command("journal", "2026-11", "--as", "csv").stderr, "is not an account that payrecon books to")
}
