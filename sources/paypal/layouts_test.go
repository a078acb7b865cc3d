package paypal

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/statement"
)

func readExport(t *testing.T, path string) (payments []reconcile.Payment) {
	t.Helper()
	provider, err := (&statement.Settings{Path: path, Layout: "paypal"}).Open(sources.Env{Dir: ".", Progress: func(int) {}})
	if err != nil {
		t.Fatal(err)
	}
	listing, err := provider.List(t.Context(), reconcile.ListRequest{Resume: true})
	if err != nil {
		t.Fatal(err)
	}
	for _, batch := range listing.Payments {
		for p := range batch.All {
			payments = append(payments, *p)
			if p.Invalid != "" {
				t.Errorf("%s: %s", p.ID, p.Invalid)
			}
		}
	}
	return payments
}

func TestExportsOfOneAccountAgree(t *testing.T) {
	all := []string{
		"1AA00000000000001 1001 partially_refunded EUR 1250 net 1000 2026-11-13 12:00:00",
		"2E100000000000002 1002 disputed EUR 40 net 0 2026-11-13 13:00:00",
		"3AA00000000000003 1003 pending EUR 15 net 0 2026-11-13 14:00:00",
	}
	for file, want := range map[string][]string{"activity.csv": all, "activity_de.csv": all, "trr.csv": all, "statement_fr.csv": all[:2], "*.csv": all} {
		var got []string
		for _, p := range readExport(t, filepath.Join("testdata", file)) {
			got = append(got, fmt.Sprintf("%s %s %s %s %s net %s %s", p.ID, p.OrderRef, p.Status, p.Currency, p.Amount, p.Net(), p.CreatedAt.UTC().Format(time.DateTime)))
		}
		slices.Sort(got)
		if !slices.Equal(got, want) {
			t.Errorf("%s reads as %q, want %q", file, got, want)
		}
	}
}

func TestRarerEventCodesInAnExport(t *testing.T) {
	path, rows := filepath.Join(t.TempDir(), "activity.csv"), "Date,Type,Status,Currency,Gross,Transaction ID,Reference Txn ID\n"
	for i, row := range []string{"T1201,S,EUR,-40", "T1202,S,EUR,40", "T1208,S,EUR,-40", "T1207,S,EUR,-5", "T9900,S,EUR,100"} {
		rows += fmt.Sprintf("11/2%d/2026,%s,ROW%[1]d,SALE\n", i, row)
	}
	if err := os.WriteFile(path, []byte(rows+"11/13/2026,T0006,S,EUR,100,SALE,\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := readExport(t, path); len(got) != 1 || got[0].Net().String() != "55" {
		t.Errorf("got %+v, want one payment that holds 55", got)
	}
}

func TestAReversalTakesNothingFromADeniedPayment(t *testing.T) {
	for _, c := range []struct{ status, reversal string }{{"Denied", "T1116"}, {"Reversed", "Instant Payment Review (IPR) reversal"}} {
		path, rows := filepath.Join(t.TempDir(), "activity.csv"), "Date,Type,Status,Currency,Gross,Transaction ID,Reference Txn ID\n"+
			"11/13/2026,T0006,"+c.status+",EUR,100,SALE,\n11/14/2026,"+c.reversal+",Completed,EUR,-100,BACK,SALE\n"
		if err := os.WriteFile(path, []byte(rows), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := readExport(t, path); len(got) != 1 || !got[0].Net().IsZero() || got[0].Invalid != "" {
			t.Errorf("%s: got %+v, want one payment that holds nothing", c.status, got)
		}
	}
}

func sample(t *testing.T, name string) string {
	t.Helper()
	dir := os.Getenv("PAYRECON_SAMPLES")
	if dir == "" {
		t.Skip("PAYRECON_SAMPLES is not set")
	}
	return filepath.Join(dir, "paypal", name)
}

func TestPublicExports(t *testing.T) {
	for file, want := range map[string]map[string]string{
		"stl.csv":                            {"paid AUD": "2: 57.35", "paid GBP": "1: 8.34", "refunded GBP": "1: 1.34"},
		"stl_chargeback_with_fee.csv":        {"lost USD": "1: 3"},
		"trr_express_with_non_data_rows.csv": {"paid JPY": "1: 150"},
		"activity_en.csv":                    {"paid USD": "26: 70660.8"},
	} {
		counts, sums, got := map[string]int{}, map[string]reconcile.Amount{}, map[string]string{}
		for _, p := range readExport(t, sample(t, file)) {
			for what, amount := range map[string]reconcile.Amount{"paid ": p.Captured, "refunded ": p.Refunded, "lost ": p.Captured.Sub(p.Refunded).Sub(p.Net())} {
				if key := what + string(p.Currency); !amount.IsZero() {
					counts[key], sums[key] = counts[key]+1, sums[key].Add(amount)
					got[key] = fmt.Sprintf("%d: %s", counts[key], sums[key])
				}
			}
		}
		if !maps.Equal(got, want) {
			t.Errorf("%s reads as %v, want %v", file, got, want)
		}
	}
}
