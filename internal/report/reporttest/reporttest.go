// Package reporttest holds sample reports and golden files for the tests of whatever renders a report.
package reporttest

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"payrecon/reconcile"
)

// Hostile is an order id that means something to Slack, HTML, SQL and spreadsheets.
const Hostile = `<!channel> =1+1 <script>'; --`

var (
	Zone = time.FixedZone("CET", 3600)
	Now  = time.Date(2026, 3, 14, 1, 0, 0, 0, time.UTC)

	update = flag.Bool("update", false, "rewrite the golden files")
)

// Golden compares got with testdata/name.
func Golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil || string(want) != got {
		t.Errorf("%s differs (%v); if that is meant, run the test with -update. Got:\n%s", path, err, got)
	}
}

func Cents(n int64) reconcile.Amount { return reconcile.MinorUnits(n, 2) }

// Clean is a night on which everything agreed.
func Clean() *reconcile.Report {
	return &reconcile.Report{
		RunID: "r-7f3a", StartedAt: Now, Duration: 4200 * time.Millisecond,
		Window: reconcile.Window{From: Now.AddDate(0, 0, -1), To: Now},
		Counts: reconcile.Counts{Orders: 1240, Payments: 1262, Matched: 1238, InFlight: 2},
		Totals: []reconcile.Total{{Currency: "EUR", ProviderNet: Cents(8421050), OrdersNet: Cents(8421050)}},
	}
}

// Incomplete is a night on which the provider could not be read.
func Incomplete() *reconcile.Report {
	r := Clean()
	r.Problems = []reconcile.Problem{{Source: "stripe", Error: "list payments: page 14: HTTP 500"}}
	r.Counts, r.Totals = reconcile.Counts{Orders: 1240, Unchecked: 1240}, nil
	return r
}

// Finding is an open case about order n, worth EUR 49.90.
func Finding(n int, kind reconcile.Kind, severity reconcile.Severity, team string) *reconcile.Finding {
	payment := fmt.Sprintf("pi_%d", n)
	return &reconcile.Finding{
		Case: fmt.Sprintf("C-%d", n), Kind: kind, Outcome: reconcile.Open, Provider: "stripe",
		Decision: reconcile.Decision{Rule: string(kind), Action: reconcile.Review, Severity: severity, Teams: []string{team}},
		OrderIDs: []string{fmt.Sprint(n)}, PaymentIDs: []string{payment},
		Currency: "EUR", Difference: Cents(4990), AtRisk: Cents(4990),
		Explanation: "stripe collected EUR 49.90, but the order is still pending.", NextStep: "Mark the order paid.",
		Link: "https://dashboard.stripe.com/payments/" + payment, OpenedAt: Now,
	}
}

// Busy is a night with something of everything.
func Busy() *reconcile.Report {
	twice := Finding(1041, reconcile.DuplicateCharge, reconcile.Critical, "support")
	twice.New = true
	twice.Changed = true
	twice.PaymentIDs = []string{"pi_1041", "pi_1041b"}
	twice.Explanation, twice.NextStep = "2 payments hold EUR 99.80 for an order of EUR 49.90.", "Refund one of them."

	yen := Finding(1007, reconcile.CurrencyMismatch, reconcile.Critical, "finance")
	yen.Currency = "JPY"
	yen.Difference = Cents(-500000)
	yen.AtRisk = Cents(500000)
	yen.OrderIDs = []string{"1007", "1008"}
	yen.Elsewhere = reconcile.Sums{{Currency: "EUR", Amount: Cents(3000)}}
	yen.Explanation, yen.NextStep = "The orders are in JPY, but the payment is in EUR.", "Check what the customer agreed to."

	coin := Finding(1010, reconcile.AmountMismatch, reconcile.Critical, "finance")
	coin.Provider = "crypto"
	coin.Link = ""
	coin.Unmeasured = true
	coin.Difference = Cents(0)
	coin.AtRisk = Cents(0)
	coin.Explanation, coin.NextStep = "Part of the price arrived.", "Ask for the rest, or refund."

	fixed := Finding(1042, reconcile.MissedCompletion, reconcile.High, "engineering")
	fixed.New = true
	fixed.Action = reconcile.AutoFix
	fixed.Outcome = reconcile.Fixed
	fixed.NextStep = ""
	withheld := Finding(1043, reconcile.MissedCompletion, reconcile.High, "engineering")
	withheld.New = true
	withheld.Action = reconcile.AutoFix
	withheld.Outcome = reconcile.Withheld
	withheld.OrderIDs = []string{Hostile}

	r := Clean()
	r.Findings = []*reconcile.Finding{yen, coin, twice, fixed, withheld}
	for n := range 3 {
		f := Finding(1050+n, reconcile.InvalidRecord, reconcile.Medium, "engineering")
		f.Invalid = `status "on_hold": not mapped`
		f.Explanation, f.NextStep = f.Invalid, "Add it to orders.statuses."
		r.Findings = append(r.Findings, f)
	}
	r.Cleared = []*reconcile.Finding{Finding(998, reconcile.RefundNotRecorded, reconcile.Medium, "finance")}
	r.Incidents = []string{"stripe: 3 resends changed no order, so 1 more was withheld."}
	r.Notes = []string{"Changes to orders older than 90 days are not looked for."}
	r.Counts = reconcile.Counts{Orders: 1240, Payments: 1262, Matched: 1228, Mismatched: 9, Ignored: 1, InFlight: 2, Excluded: 14}
	r.Totals = []reconcile.Total{
		{Currency: "EUR", ProviderNet: Cents(8453989), OrdersNet: Cents(8421050), Explained: map[reconcile.Cause]reconcile.Amount{
			"duplicate_charge": Cents(4990), "missed_completion": Cents(9980), "invalid_record": Cents(14970),
			"currency_mismatch": Cents(3000), reconcile.CauseIgnored: Cents(-1), reconcile.CauseInFlight: {},
		}},
		{Currency: "JPY", OrdersNet: Cents(500000), Explained: map[reconcile.Cause]reconcile.Amount{"currency_mismatch": Cents(-500000)}},
	}
	return r
}

// Many is a night with n open cases.
func Many(n int) *reconcile.Report {
	r := Clean()
	for i := range n {
		r.Findings = append(r.Findings, Finding(i+1, reconcile.MissedCompletion, reconcile.High, "engineering"))
	}
	return r
}

// Saying is a busy night on which every text that comes from a user is the given one.
func Saying(text string) *reconcile.Report {
	r := Busy()
	r.Problems = []reconcile.Problem{{Source: "stripe", Error: text}}
	r.Notes, r.Incidents = []string{text}, []string{text}
	for _, f := range append(r.Findings, r.Cleared...) {
		f.OrderIDs, f.PaymentIDs = []string{text, text}, []string{text}
		f.Explanation = text
		f.NextStep = text
		f.Link = text
		if f.Invalid != "" {
			f.Invalid = text
		}
	}
	return r
}
