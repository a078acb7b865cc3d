package main

import (
	"bytes"
	"encoding/csv"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"payrecon/internal/sandbox"
)

func exportFile(kind, name string) []byte {
	return must(os.ReadFile(filepath.Join("testdata", "exports", kind, name)))
}

// newExportWorld has the orders, the export and the provider of one folder of testdata/exports.
func newExportWorld(t *testing.T, kind string) filesWorld {
	w := newFilesWorld(t)
	for _, o := range must(csv.NewReader(bytes.NewReader(exportFile(kind, "orders.csv"))).ReadAll())[1:] {
		created := must(time.Parse(time.DateTime[:len(o[6])], o[6]))
		w.check(w.shop.Add(w.Context(), sandbox.Order{Number: o[0], State: o[1], Total: o[2], Currency: o[3], StripeID: o[4], Refunded: o[5], CreatedAt: created}))
	}
	w.write("export.csv", string(exportFile(kind, "export.csv")))
	w.useEntry(exportFile(kind, "provider.yaml"))
	return w
}

func (w filesWorld) useEntry(entry []byte) {
	var node yaml.Node
	w.check(yaml.Unmarshal(entry, &node))
	node.Content[0].Style = yaml.FlowStyle
	w.onlyProviders = "bank: " + strings.ReplaceAll(string(must(yaml.Marshal(&node))), "\n", " ")
}

func (w filesWorld) dryRunOfTheYear() *result { return w.run("--dry-run", "--from", "2026-01-01") }

func TestExportsThatWereMisread(t *testing.T) {
	t.Parallel()
	for kind, want := range map[string]struct {
		payments, matched int
		net               string
		findings          []string
	}{
		"generic-repeated-id-drops-money":        {3, 1, "130", []string{"#1001 duplicate_charge 50.00 open"}},
		"generic-refund-rows":                    {2, 2, "59.01", nil},
		"paypal-mapped-type-reads-debit-as-sale": {2, 2, "50", nil},
		"paypal-english-types":                   {2, 2, "85", nil},
		"paypal-french-statement-header":         {2, 2, "50", nil},
		"paypal-other-language-message":          {3, 3, "70", nil},
		"stripe-payments-abandoned-intents":      {1, 1, "9.99", nil},
		"stripe-balance-history":                 {2, 2, "12", nil},
		"square-zone-name":                       {3, 3, "125", nil},
	} {
		t.Run(kind, func(t *testing.T) {
			r := newExportWorld(t, kind).dryRunOfTheYear().finds(want.findings...).counts(want.matched, 0, 0)
			equal(t, "payments", r.Counts.Payments, want.payments)
			equal(t, "the provider's net", r.Totals[0].ProviderNet.String(), want.net)
		})
	}
}

func TestStripesDefaultColumnsAreRefusedWithARemedyThatWorks(t *testing.T) {
	const kind = "stripe-report-default-columns"
	w := newExportWorld(t, kind)
	for _, columns := range []string{"{}", "{payment_id: balance_transaction_id}"} {
		w.useEntry([]byte("{type: statement, path: export.csv, layout: stripe_balance, columns: " + columns + "}"))
		contains(t, w.incompleteRun("bank", "--dry-run", "--from", "2026-01-01").Problems[0].Error, "export it again with charge_id")
	}
	w.useEntry(exportFile(kind, "provider.yaml"))
	withCharges := strings.NewReplacer("description\n", "description,charge_id\n", "1001\n", "1001,ch_1\n", "1002\n", "1002,ch_2\n", ")\n", "),ch_1\n")
	w.write("export.csv", withCharges.Replace(string(exportFile(kind, "export.csv"))))
	w.dryRunOfTheYear().finds().counts(2, 0, 0)
}

func TestAnUnknownTypeIsOneCaseUntilItIsMapped(t *testing.T) {
	w := newFilesWorld(t)
	w.sale("1", december("14 10:00"))
	w.save("1.csv", "payment_id,order_id,type,amount,currency,created_at\np,1,sale,100.00,EUR,2026-12-14 10:00\n"+
		"a,,bonus,1.00,EUR,2026-12-14 11:00\nb,,bonus,2.50,EUR,2026-12-14 12:00\n")
	r := w.run().counts(1, 0, 0)
	equal(t, "findings", len(r.Findings), 1)
	contains(t, r.Findings[0].Explanation, `type "bonus" (2 rows, EUR 3.50 in all)`, "not mapped in types")

	w.readFiles("types: {bonus: skip}")
	equal(t, "cleared", len(w.run().finds().Cleared), 1)
}

func TestADebitThatIsNotYetAvailableIsNotSafeToShip(t *testing.T) {
	w := newFilesWorld(t)
	w.sale("1", december("14 10:00"))
	const header = "balance_transaction_id,created_utc,available_on_utc,currency,gross,reporting_category,charge_id,payment_method_type,payment_metadata[order_id]\n"
	w.save("1.csv", header+"txn_1,2026-12-14 10:00:00,2026-12-18 00:00:00,eur,100.00,charge,py_1,sepa_debit,1\n")
	w.run().finds().counts(0, 1, 0)
	if safe := w.json(exitComplete, "order", "1").Groups[0].SafeToShip; safe == "yes" {
		t.Error("it is safe to ship before the debit has cleared")
	}

	w.wait(4 * day)
	w.save("2.csv", header+"txn_2,2026-12-15 10:00:00,2026-12-15 10:00:00,eur,-1.00,fee,,,\ntxn_3,2026-12-18 10:00:00,2026-12-18 10:00:00,eur,-1.00,fee,,,\n")
	w.run().finds().counts(1, 0, 0)
	equal(t, "safe to ship", w.json(exitComplete, "order", "1").Groups[0].SafeToShip, "yes")
}

func TestAChargebackWhosePaymentIsInNoFileIsAFinding(t *testing.T) {
	r := newExportWorld(t, "chargeback-without-its-payment").dryRunOfTheYear().counts(2, 0, 0)
	if len(r.Findings) != 1 || r.Findings[0].Kind != "dispute" || r.Findings[0].OrderID != "0990" {
		t.Errorf("got %+v, want a dispute over order 0990", r.Findings)
	}
}

func TestARefundWhosePaymentIsInNoFileIsAFinding(t *testing.T) {
	w := newFilesWorld(t)
	w.sale("old", december("01 10:00"))
	w.export("1.csv", w.sale("1", december("14 10:00")), row("old", "refunded", "-30.00", december("14 11:00")))
	r := w.run()
	if len(r.Findings) != 1 || r.Findings[0].Kind != "refund_not_recorded" || r.Findings[0].OrderID != "old" {
		t.Errorf("got %+v, want the old order's refund", r.Findings)
	}
}

func TestPayoutsOfARecognizedExportAreCheckedAgainstTheBooks(t *testing.T) {
	w := newFilesWorld(t)
	w.order("1", sandbox.Paid, createdAt(december("08 10:00")), total("100.00", "PLN"))
	w.sale("2", december("14 10:00"))
	w.save("1.csv", "Transaction Date,Type,Order,Payout Date,Payout ID,Amount,Fee,Currency\n"+
		"2026-12-08 10:00:00,charge,1,2026-12-10,701,100.00,2.00,PLN\n2026-12-14 10:00:00,charge,2,,,100.00,2.00,EUR\n")
	w.booksAt("bank")("701", "97.00", december("10 12:00"))
	w.run().finds("701 payout_mismatch 1.00 open")
}
