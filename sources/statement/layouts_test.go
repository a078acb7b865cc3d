package statement

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"payrecon/reconcile"
)

func fixture(name string) string { return string(must(os.ReadFile(filepath.Join("testdata", name)))) }

func payoutLines(listing reconcile.PayoutListing) string {
	var all []string
	for _, p := range listing.Payouts {
		all = append(all, fmt.Sprintf("%s %s %s %s %s of %d", p.ID, p.Status, p.Currency, p.Amount, p.PaidAt.Format("01-02"), len(p.Items)))
	}
	return strings.Join(all, ", ")
}

func TestNamedLayouts(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]struct{ holds, fees, payouts string }{
		"shopify.csv":        {"#0990 fragment: 1 hold -40, #1001: 1 hold 30, #1002: 1 hold 30", "17.5", "701 succeeded USD 60.5 03-17 of 3"},
		"square.csv":         {"1001: 1 hold 50, 1002: 1 hold 5", "0.87", "D1 succeeded GBP 49.13 03-16 of 2"},
		"sumup.csv":          {": 3 hold 26", "0.75", "5501 succeeded EUR 29.25 03-16 of 2"},
		"mollie.csv":         {": 2 hold 130", "2.88", "1234.2603.01 succeeded EUR 135.12 03-15 of 4"},
		"stripe_history.csv": {"1001: 1 hold 25, 1002: 1 hold 0", "17.3", "po_1 succeeded EUR 7.7 03-19 of 5"},
		"stripe_payouts.csv": {"", "0", "po_1 succeeded EUR 7.7 03-19 of 0, po_2 failed EUR 12 03-21 of 0"},

		"stripe_payout_report.csv":         {"", "0", "po_1 succeeded EUR 7.7 03-19 of 0"},
		"stripe_payout_reconciliation.csv": {": 1 hold 40", "1", "po_1 succeeded EUR 35 03-19 of 2"},
	} {
		t.Run(name, func(t *testing.T) {
			// A second export of the same rows changes nothing.
			p := open(t, filesOf("a", fixture(name), "b", fixture(name)), "")
			equal(t, holdings(resume(t, p, nil).Payments), want.holds)
			var fees reconcile.Amount
			for _, l := range must(p.Lines(t.Context(), always)) {
				fees = fees.Add(l.Fee)
				if l.Effect == Cost {
					fees = fees.Sub(l.Gross)
				}
			}
			equal(t, fees.String(), want.fees)
			request := reconcile.PayoutRequest{ListRequest: reconcile.ListRequest{Window: always, Resume: true}}
			equal(t, payoutLines(must(Payer{p}.Payouts(t.Context(), request))), want.payouts)
		})
	}
}

func TestAPayoutIsWholeWhenItsLastRowsArrive(t *testing.T) {
	t.Parallel()
	rows := strings.SplitAfter(fixture("shopify.csv"), "\n")
	files := filesOf("14", rows[0]+rows[1]+rows[2], "other", rows[0]+replace(rows[1], ",701,", ",700,", "#1001", "#1000"))
	p := open(t, files, "")
	resume(t, p, nil)
	request := reconcile.PayoutRequest{ListRequest: reconcile.ListRequest{Window: always, Resume: true}}
	request.Cursor = must(Payer{p}.Payouts(t.Context(), request)).Cursor
	save(files, "15", rows[0]+rows[3])
	read := opened(p)
	equal(t, payoutLines(must(Payer{p}.Payouts(t.Context(), request)))+"; "+read(), "701 succeeded USD 60.5 03-17 of 3; 14 15")
}

func TestAnExportUnderTheWrongLayoutIsNamed(t *testing.T) {
	t.Parallel()
	refused(t, readFile(t, fixture("square.csv"), "layout: shopify"), "it is Square's transactions; set layout: square")
	dollars := replace(fixture("square.csv"), "£", "$")
	refused(t, readFile(t, dollars, ""), "set currency")
	equal(t, holdings(resume(t, open(t, filesOf("a", dollars), "currency: CAD"), nil).Payments), "1001: 1 hold 50, 1002: 1 hold 5")
}

func TestStripesPaymentsShowHowMuchOfAHoldWasCaptured(t *testing.T) {
	t.Parallel()
	const header = "id,Created (UTC),Amount,Amount Refunded,Currency,Converted Amount,Converted Currency,Status\n"
	for row, want := range map[string]string{
		"100.00,0.00,eur,60.00,eur": "60", "100.00,40.00,eur,60.00,eur": "60", "100.00,0.00,eur,60.00,gbp": "100", "100.00,0.00,eur,100.00,eur": "100",
	} {
		listing := resume(t, open(t, filesOf("a", header+"ch_1,2026-03-04 10:00,"+row+",Paid\n"), ""), nil)
		equal(t, holdings(listing.Payments), ": 1 hold "+want)
		refused(t, "error: "+strings.Join(listing.Lacking, "\n"), "may hide disputes")
	}
	refused(t, "error: "+readFile(t, header+"ch_1,2026-03-04 10:00,100.00,0.00,eur,60.00,pounds,Paid\n", ""), `invalid: settled_currency "pounds"`)
}
