package statement

import "testing"

func TestStripeBalanceReportSkipsWhatConcernsNoPayment(t *testing.T) {
	for _, category := range []string{
		"payment_network_reserve_hold", "payment_network_reserve_release", "stripe_balance_payment_debit", "financing_paydown", "revenue_share", "reward",
	} {
		equal(t, readFile(t, balance("txn_1,2026-03-06 00:00:00,eur,-9.00,"+category+",,,,,"), "layout: stripe_balance"), "")
	}
}
