package statement

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"payrecon/reconcile"
)

const (
	charge = "txn_1,2026-03-01 10:00:00,eur,91.00,charge,100.00,usd,ch_1,pi_1,1001"
	refund = "txn_2,2026-03-05 10:00:00,eur,-27.30,refund,-30.00,usd,ch_1,pi_1,"
)

func balance(rows ...string) string {
	return "balance_transaction_id,created_utc,currency,gross,reporting_category,customer_facing_amount,customer_facing_currency," +
		"charge_id,payment_intent_id,payment_metadata[order_id]\n" + strings.Join(rows, "\n") + "\n"
}

func TestStripeBalanceReport(t *testing.T) {
	const life = "ch_1=pi_1 1001 %s USD %s 2026-03-01T10:00:00 changed 2026-03-%sT10:00:00%s"
	row := func(day, category, amount string) string {
		return fmt.Sprintf("txn_%s,2026-03-%[1]s 10:00:00,eur,1.00,%s,%s,usd,ch_1,pi_1,", day, category, amount)
	}
	for _, c := range []struct {
		rows []string
		want string
	}{
		{[]string{refund, charge, "txn_8,2026-03-06 00:00:00,eur,-9.00,payout,,,,,"},
			fmt.Sprintf(life, "partially_refunded", "100/100/30", "05", ", refund succeeded 30 03-05")},
		{[]string{charge, refund, row("07", "refund_failure", "30.00")}, fmt.Sprintf(life, "succeeded", "100/100/0", "07", ", refund failed 30 03-05")},
		{[]string{charge, row("07", "dispute", "-100.00")}, fmt.Sprintf(life, "disputed", "100/100/0", "07", ", dispute lost 100 03-07")},
		{[]string{charge, row("07", "dispute", "-100.00"), row("09", "dispute_reversal", "100.00")},
			fmt.Sprintf(life, "succeeded", "100/100/0", "09", ", dispute won 100 03-07")},
		{[]string{charge, row("07", "charge_failure", "-100.00")}, fmt.Sprintf(life, "failed", "100/0/0", "07", "")},
		{[]string{charge, row("07", "partial_capture_reversal", "-40.00")}, fmt.Sprintf(life, "succeeded", "100/60/0", "07", "")},
		{[]string{refund}, "ch_1=pi_1  refunded USD 0/0/30 2026-03-05T10:00:00, refund succeeded 30 03-05, fragment"},
		{[]string{replace(charge, "100.00,usd", ",")}, "ch_1=pi_1 1001 succeeded EUR 91/91/0 2026-03-01T10:00:00"},
		{[]string{charge, replace(refund, "usd", "gbp")}, `ch_1 invalid: currency "GBP": a refund of a payment in USD`},
		{[]string{charge, replace(charge, "100.00", "99.00")}, `ch_1 invalid: capture "txn_1": listed with the amounts 100 and 99`},
		{[]string{charge, row("07", "refund_failure", "30.00")}, "ch_1 invalid: refund_reversal of 30: no file holds what it reverses"},
	} {
		equal(t, readFile(t, balance(c.rows...), "layout: stripe_balance"), c.want)
	}
	equal(t, readFile(t, balance(row("07", "gift", "1.00")), "layout: stripe_balance\ntypes: {gift: skip}"), "")
}

func TestANewFileBringsThePaymentsWholeLife(t *testing.T) {
	files := filesOf("a.csv", balance(charge, replace(charge, "_1", "_9", "1001", "1009")))
	p := open(t, files, "layout: stripe_balance")
	cursor := resume(t, p, nil).Cursor
	save(files, "b.csv", balance(refund))
	listing := resume(t, p, cursor)
	equal(t, lines(listing.Payments),
		"ch_1=pi_1 1001 partially_refunded USD 100/100/30 2026-03-01T10:00:00 changed 2026-03-05T10:00:00, refund succeeded 30 03-05")
	opens := countOpens(p)
	equal(t, ask(t, resume(t, p, listing.Cursor).Lookup, reconcile.Keys{PaymentIDs: []string{"pi_9"}}), "ch_9")
	listing = resume(t, p, cursor)
	*opens = 0
	if ask(t, listing.Lookup, reconcile.Keys{OrderRefs: []string{"1009"}}) != "ch_9" || *opens != 0 {
		t.Errorf("the look-up missed the payment, or opened files %d times", *opens)
	}
}

