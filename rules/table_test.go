package rules

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"payrecon/internal/duration"
	"payrecon/reconcile"
)

func load(t testing.TB, text string) (*Table, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rules.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path, []string{"stripe", "bank"})
}

func mustLoad(t testing.TB, text string) *Table {
	t.Helper()
	table, err := load(t, text)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func cents(n int64) reconcile.Amount { return reconcile.MinorUnits(n, 2) }

func centShort() reconcile.Mismatch {
	return reconcile.Mismatch{
		Kind: reconcile.AmountMismatch, Provider: "stripe", Currency: "EUR", Method: "card",
		OrderStatus: reconcile.Succeeded, PaymentStatus: reconcile.Succeeded,
		Difference: cents(1), Measured: true, Amount: cents(10000), Age: time.Hour,
	}
}

func TestDefaultTable(t *testing.T) {
	table, err := Load("", nil)
	if err != nil {
		t.Fatal(err)
	}
	want := map[reconcile.Kind]string{
		"invalid_record": "medium [engineering]", "missing_order": "high [support engineering]",
		"currency_mismatch": "critical [finance]", "dispute": "high [finance]", "duplicate_charge": "critical [support]",
		"paid_after_cancel": "high [support]", "refund_not_sent": "high [support]", "refund_not_recorded": "medium [finance]",
		"not_captured": "high [finance]", "stuck_pending": "low [support]", "paid_without_payment": "critical [finance]",
		"amount_mismatch": "critical [finance]", "missed_completion": "high [engineering]", "reference_mismatch": "low [engineering]",
		"renewal_not_applied": "high [support]", "access_not_paid": "high [support]", "payout_not_recorded": "high [finance]", "payout_mismatch": "high [finance]",
		"payout_not_received": "critical [finance]", "not_checked": "medium [finance]", "fee_overcharge": "medium [finance]",
		"balance_mismatch": "high [finance]",
	}
	for _, kind := range reconcile.Kinds {
		for _, age := range []time.Duration{-time.Second, 7*duration.Day - 1, 7 * duration.Day} {
			action := reconcile.Review
			if kind == reconcile.MissedCompletion && age < 7*duration.Day {
				action = reconcile.AutoFix
			}
			d := table.Classify(reconcile.Mismatch{Kind: kind, Age: age})
			if d.Action != action || fmt.Sprint(d.Severity, " ", d.Teams) != want[kind] || d.Rule == unknownKind.Rule {
				t.Errorf("%s at %s: %+v", kind, age, d)
			}
		}
	}
	if d := table.Classify(reconcile.Mismatch{Kind: "novel"}); d.Action != reconcile.Review {
		t.Errorf("unknown kind: %+v", d)
	}
}

func TestConditions(t *testing.T) {
	type m = reconcile.Mismatch
	same := func(*m) {}
	for _, c := range []struct {
		conditions string
		change     func(*m)
		reason     string // blank if the row fires
	}{
		{"kind: amount_mismatch, max_difference: 0.01", same, ""},
		{`max_difference: "0.01"`, same, ""},
		{"max_difference: 0.009999999999999999", same, "difference is 0.01; the rule needs at most 0.009999999999999999"},
		{"max_difference: 0.01", func(m *m) { m.Measured = false }, "difference is not measured; the rule needs at most 0.01"},
		{"max_difference: 0.01", func(m *m) { m.Currency = "BTC" }, "currency is BTC; the rule needs a national one (not a coin)"},
		{"max_difference: 0.01", func(m *m) { m.Currency = "" }, "currency is unknown; the rule needs a national one (not a coin)"},
		{"max_difference: 0.01, currency: btc", func(m *m) { m.Currency = "BTC" }, ""},
		{"max_difference: 0.01", func(m *m) { m.Kind = "currency_mismatch" },
			"kind is currency_mismatch; the rule needs any but invalid_record, currency_mismatch or reference_mismatch"},
		{"provider: stripe", func(m *m) { m.Kind = "invalid_record" }, "kind is invalid_record; the rule needs any but invalid_record or currency_mismatch"},
		{"kind: invalid_record", func(m *m) { m.Kind = "invalid_record" }, ""},
		{"max_amount: 100", same, ""},
		{"max_amount: 99.99", same, "amount is 100.00; the rule needs at most 99.99"},
		{"provider: bank", same, "provider is stripe; the rule needs bank"},
		{"currency: [usd, PLN]", same, "currency is EUR; the rule needs USD or PLN"},
		{"method: [blik, Card]", same, ""},
		{"method: blik", same, "method is card; the rule needs blik"},
		{"order_status: pending", same, "order status is succeeded; the rule needs pending"},
		{"payment_status: refunded", same, "payment status is succeeded; the rule needs refunded"},
		{"min_age: 1h, max_age: 1d", same, ""},
		{"min_age: 2d", same, "age is 1h; the rule needs at least 2d"},
		{"max_age: 1h", same, "age is 1h; the rule needs under 1h"},
	} {
		mismatch := centShort()
		c.change(&mismatch)
		e := mustLoad(t, "- {name: mine, action: ignore, "+c.conditions+"}").Explain(mismatch)
		reason := ""
		if len(e.Skipped) > 0 {
			reason = e.Skipped[0].Reason
		}
		if reason != c.reason || (e.Decision.Action == reconcile.Ignore) != (c.reason == "") || e.Fired.Name != e.Decision.Rule {
			t.Errorf("%s: reason %q, decision %+v, fired %s", c.conditions, reason, e.Decision, e.Fired.Name)
		}
	}
}

func TestOwnRowsComeFirstAndInheritByKind(t *testing.T) {
	table := mustLoad(t, "rules:\n  - {name: bank, provider: bank, action: review, teams: Treasury}\n  - {name: rest, action: review, severity: low}")
	for m, want := range map[reconcile.Mismatch]string{
		{Kind: reconcile.AmountMismatch, Provider: "bank"}: "{bank review critical [treasury]}",
		{Kind: reconcile.StuckPending, Provider: "bank"}:   "{bank review low [treasury]}",
		{Kind: reconcile.MissedCompletion}:                 "{rest review low [engineering]}",
	} {
		if got := fmt.Sprint(table.Classify(m)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	rows := table.Rows()
	want := Row{"bank", "rules.yaml:2", []string{"kind is any", "provider is bank"}, reconcile.Review, "", []string{"treasury"}}
	if !reflect.DeepEqual(rows[0], want) || rows[2].Origin != DefaultOrigin {
		t.Errorf("rows: %+v", rows[:3])
	}
}

func BenchmarkClassify(b *testing.B) {
	table, m := mustLoad(b, "- {name: cent, kind: amount_mismatch, max_difference: 0.01, action: ignore}"), centShort()
	b.ReportAllocs()
	for b.Loop() {
		table.Classify(m)
	}
}
