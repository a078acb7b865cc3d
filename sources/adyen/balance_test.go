package adyen

import (
	"testing"

	"payrecon/reconcile"
	"payrecon/sources/sourcetest"
)

func TestPublicReportsGiveTheirFees(t *testing.T) {
	t.Parallel()
	for file, want := range map[string]string{
		"payments_accounting_report_nyce.csv":             "USD captured 10.4, refunds 0, disputes 0, fees 0.46, payouts 0",
		"settlement_detail_report_donation_reordered.csv": "USD captured 1, refunds 0, disputes 0, fees 0.24, payouts 0.76",
		"settlement_detail_report_refund.csv":             "USD captured 0, refunds 1, disputes 0, fees 1.8, payouts 4.03",
		"settlement_detail_report_chargeback.csv":         "USD captured 0, refunds 0, disputes 1, fees 3.8, payouts 4.03",
	} {
		listing := must(openFolder(sample(t, file)).Balance(t.Context(), reconcile.BalanceRequest{Month: allTime.Window}))
		same(t, []string{sourcetest.Terms(listing)}, want)
	}
}
