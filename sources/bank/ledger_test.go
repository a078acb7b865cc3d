package bank

import (
	"fmt"
	"strings"
	"testing"

	"payrecon/sources/statement"
)

// download is an OFX file for some days of March. Each line is a day and an amount, which also make its FITID.
func download(first, last int, balance, asOf string, lines ...[2]int) string {
	text := fmt.Sprintf("<OFX><STMTRS><CURDEF>EUR<ACCTID>1234567<BANKTRANLIST><DTSTART>202603%02d<DTEND>202603%02d", first, last)
	for _, l := range lines {
		text += fmt.Sprintf("<STMTTRN><DTPOSTED>202603%02d<TRNAMT>%d<FITID>F%[1]d.%[2]d<MEMO>order 1042</STMTTRN>", l[0], l[1])
	}
	return text + "</BANKTRANLIST><LEDGERBAL><BALAMT>" + balance + "<DTASOF>202603" + asOf + "</LEDGERBAL><AVAILBAL><BALAMT>1<DTASOF>20260331</AVAILBAL></STMTRS></OFX>"
}

func TestOFXBalancesShowMissingLines(t *testing.T) {
	t.Parallel()
	early, late, latest := [2]int{3, 10}, [2]int{5, 20}, [2]int{6, 40}
	first, lacking := download(2, 3, "110", "03", early), download(4, 5, "125", "05", late)
	for name, c := range map[string]struct {
		later  []string
		broken bool
	}{
		"they follow":                      {[]string{download(4, 5, "130", "05", late)}, false},
		"a line is missing":                {[]string{lacking}, true},
		"and later files follow":           {[]string{lacking, download(6, 6, "165", "06", latest)}, true},
		"it is missing in an overlap":      {[]string{download(2, 5, "125", "05", early, late)}, true},
		"they overlap":                     {[]string{download(2, 5, "130", "05", early, late)}, false},
		"the first ended during its day":   {[]string{download(3, 5, "137", "05", early, [2]int{3, 7}, late)}, false},
		"only what is new":                 {[]string{download(3, 5, "137", "05", [2]int{3, 7}, late)}, false},
		"the balance of a later day":       {[]string{download(4, 5, "170", "06", late)}, false},
		"the balance of a later hour":      {[]string{strings.Replace(download(4, 5, "170", "05220000", late), "DTEND>20260305", "DTEND>20260305060000", 1)}, false},
		"the balance before the last line": {[]string{download(4, 5, "115", "04", [2]int{4, 5}, late)}, false},
		"the opening balance":              {[]string{download(4, 5, "120", "05", late)}, false},
		"a fixed number":                   {[]string{download(4, 5, "110", "05", late)}, false},
		"no number":                        {[]string{download(4, 5, "n/a", "05", late)}, false},
		"a balance had a line early":       {[]string{download(4, 5, "170", "05", late), download(6, 6, "170", "06", latest)}, false},
		"downloaded again":                 {[]string{lacking, download(4, 5, "125", "05", [2]int{4, -5}, late)}, false},
		"downloaded again, days later":     {[]string{lacking, download(4, 5, "999", "09", [2]int{4, -5}, late)}, false},
		"another account":                  {[]string{strings.Replace(lacking, "1234567", "7654321", 1)}, false},
		"balances that never follow":       {[]string{download(4, 4, "7", "04"), download(5, 5, "300", "05", late), download(6, 6, "55", "06", latest)}, false},
	} {
		f := newFolder(t)
		f.save("first.ofx", []byte(first))
		for i, text := range c.later {
			f.save(fmt.Sprint(i, ".ofx"), []byte(text))
		}
		lacks := strings.Join(f.run(march(7)).Lacking, "; ")
		equal(t, name+": "+lacks, strings.Contains(lacks, "the balance of"), c.broken)
		if !c.broken {
			continue
		}
		contains(t, lacks, "0.ofx is EUR 5.00 less than", "first.ofx", "2026-03-04 in quiet_days")
		for _, span := range f.find(everything).Covered {
			equal(t, name+": a doubted day is covered", span.Contains(march(4)), false)
		}
		f.settings.Delivery = statement.Delivery{QuietDays: []string{"2026-03-04"}}
		equal(t, name+": with quiet_days", strings.Join(f.run(march(7)).Lacking, "; "), "")
	}
}

func TestLinesThatAreAlikeInTheirReferenceTooAreTwoPayments(t *testing.T) {
	t.Parallel()
	const row = "R7,2026-03-03,order 1042,10\n"
	for name, text := range map[string]string{
		"OFX":     download(2, 3, "120", "03", [2]int{3, 10}, [2]int{3, 10}),
		"a table": "ID,Date,Title,Amount (EUR)\n" + row + row,
	} {
		f := newFolder(t)
		f.save("a", []byte(text))
		f.save("a copy", []byte(text))
		got := f.run(march(5))
		equal(t, name, brief(got.Lines), "03-03 10.00 order 1042; 03-03 10.00 order 1042")
		equal(t, name+": the ids differ", got.Lines[0].ID != got.Lines[len(got.Lines)-1].ID, true)
		contains(t, strings.Join(got.Notes, "; "), "a line twice on 2026-03-03")
	}
}
