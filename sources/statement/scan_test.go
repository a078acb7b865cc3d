package statement

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

const (
	firstRow  = "p1,Né1,succeeded,1234.50,EUR,2026-03-04T10:00:00Z\n"
	secondRow = "p2,1002,failed,19.99,EUR,2026-03-14T11:30:00Z\n"
	clean     = head + firstRow + secondRow
	cleanRead = "p1 Né1 succeeded EUR 1234.5/1234.5/0 2026-03-04T10:00:00\np2 1002 failed EUR 19.99/0/0 2026-03-14T11:30:00"
)

func replace(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(replace(clean, ",", "\t", "\n", "\r\n"))
	for name, content := range map[string]string{
		"clean":                 clean,
		"BOM":                   "\ufeff" + clean,
		"UTF-16 with tabs":      utf16,
		"old Mac line ends":     replace(clean, "\n", "\r"),
		"no last line end":      strings.TrimSpace(clean),
		"decimal commas":        replace(clean, ",", ";", "1234.50", "1.234,50", ".", ","),
		"thousands and symbols": replace(clean, "1234.50", `"€1,234.50"`, "19.99", "19.99 EUR"),
		"spaces and quotes":     replace(clean, ",succeeded,", `, "Succeeded" , `, ",", " , "),
		"other headers":         replace(clean, "payment_id", " Payment ID ", "created_at", "CREATED-AT"),
		"title":                 "sep=,\nMarch; all shops\n\n" + clean,
		"empty rows":            head + "\n" + firstRow + " \n,,,,,\n" + secondRow + "\n\n",
		"totals":                clean + "Total,,,1254.49,EUR,\n,,,1254.49,,\nSumme:,2\n",
		"joined exports":        head + firstRow + "\ufeff" + head + secondRow,
		"separator after rows":  head + replace(firstRow+secondRow, "\n", ",\n"),
		"ids kept as text":      replace(clean, "1002", `="1002"`),
		"day first, told last":  replace(clean, "2026-03-04T", "04/03/2026 ", "2026-03-14T", "14/03/2026 "),
		"month first, last too": replace(clean, "2026-03-04T10:00:00Z", "3/4/26 10:00 AM", "2026-03-14T11:30:00Z", "3/14/26 11:30 AM"),
		"ignored row":           clean + "p3,1003,ignore,5,EUR,2026-03-14\n",
	} {
		t.Run(name, func(t *testing.T) { equal(t, readFile(t, content, ""), cleanRead) })
	}
}

func TestEncodingSetting(t *testing.T) {
	content, _ := charmap.Windows1252.NewEncoder().String(clean)
	refused(t, readFile(t, content, ""), `a.csv: row 2: column "order_id"`, "set encoding")
	equal(t, readFile(t, content, "encoding: windows-1252"), cleanRead)
}

func TestUnreadableFiles(t *testing.T) {
	const amountLast = "payment_id,order_id,status,currency,created_at,amount\np1,1,succeeded,EUR,2026-03-04,10.00\np2,2,succeeded,EUR,2026-03-04,"
	for name, c := range map[string]struct{ content, want string }{
		"empty":            {"", "a.csv: it is empty"},
		"missing column":   {replace(clean, "order_id", "ref"), `no column "order_id" among "payment_id, ref, `},
		"cut between":      {clean + "p3,1003,succ", "a.csv: row 4: the file is cut off after 3 of 6 cells"},
		"cut in quotes":    {clean + `p3,"10`, "row 4: the file ends inside a quoted cell"},
		"cut in a date":    {clean + "p3,1003,failed,1,EUR,2026-03-1", `row 4: the file ends in "2026-03-1"`},
		"cut in an amount": {amountLast + "12", `row 3: the file ends in "12"`},
		"cut in header":    {strings.TrimSpace(head), "ends in its header"},
		"bare comma":       {replace(clean, "19.99", "19,99"), "row 3: 7 cells, where the rows above have 6"},
		"bare commas only": {"payment_id,order_id,status,currency,created_at,amount,note\np,1,failed,EUR,2026-03-04,12,50,\n", "row 2: 8 cells"},
		"short row":        {head + "p1,1,succeeded\n" + secondRow, "row 2: 3 cells"},
		"stray quote":      {head + `p1,"1` + "\n" + `p2,"2",failed`, "row 2: text follows a closing quote"},
		"rounded id":       {replace(clean, "p2", "1.23E+15"), `row 3: column "payment_id": "1.23E+15" is an id that a spreadsheet rounded`},
		"twin columns":     {replace(clean, "_at\n", "_at,amount\n", "Z\n", "Z,19.99\n"), `row 2: two columns are named "amount"`},
		"long row":         {clean + strings.Repeat("x", 2*maxRowBytes), "row 4: longer than the limit"},
		"many cells":       {clean + strings.Repeat(",", maxCells), "row 4: more cells than the limit"},
	} {
		t.Run(name, func(t *testing.T) { refused(t, readFile(t, c.content, ""), c.want) })
	}
}

func TestEveryCutInsideARowIsRefused(t *testing.T) {
	for end := len(head+firstRow) + 1; end < len(clean)-1; end++ {
		refused(t, readFile(t, clean[:end], ""), "cut off")
	}
}

func TestIDsThatEndInPointZero(t *testing.T) {
	const floats, rest = head + "p,1042.0,failed,1,EUR,2026-03-04\n", " failed EUR 1/0/0 2026-03-04T00:00:00"
	refused(t, readFile(t, floats, ""), `row 2: column "order_id": "1042.0"`, "set float_ids")
	equal(t, readFile(t, floats, "float_ids: trim"), "p 1042"+rest)
	equal(t, readFile(t, floats, "float_ids: keep"), "p 1042.0"+rest)
	equal(t, readFile(t, floats+"q,1042.1,failed,1,EUR,2026-03-04\n", ""), "p 1042.0"+rest, "q 1042.1"+rest)
}

func TestAmbiguity(t *testing.T) {
	row := func(amount, date string) string { return "p,1,failed,\"" + amount + "\",EUR," + date + "\n" }
	doubtful := head + row("1,234", "03/04/2026")
	read := func(amount, date string) string { return "p 1 failed EUR " + amount + "/0/0 " + date + "T00:00:00" }

	refused(t, readFile(t, doubtful, "decimal_mark: point"), `a.csv: row 2: column "created_at": "03/04/2026"`, "set date_order")
	refused(t, readFile(t, doubtful, "date_order: day_first"), `a.csv: row 2: column "amount": "1,234"`, "set decimal_mark")
	equal(t, readFile(t, doubtful, "date_order: day_first\ndecimal_mark: point"), read("1234", "2026-04-03"))
	equal(t, readFile(t, doubtful+row("0,50", "03/25/2026"), ""), read("1.234", "2026-03-04"), read("0.5", "2026-03-25"))
	equal(t, readFile(t, doubtful+row("0.50", "25/03/2026"), ""), read("1234", "2026-04-03"), read("0.5", "2026-03-25"))
	refused(t, readFile(t, doubtful+row("0.50", "25/03/2026")+row("0,50", "25/03/2026"), ""), "written both ways", "decimal_mark")
	refused(t, readFile(t, doubtful+row("0.50", "25/03/2026")+row("0.50", "03/25/2026"), ""), "written both ways", "date_order")
	equal(t, readFile(t, head+row("1", "03.04.2026"), ""), read("1", "2026-04-03"))
	equal(t, readFile(t, head+row("1", "03.04.2026")+row("1", "03.25.2026"), ""), read("1", "2026-03-04"), read("1", "2026-03-25"))
}
