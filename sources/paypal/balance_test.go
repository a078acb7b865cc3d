package paypal

import (
	"testing"
	"time"

	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/sourcetest"
	"payrecon/sources/statement"
)

func TestPublicExportsGiveTheirFees(t *testing.T) {
	t.Parallel()
	for file, want := range map[string]string{
		"stl.csv":                            "AUD captured 57.35, refunds 0, disputes 0, fees 3, payouts 0\nGBP captured 8.34, refunds 1.34, disputes 0, fees 0.4, payouts 1",
		"stl_chargeback_with_fee.csv":        "USD captured 0, refunds 0, disputes 3, fees 20, payouts 0",
		"trr_express_with_non_data_rows.csv": "JPY captured 150, refunds 0, disputes 0, fees 43, payouts 0",
		// The file's own running balance proves this one.
		"activity_en.csv": "AUD captured 0, refunds 0, disputes 0, fees 0, payouts 0, off by 0\n" +
			"EUR captured 0, refunds 0, disputes 0, fees 0, payouts 59383.68, off by 0\n" +
			"USD captured 70660.8, refunds 0, disputes 0, fees 2925.88, payouts 0, off by 0",
	} {
		files, err := statement.New(sources.Env{}, statement.Path("", sample(t, file)), statement.Options{}, activity, monthly, report)
		if err != nil {
			t.Fatal(err)
		}
		listing, err := files.Balance(t.Context(), reconcile.BalanceRequest{Month: between(time.Unix(0, 0), time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))})
		if got := sourcetest.Terms(listing); err != nil || got != want {
			t.Errorf("%s: %v\n%s\nwant\n%s", file, err, got, want)
		}
	}
}
