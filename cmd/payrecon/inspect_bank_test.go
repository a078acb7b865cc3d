package main

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"payrecon/internal/sandbox/fakebank"
)

func TestInspectSaysWhetherABanksFileIsBalanced(t *testing.T) {
	t.Parallel()
	day := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	var account fakebank.Account
	account.Book(fakebank.Line{At: day, AmountMinor: 4990, Title: "order 1042", Name: "Ada Buyer"})
	account.Book(fakebank.Line{At: day, AmountMinor: -500, Title: "rent"})
	whole := account.Statement(day, day)
	short := whole
	short.ClosingMinor++
	for want, content := range map[string][]byte{
		"camt.053 true": whole.Camt053(), "mt940 false": short.MT940(), "ofx null": whole.OFX(), "csv true": whole.CSV(),
		"csv null": []byte("Date,Description,Amount,Currency\n2026-03-02,order 1042,49.90,EUR\n2026-03-02,rent,-5.00,EUR\n"),
	} {
		var found struct {
			inspected
			Balanced json.RawMessage
		}
		out := inspectFile(t, string(content), "--format", "json")
		if err := json.Unmarshal([]byte(out.stdout), &found); err != nil {
			t.Fatalf("%s: exit %d: %s", want, out.code, out.stderr)
		}
		equal(t, "the verdict", found.Format+" "+string(found.Balanced), want)
		equal(t, want+": the sums", found.Totals[0].Credits+" "+found.Totals[0].Debits, "49.90 5.00")
		contains(t, found.Entry, "type: bank")
		omits(t, out.stdout, "Ada", fakebank.IBAN)
	}
	contains(t, inspectFile(t, string(short.MT940())).stdout, "Balanced: no.", "EUR 0.01 more than")
}

func TestInspectTellsABanksTableFromAProviders(t *testing.T) {
	t.Parallel()
	const either = "id,date,status,description,amount,currency\np1,2026-03-02,succeeded,order 1042,5.00,EUR\n"
	contains(t, inspectAsJSON(t, either).Entry, "type: statement")
	contains(t, inspectAsJSON(t, either, "--set", "type=bank", "--set", "statuses.succeeded=booked").Entry, "type: bank", "succeeded: booked")
	unknown := strings.Replace(either, "description", "Zpráva", 1)
	contains(t, inspectAsJSON(t, unknown, "--set", "columns.title=Zpráva", "--set", "columns.status=").Entry, "type: bank")
	contains(t, inspectFile(t, "Date,Title,Amount,Balance\n03/04/2026,a,1.00,1.00\n").stderr, "set date_order")
}
