package report

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strings"
	"testing"

	sample "payrecon/internal/report/reporttest"
	"payrecon/reconcile"
)

func workbookOf(t *testing.T, r *reconcile.Report, maxRows int) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := writeWorkbook(&out, Of(r, sample.Zone), maxRows); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// sheetXML is every sheet as it is stored, which shows the cells' types.
func sheetXML(t *testing.T, workbook []byte) (all string) {
	t.Helper()
	archive, err := zip.NewReader(bytes.NewReader(workbook), int64(len(workbook)))
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range archive.File {
		if strings.HasPrefix(f.Name, "xl/worksheets/") {
			content, err := fs.ReadFile(archive, f.Name)
			if err != nil {
				t.Fatal(err)
			}
			all += string(content)
		}
	}
	return all
}

func expectIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}

func TestAWorkbookNeverRoundsAnAmount(t *testing.T) {
	for text, isNumber := range map[string]bool{
		"49.9": true, "-0.00000001": true, "0.000000000000000001": true, "9999999999999.99": true, "1234567.12345678": true,
		"12345678.12345678": false, "-1.000000000000000001": false, "0.123456789012345678": false,
	} {
		r := sample.Many(1)
		f := r.Findings[0]
		f.Currency = "ETH"
		if f.Difference.UnmarshalText([]byte(text)) != nil {
			t.Fatal(text)
		}
		workbook := workbookOf(t, r, 100)
		stored := map[bool]string{true: "<v>" + text + "</v>", false: "<t>" + text + "</t>"}[isNumber]
		expectIn(t, sheetXML(t, workbook), stored)
		if warned := strings.Contains(sample.Sheets(t, workbook)["Summary"], "SUM skips them"); warned == isNumber {
			t.Errorf("%s: the summary warns: %t", text, warned)
		}
	}
}

func TestUsersTextStaysTextInFiles(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "=1+1", "00123": "00123", "1e5": "1e5", "_x0041_": "_x0041_", sample.Hostile: sample.Hostile,
		"javascript:alert(1)": "javascript:alert(1)", "a\x00\u202eb\xff": `a\u0000\u202eb` + "\uFFFD",
	} {
		workbook := workbookOf(t, sample.Saying(text), 100)
		expectIn(t, sample.Sheets(t, workbook)["Open cases"], "|"+want+"|")
		if stored := sheetXML(t, workbook); regexp.MustCompile(`<f[ >]|<hyperlink|<v>(00)?123<`).MatchString(stored) {
			t.Errorf("%q did not stay text", text)
		}
		var page bytes.Buffer
		if err := HTML(&page, Of(sample.Saying(text), sample.Zone)); err != nil {
			t.Fatal(err)
		}
		if found := regexp.MustCompile(`<script|src=|href="[^#]|url\(|\x{202e}`).FindString(page.String()); found != "" {
			t.Errorf("with %q, the page has %q", text, found)
		}
	}
}

func TestNothingIsLostAtALimit(t *testing.T) {
	r := sample.Many(15)
	r.Findings[0].Explanation = strings.Repeat("é", 40_000)
	sheets := sample.Sheets(t, workbookOf(t, r, 10))
	listed := sheets["Open cases"] + sheets["Open cases 2"] + sheets["Open cases 3"]
	for n := 1; n <= 15; n++ {
		if got := strings.Count(listed, fmt.Sprintf("\nC-%d|", n)); got != 1 {
			t.Errorf("C-%d is listed %d times", n, got)
		}
	}
	if rows := strings.Count(sheets["Open cases 2"], "\n"); rows != 10 {
		t.Errorf("a full sheet has %d rows", rows)
	}
	expectIn(t, sheets["Summary"], `continues on "Open cases 3"`, "too long for a cell", "15 open cases")

	var page bytes.Buffer
	if err := HTML(&page, Of(sample.Many(maxHTMLRows+7), sample.Zone)); err != nil {
		t.Fatal(err)
	}
	expectIn(t, page.String(), "the other 7;", "2,007 open cases")
}

func TestAListThatBreaksOffFailsEveryFormat(t *testing.T) {
	broken := errors.New("the store is gone")
	for _, format := range Formats {
		d := Of(sample.Busy(), sample.Zone)
		d.Ended = func(yield func(Row, error) bool) { yield(Row{}, broken) }
		if err := format.Write(io.Discard, d); !errors.Is(err, broken) {
			t.Errorf("%s: got %v", format.Name, err)
		}
	}
}

func TestPayoutsShowGrossFeesAndNet(t *testing.T) {
	r := sample.Clean()
	r.Payouts = []reconcile.Payout{
		{Provider: "stripe", ID: "po_1", Status: reconcile.Succeeded, Currency: "EUR", Amount: sample.Cents(8700),
			Breakdown: &reconcile.Breakdown{Payments: sample.Cents(10000), Refunds: sample.Cents(1000), Fees: sample.Cents(250)}},
		{Provider: "stripe", ID: "po_2", Status: reconcile.Pending, Currency: "EUR", Amount: sample.Cents(500)},
	}
	expectIn(t, sample.Sheets(t, workbookOf(t, r, 100))["Payouts"], "EUR|90|100|10|0|0|2.5|87.5|87|does not balance", "EUR||||||||5|not itemized")
}