// twoColumnLedger has no movement ids.
var twoColumnLedger = &Layout{
	Columns:  map[Field][]string{PaymentID: {"Id"}, Type: {"Type", "Typ"}, Amount: {"In"}, Debit: {"Out"}, CreatedAt: {"Day"}},
	Required: []Field{PaymentID, Type, Amount, Debit, CreatedAt},
	Types:    map[string]Rule{"t": {Effect: Capture, IfDebit: Refund}},
}

func TestOverlappingExportsCountEachMovementOnce(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		rows, refunded := make([]string, 6), 0
		for day := range rows {
			for _, amount := range rapid.SliceOfN(rapid.IntRange(1, 2), 0, 3).Draw(r, "refunds") {
				rows[day] += fmt.Sprintf("p,t,,%d,03/%02d/2026\n", amount, 10+day)
				refunded += amount
			}
		}
		rows[0] += "p,t,100,,03/10/2026\n"
		export := func(from, to int) string {
			return "Id,Typ,In,Out,Day\n" + strings.Join(rows[from:to], "") + "q,t,1,,03/25/2026\n"
		}
		cut, overlap := rapid.IntRange(0, 6).Draw(r, "cut"), rapid.IntRange(0, 6).Draw(r, "overlap")
		exports := rapid.Permutation([]string{export(0, cut), export(min(cut, overlap), 6), export(0, overlap)}).Draw(r, "order")
		got := reading(t, open(t, filesOf("a", exports[0], "b", exports[1], "c", exports[2]), "currency: PLN", twoColumnLedger))
		if !strings.Contains(got, fmt.Sprintf("PLN 100/100/%d 2026-03-10", refunded)) || !strings.Contains(got, "PLN 1/1/0") {
			r.Fatalf("refunded %d, but got %s", refunded, got)
		}
	})
}

var markedLedger = &Layout{
	Columns: map[Field][]string{
		PaymentID: {"Id"}, ParentID: {"Parent"}, Type: {"Code"}, Status: {"State"}, Direction: {"Side"},
		Amount: {"Gross"}, Currency: {"Currency"}, CreatedAt: {"When"},
	},
	Required: []Field{PaymentID, Type, Amount},
	Statuses: map[string]reconcile.Status{"S": reconcile.Succeeded, "P": reconcile.Pending},
	Types: map[string]Rule{
		"T0*": {Effect: Skip}, "T00*": {Effect: Capture, IfDebit: Skip}, "T1107": {Effect: Refund, OfParent: true},
		"T1110": {Effect: Hold, OfParent: true}, "T1111": {Effect: Release, OfParent: true}, "T1201": {Effect: Chargeback, OfParent: true},
	},
	DebitWords: []string{"DR"}, CreditWords: []string{"CR"},
	Marks:  &Marks{Header: "CH", Data: "SB", Period: "SH", Skip: []string{"SF"}, Opening: "FH", Closing: "FF"},
	Format: Format{AmountUnit: Hundredths},
}

const settlement = `FH,01
SH,2026/01/06 00:00:00 -0800,2026/01/06 23:59:59 -0800
CH,Id,Parent,Code,State,Side,Gross,Currency,When
SB,A,ORDER,T0006,S,CR,15000,JPY,2026/01/06 01:00:00 -0800
SB,R,A,T1107,P,DR,5000,JPY,2026/01/06 02:00:00 -0800
SB,SPENT,,T0006,S,DR,900,USD,2026/01/06 03:00:00 -0800
SB,FEE,K,T0106,S,DR,2000,USD,2026/01/06 03:00:00 -0800
SB,B,,T0006,S,CR,300,USD,2026/01/06 03:00:00 -0800
SB,K,H,T1201,S,DR,300,USD,2026/01/06 06:00:00 -0800
SB,H,B,T1110,S,DR,290,USD,2026/01/06 04:00:00 -0800
SB,L,H,T1111,S,CR,290,USD,2026/01/06 05:00:00 -0800
SF,8
FF,8
`

