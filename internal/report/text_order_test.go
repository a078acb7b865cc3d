package report_test

import (
	"strings"
	"testing"
	"time"

	"payrecon/internal/report"
	"payrecon/internal/report/reporttest"
	"payrecon/reconcile"
)

func TestTextPutsCasesBeforePayouts(t *testing.T) {
	t.Parallel()
	r := reporttest.Busy()
	r.Payouts = []reconcile.Payout{{ID: "po_healthy", Provider: "stripe", Currency: "EUR", Amount: reporttest.Cents(100)}}
	var text strings.Builder
	if err := report.Text(&text, r, time.UTC); err != nil {
		t.Fatal(err)
	}
	before, _, found := strings.Cut(text.String(), "po_healthy")
	if !found || !strings.Contains(before, "Open cases") {
		t.Errorf("the payout is missing, or comes before the cases:\n%s", &text)
	}
}
