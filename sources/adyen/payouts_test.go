package adyen

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"payrecon/internal/sandbox/fakeadyen"
	"payrecon/reconcile"
)

// proofs gives each payout beside the net of its items, and those as gross/fee.
func proofs(listing reconcile.PayoutListing) (lines []string) {
	for _, p := range listing.Payouts {
		var net reconcile.Amount
		var items string
		for _, item := range p.Items {
			net, items = net.Add(item.Gross).Sub(item.Fee), fmt.Sprintf("%s, %s %s/%s", items, item.Type, item.Gross, item.Fee)
		}
		lines = append(lines, fmt.Sprintf("%s %s %s of %s%s", p.ID, p.Currency, p.Amount, net, items))
	}
	return lines
}

func payoutsIn(t *testing.T, path string) (reconcile.PayoutListing, error) {
	return openFolder(path).Payouts(t.Context(), reconcile.PayoutRequest{ListRequest: allTime})
}

func TestPayoutItems(t *testing.T) {
	listing := must(payoutsIn(t, "testdata/*.csv"))
	same(t, proofs(listing),
		"TX1200000041XT EUR 1107.78 of 1107.78, payment 1250/3.9, payment 46/0.6, refund -30/0, dispute -46/7.5, fee -0.22/0, adjustment -100/0")
	p := listing.Payouts[0]
	same(t, p.AltIDs, "TX1200000041XT batch 41, ShopECOM", "batch 41", "41")
	same(t, []string{p.Items[2].PaymentID, p.PaidAt.String()}, "QFA0000000000001", "2026-10-21 23:00:00 +0000 UTC")
}

func TestPublicBatches(t *testing.T) {
	for name, want := range map[string][]string{
		"payments_accounting_report_nyce.csv":             nil,
		"settlement_detail_report_donation_reordered.csv": {"TX2342222277XT USD 0.76 of 0.76, payment 1/0.24"},
		"settlement_detail_report_refund.csv":             {"TX3488899933XT USD 4.03 of -2.8, refund -1/0, fee -1.8/0"},
		"settlement_detail_report_chargeback.csv":         {"TX3488899933XT USD 4.03 of -4.8, dispute -1/2, fee -1.8/0"},
	} {
		same(t, proofs(must(payoutsIn(t, sample(t, name)))), want...)
	}
}

func TestOddBatches(t *testing.T) {
	edited := func(old, replacement string) (reconcile.PayoutListing, error) {
		dir := t.TempDir()
		for name, content := range map[string][]byte{
			"batch.csv":   bytes.Replace(fixture("settlement_detail_report_batch_41.csv"), []byte(old), []byte(replacement), 1),
			"renamed.csv": fixture("payments_accounting_report_2026_10_20.csv"),
		} {
			if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		return payoutsIn(t, filepath.Join(dir, "*"))
	}
	same(t, []string{must(edited("TX1200000041XT", "Webshop")).Payouts[0].ID}, "batch 41")
	returned := must(edited("1107.78,,", ",1107.78,"))
	same(t, append(proofs(returned), returned.Notes...), "batch 41 return 1 EUR -1107.78 of 0",
		`batch 41 credits back a payout of EUR 1107.78 ("TX1200000041XT batch 41, ShopECOM"); check whether the bank returned it`)
	same(t, must(edited("DepositCorrection,Deposit,EUR,,,EUR,100.00,", "BankInstructionReturned,TX1200000040XT,EUR,,,EUR,,100.00")).Notes,
		`batch 41 credits back a payout of EUR 100.00 ("TX1200000040XT"); check whether the bank returned it`)
	_, err := edited(".11", "n/a")
	says(t, err, `Markup (NC) "n/a"`)
	_, err = edited("2.50,41", "2.50,")
	says(t, err, `Batch Number "": not a number`)
}

func (a *account) payouts() (reconcile.PayoutListing, error) {
	listing, err := a.open().Payouts(a.Context(), reconcile.PayoutRequest{ListRequest: a.resume(a.payoutCursor)})
	if err == nil {
		a.payoutCursor = listing.Cursor
	}
	return listing, err
}

func TestDownloadedBatches(t *testing.T) {
	a := newAccount(t)
	if listing := must(a.payouts()); !listing.Covered.Empty() || len(listing.Notes) != 1 {
		t.Errorf("without first_batch the listing is %+v", listing)
	}
	a.FirstBatch = 1
	payment := a.Pay("1", a.ago(9), "50.00", "EUR").Settle(a.ago(8))
	a.CloseBatch(a.ago(8), "EUR")
	payment.Refund(a.ago(7), "20.00")
	a.CloseBatch(a.ago(6), "EUR") // negative, so it is carried over
	a.Pay("2", a.ago(6), "80.00", "EUR").Settle(a.ago(5))
	a.CloseBatch(a.ago(5), "EUR")

	a.Withhold(fakeadyen.BatchReport(2), true)
	_, err := a.payouts()
	says(t, err, "no Settlement details report for batch 2")
	a.Withhold(fakeadyen.BatchReport(2), false)
	listing := must(a.payouts())
	same(t, proofs(listing), "TX0004200001XT EUR 49.75 of 49.75, payment 50/0.25", "TX0004200003XT EUR 59.75 of 59.75, adjustment -20/0, payment 80/0.25")
	again := must(a.payouts())
	if want := (reconcile.Window{From: a.ago(8), To: a.ago(maxLagDays)}); listing.Covered != want || again.Covered != want || len(again.Payouts) > 0 {
		t.Errorf("covered %v, then %+v; want %v and no payout twice", listing.Covered, again, want)
	}
	oneDay := reconcile.ListRequest{Window: dayOf(a.ago(5), a.open().zone).window(a.open().zone)}
	same(t, proofs(must(a.open().Payouts(t.Context(), reconcile.PayoutRequest{ListRequest: oneDay}))), proofs(listing)[1])
	same(t, a.TakeDownloads(), fakeadyen.BatchReport(1), fakeadyen.BatchReport(2), fakeadyen.BatchReport(3))
}

func TestABatchThatIsMissingOnDiskIsAnErrorUnlessGapsAreAllowed(t *testing.T) {
	dir, report := t.TempDir(), fixture("settlement_detail_report_batch_41.csv")
	for name, content := range map[string][]byte{"41.csv": report, "43.csv": bytes.ReplaceAll(report, []byte(",41"), []byte(",43"))} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	folder, request := openFolder(filepath.Join(dir, "*")), reconcile.PayoutRequest{ListRequest: reconcile.ListRequest{Window: allTime.Window, Resume: true}}
	_, err := folder.Payouts(t.Context(), request)
	says(t, err, "no Settlement details report for batch 42")
	folder.allowGaps = true
	same(t, must(folder.Payouts(t.Context(), request)).Notes, noBatch(42)+": its payout was not checked")
}