func TestALayoutWithMarkedRows(t *testing.T) {
	const disputed = "B  disputed USD 3/3/0 2026-01-06T11:00:00 changed 2026-01-06T14:00:00, dispute won 2.9 01-06, dispute lost 3 01-06"
	read := func(namesAndContents ...string) string {
		return reading(t, open(t, filesOf(namesAndContents...), "", twoColumnLedger, markedLedger))
	}
	equal(t, read("a", settlement), "A  succeeded JPY 150/150/0 2026-01-06T09:00:00 changed 2026-01-06T10:00:00, refund pending 50 01-06", disputed)
	for exports := range slices.Chunk([]string{settlement, replace(settlement, ",P,", ",S,"), replace(settlement, ",P,", ",S,"), settlement}, 2) {
		equal(t, read("a", exports[0], "b", exports[1]),
			"A  partially_refunded JPY 150/150/50 2026-01-06T09:00:00 changed 2026-01-06T10:00:00, refund succeeded 50 01-06", disputed)
	}
	equal(t, covered(resume(t, open(t, filesOf("a", settlement), "", markedLedger), nil)), "2026-01-06 08:00 to 2026-01-07 08:00")
	refused(t, read("a", replace(settlement, "FF,8\n", "")), "no FF row closes the file")
	refused(t, read("a", replace(settlement, "SF,8", "XX,8")), `row 12: "XX" is no kind of row`)
}

func TestAmountsFromSeveralColumnsAndAHook(t *testing.T) {
	layout := &Layout{
		Columns: map[Field][]string{
			PaymentID: {"Psp"}, MovementID: {"Mod"}, Type: {"Type"}, Authorized: {"Authorised"}, Captured: {"Captured"},
			CreatedAt: {"Date"}, Zone: {"Zone"}, Extra: {"Account"},
		},
		Required: []Field{PaymentID, Type},
		Types: map[string]Rule{
			"Authorised": {Effect: Authorize, From: Authorized}, "Expired": {Effect: Expire},
			"SentForSettle": {Effect: Capture, From: Captured}, "Settled": {Effect: Capture, From: Captured},
		},
		Zones: map[string]string{"PST": "America/Los_Angeles"},
		Adjust: func(row *Row) {
			if row.Text(Extra) != "ours" {
				row.Effect = Skip
			}
		},
	}
	Register("test_accounting", layout)
	defer delete(registry, "test_accounting")
	equal(t, readFile(t, `Account,Psp,Mod,Type,Authorised,Captured,Date,Zone
ours,A,M,Settled,0.00,-8.00,2026-09-08 05:00:00,PST
ours,A,M,SentForSettle,-8.00,8.00,2026-09-07 04:00:00,PST
ours,A,,Authorised,10.40,,2026-09-07 03:00:00,PST
ours,B,,Authorised,5.00,,2026-09-07 03:00:00,PST
ours,B,,Expired,-5.00,,2026-09-09 03:00:00,PST
theirs,C,,Authorised,5.00,,2026-09-07 03:00:00,PST
`, "layout: test_accounting\ncurrency: USD"),
		"A  succeeded USD 10.4/8/0 2026-09-07T10:00:00 changed 2026-09-08T12:00:00",
		"B  expired USD 5/0/0 2026-09-07T10:00:00 changed 2026-09-09T10:00:00")
}

func BenchmarkMillionMovements(b *testing.B) {
	rows := make([]string, 1e6)
	for i := range rows {
		category, payment := "charge,", i
		if i%10 == 9 {
			category, payment = "refund,-", i/20*10
		}
		rows[i] = fmt.Sprintf("txn_%024d,2026-03-%02d 10:00:00,eur,9.10,%s10.00,usd,ch_%024d,pi_%024[4]d,%[4]d", i, 1+i/40000, category, payment)
	}
	p := open(b, filesOf("a.csv", balance(rows...)), "layout: stripe_balance")
	for b.Loop() {
		resume(b, p, nil)
	}
}
