package statement

import (
	"archive/zip"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

type page struct {
	name string
	rows [][]any
}

var sheetHead = []any{"payment_id", "order_id", "status", "amount", "currency", "created_at", "refunded"}

func workbook(t *testing.T, from1904 bool, pages ...page) string {
	book := excelize.NewFile()
	defer book.Close()
	check(t, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904}))
	for _, p := range pages {
		_, err := book.NewSheet(p.name)
		check(t, err)
		for i, row := range p.rows {
			cell, err := excelize.CoordinatesToCellName(2, i+2)
			check(t, err)
			check(t, book.SetSheetRow(p.name, cell, &row))
		}
	}
	content, err := book.WriteToBuffer()
	check(t, err)
	return content.String()
}

func payment(id, amount any, currency string) page {
	return page{"March", [][]any{sheetHead, {}, {id, 1001, "failed", amount, currency, time.Date(2026, 3, 4, 10, 0, 1, 0, time.UTC)}}}
}

func TestWorkbookCells(t *testing.T) {
	for _, c := range []struct {
		amount                 any
		currency, config, want string
	}{
		{19.989999999999995, "EUR", "", "19.99"},
		{49.987, "EUR", "", "49.99"},
		{float64(float32(49.99)), "EUR", "", "49.99"},
		{"19.9951", "EUR", "", "19.9951"},
		{0.000012345678, "ETH", "", "0.000012345678"},
		{0.30000000000000004, "ETH", "", "0.3"},
		{"0.123456789012345678", "ETH", "", "0.123456789012345678"},
		{1.234, "KWD", "", "1.234"},
		{1.234, "KWD", "decimal_mark: comma", "1.234"},
		{"1.234", "EUR", "decimal_mark: comma", "1234"},
		{"12,50", "EUR", "", "12.5"},
		{1250, "EUR", "amount_unit: minor", "12.5"},
	} {
		for _, from1904 := range []bool{false, true} {
			equal(t, readFile(t, workbook(t, from1904, payment("p", c.amount, c.currency)), c.config),
				"p 1001 failed "+c.currency+" "+c.want+"/0/0 2026-03-04T10:00:01")
		}
	}
	refused(t, readFile(t, workbook(t, false, payment("p", "1.234", "EUR")), ""), `a.csv, sheet "March": row 4`, "decimal_mark")
	refused(t, readFile(t, workbook(t, false, payment(4555568860022700, 1, "EUR")), ""), "a spreadsheet rounded")
	equal(t, readFile(t, workbook(t, false, payment("4555568860022700", 1, "EUR")), ""), "4555568860022700 1001 failed EUR 1/0/0 2026-03-04T10:00:01")
}

func TestWorkbookSheets(t *testing.T) {
	march, april := payment("m", 1, "EUR"), payment("a", 1, "EUR")
	april.name = "April"
	content := workbook(t, false, page{"Notes", [][]any{{"status", "fine"}}}, march, april)
	read := func(content, config string) string {
		return ids(resume(t, open(t, filesOf("a.xlsx", content), config), nil).Payments)
	}
	equal(t, read(content, ""), "m a")
	equal(t, read(zipped(t, "b.xlsx", content), "sheet: april"), "a")
	refused(t, readFile(t, content, "sheet: May"), `no sheet "May"`, `"April"`)
	refused(t, readFile(t, content, "sheet: Notes"), `sheet "Notes": no column "order_id"`)

	april.rows[0] = append([]any{"number"}, sheetHead[1:]...)
	refused(t, readFile(t, workbook(t, false, march, april), ""), "could count twice", `set columns.payment_id to ""`)
	april.rows[0][1] = "ref"
	refused(t, readFile(t, workbook(t, false, march, april), ""), `sheet "April": no column "order_id"`, "set sheet")
}

func TestASheetThatBreaksOffIsRefused(t *testing.T) {
	content := workbook(t, false, payment("p", 1, "EUR"))
	archive, err := zip.NewReader(strings.NewReader(content), int64(len(content)))
	check(t, err)
	var members []string
	for _, member := range archive.File {
		xml, err := fs.ReadFile(archive, member.Name)
		check(t, err)
		kept, _, _ := strings.Cut(string(xml), `<row r="4"`)
		members = append(members, member.Name, kept)
	}
	refused(t, readFile(t, zipped(t, members...), ""), "cut off")
}

func TestASheetThatGoesOnWithoutAHeaderIsRefused(t *testing.T) {
	march := payment("m", 1, "EUR")
	record := payment("a", 1, "EUR").rows[2]
	refused(t, readFile(t, workbook(t, false, march, page{"More", [][]any{{"Page 2"}, record}}), ""), `sheet "More"`, "has no header")

	sums := page{"Sums", [][]any{{"2026-03-04", 1}}}
	equal(t, readFile(t, workbook(t, false, march, sums), ""), "m 1001 failed EUR 1/0/0 2026-03-04T10:00:01")
}

// edited changes the sheet March, whose header is in B2 to H2 and whose payment is in row 4.
func edited(t *testing.T, edit func(*excelize.File) error) string {
	book := must(excelize.OpenReader(strings.NewReader(workbook(t, false, payment("p", 1, "EUR")))))
	defer book.Close()
	check(t, edit(book))
	return must(book.WriteToBuffer()).String()
}

func TestFormulasWithoutAResult(t *testing.T) {
	const sound = "p 1001 failed EUR 1/0/0 2026-03-04T10:00:01"
	for cell, want := range map[string]string{
		"H4": `row 4: column "refunded" holds a formula without its result`,
		"G5": `row 5: column "created_at" holds a formula`,
		"E5": sound, // a total
		"J4": sound, // a column that is not read
	} {
		content := edited(t, func(book *excelize.File) error { return book.SetCellFormula("March", cell, "SUM(E4:E4)") })
		if got := readFile(t, content, ""); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", cell, got, want)
		}
	}
}

func TestANumberKeepsTheZerosThatItIsShownWith(t *testing.T) {
	for format, want := range map[string]string{"000000": "001001", "000": "1001", "0.00000": "1001"} {
		content := edited(t, func(book *excelize.File) error {
			return book.SetCellStyle("March", "C4", "E4", must(book.NewStyle(&excelize.Style{CustomNumFmt: &format})))
		})
		equal(t, readFile(t, content, ""), "p "+want+" failed EUR 1/0/0 2026-03-04T10:00:01")
	}
}
