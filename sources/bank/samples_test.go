package bank

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// reading is what inspect finds, in one line.
func reading(found *Inspection) string {
	text := fmt.Sprintf("%s, %d rows", found.Format, found.Rows)
	for _, total := range found.Totals {
		text += fmt.Sprintf(", %s +%s -%s", total.Currency, total.Format(total.Credits), total.Format(total.Debits))
	}
	if found.Balanced == nil {
		return text + ", cannot tell"
	}
	return fmt.Sprintf("%s, balanced %t", text, *found.Balanced)
}

// The files are the test data of wolph/mt940, genkgo/camt, OCA/bank-statement-import and jseutter/ofxparse.
func TestPublicSamplesGiveTheirReadings(t *testing.T) {
	t.Parallel()
	dir := os.Getenv("PAYRECON_SAMPLES")
	if dir == "" {
		t.Skip("PAYRECON_SAMPLES names no folder of public sample files")
	}
	for name, want := range map[string]string{
		"mbank.sta":                      "mt940, 3 rows, PLN +0.03 -0.00, balanced true",
		"sepa_26_statements.sta":         "mt940, 97 rows, EUR +5188474.94 -14457610.84, balanced true",
		"rabobank.sta":                   "mt940, 4 rows, EUR +0.00 -70.00, balanced true",
		"knab.sta":                       "mt940, 3 rows, EUR +1000.00 -7260.00, balanced false",
		"citi.txt":                       "mt940, 5 rows, USD +0.00 -1142.75, balanced true",
		"february_30.sta":                "mt940, 1 rows, EUR +0.00 -6.00, balanced true",
		"camt053.v2.multi.statement.xml": "camt.053, 2 rows, EUR +8.85 -7.00, balanced true",
		"camt053.v8.xml":                 "camt.053, 1 rows, EUR +8.85 -0.00, balanced false",
		"camt054.v8.xml":                 "camt.054, 1 rows, SEK +0.00 -200000.00, cannot tell",
		"camt053_batch.xml":              "camt.053, 2 rows, CHF +3483.00 -0.00, balanced true",
		"checking.ofx":                   "ofx, 3 rows, USD +0.01 -59.51, cannot tell",
		"suncorp.ofx":                    "ofx, 1 rows, AUD +0.00 -16.85, cannot tell",
	} {
		content, err := os.ReadFile(filepath.Join(dir, "bank", name))
		if err != nil {
			t.Fatal(err)
		}
		found, err := Inspect(t.Context(), fileOf(t, name, content), Settings{})
		if err != nil {
			t.Fatal(err)
		}
		equal(t, name, reading(found), want)
	}
}
