package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// inspectFile runs inspect where there is no configuration.
func inspectFile(t *testing.T, content string, args ...string) outcome {
	path := filepath.Join(t.TempDir(), "export.csv")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	var stdout, stderr bytes.Buffer
	a := app{stdout: &stdout, stderr: &stderr, lookupEnv: func(string) (string, bool) { return "", false }}
	return outcome{a.main(t.Context(), append([]string{"inspect", path}, args...)), stdout.String(), stderr.String()}
}

type inspected struct {
	Format, Entry string
	Rows          int
	Totals        []struct{ Currency, Credits, Debits string }
}

func inspectAsJSON(t *testing.T, content string, args ...string) (found inspected) {
	t.Helper()
	out := inspectFile(t, content, append(args, "--format", "json")...)
	if err := json.Unmarshal([]byte(out.stdout), &found); err != nil {
		t.Fatalf("exit %d: %s", out.code, out.stderr)
	}
	return found
}

func TestInspectSaysWhatAFileIs(t *testing.T) {
	t.Parallel()
	content := string(exportFile("paypal-english-types", "export.csv"))
	contains(t, inspectFile(t, content).stdout, "is PayPal's activity download (layout paypal)", "Rows: 5. Payments: 2.",
		"2026-03-14 17:00 UTC to 2026-03-18 17:00 UTC", "Invoice Number", "101.20", "1  Currency Conversion", "date_order: month_first")
	found := inspectAsJSON(t, content)
	equal(t, "the summary", found.Format+" "+found.Totals[0].Currency+" "+found.Totals[0].Credits+" "+found.Totals[0].Debits, "paypal USD 101.20 3.00")
	equal(t, "rows", found.Rows, 5)
}

func TestInspectGivesTheReasonAndTakesItsRemedy(t *testing.T) {
	t.Parallel()
	const ambiguous = statementHeader + "p,1,succeeded,5.00,EUR,03/04/2026\n"
	for content, reason := range map[string]string{
		"": "it is empty", "%PDF-1.7": "PDF", "dear shop,\nhello\n": `no column "order_id"`, statementHeader + "p,1,succ": "cut off", ambiguous: "set date_order",
	} {
		out := inspectFile(t, content)
		equal(t, "the exit code", out.code, exitIncomplete)
		contains(t, out.stderr, reason)
	}
	contains(t, inspectFile(t, ambiguous, "--set", "date_order=day_first").stdout, "Period: 2026-04-03", "date_order: day_first")
	for _, bad := range []string{"date_order", "date_order=us", "colour=red"} {
		equal(t, "the exit code", inspectFile(t, ambiguous, "--set", bad).code, exitUsage)
	}
}

func TestInspectKeepsAFilesTextAsText(t *testing.T) {
	t.Parallel()
	out := inspectFile(t, "order_id,type,amount\x1b[2J,currency,created_at\n,\x1b[2Jfee,-1,EUR,2026-03-01\n", "--set", "columns.amount=amount\x1b[2J")
	equal(t, "the exit code", out.code, exitComplete)
	omits(t, out.stdout, "\x1b")
}

func TestTheEntryThatInspectPrintsWorks(t *testing.T) {
	t.Parallel()
	for kind, edit := range map[string]*strings.Replacer{
		"paypal-other-language-message": strings.NewReplacer(),
		"square-zone-name":              strings.NewReplacer(),
		// No layout knows these headers.
		"generic-refund-rows": strings.NewReplacer("Transaction Date,", "Date,", "Order,", "Order No,", "Checkout,Currency", "Checkout,Note"),
	} {
		t.Run(kind, func(t *testing.T) {
			w := newExportWorld(t, kind)
			var pasted struct{ Providers map[string]yaml.Node }
			entry := inspectAsJSON(t, edit.Replace(string(exportFile(kind, "export.csv")))).Entry
			w.check(yaml.Unmarshal([]byte(strings.Replace(entry, "FILL_IN", "USD", 1)), &pasted))
			for _, provider := range pasted.Providers {
				w.useEntry(must(yaml.Marshal(&provider)))
			}
			r := w.dryRunOfTheYear().finds()
			equal(t, "matched", r.Counts.Matched, r.Counts.Orders)
		})
	}
}
