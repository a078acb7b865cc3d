package statement

import (
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

func TestASheetWithMoneyIsReadOrRefused(t *testing.T) {
	t.Parallel()
	const read, unread = "m 1001 failed", "holds amounts, but the sheet is not read"
	day := time.Date(2026, 3, 5, 0, 0, 0, 0, time.UTC)
	refunds := page{"Refunds", [][]any{{"order_id", "Refund amount", "currency", "Refund date"}, {1001, 20, "EUR", day}}}
	for _, c := range []struct {
		other page
		want  string
	}{
		{refunds, `sheet "Refunds": row 3 holds amounts, but the sheet is not read, since it has no column "status", "amount", "created_at"`},
		{page{"Zwroty", [][]any{{"Nr", "Kwota", "Data"}, {"A-1", "20,00 zł", "05.03.2026"}}}, unread},
		{page{"Sheet3", [][]any{{"Order", "Refunded (EUR)"}, {1001, 20}}}, unread},
		{page{"Yen", [][]any{{"Order", "Amount"}, {"A-1", 45000}}}, unread},
		{page{"Refunds", [][]any{{1001, 20}}}, unread},
		{page{"Payouts", [][]any{{"payout", "sum", "on"}, {"po_1", 20.5, day}}}, unread},
		{page{"Summary", [][]any{{"Order", "Amount", "Date"}, {1001, 20, day}}}, unread},
		{page{"Far down", append(make([][]any, 200), refunds.rows...)}, unread},

		{page{"Refunds", refunds.rows[:1]}, read},
		{page{"Refunds", [][]any{refunds.rows[0], {"Total", 0}}}, read},
		{page{"Summary", [][]any{{"Day", "Payments", "Amount"}, {day, 3, 20.5}}}, read},
		{page{"About", [][]any{{"Period", day, day}, {"Total refunds", 20.5}, {"Made on", day}, {"Merchant", 4711}}}, read},

		{page{"Refunds", [][]any{sheetHead, {"r", 1001, "succeeded", 20, "EUR", day}}}, `r invalid: status "succeeded": a payment on a sheet of refunds`},
		{page{"Refunds", [][]any{sheetHead, {"r", 1001, "refunded", -20, "EUR", day}}}, "refund succeeded 20"},
		{page{"Sales and refunds", [][]any{sheetHead, {"r", 1001, "succeeded", 20, "EUR", day}}}, "r 1001 succeeded"},
	} {
		if got := readFile(t, workbook(t, false, payment("m", 1, "EUR"), c.other), ""); !strings.Contains(got, c.want) {
			t.Errorf("%v: got %s, want %s", c.other, got, c.want)
		}
	}
	equal(t, readFile(t, workbook(t, false, payment("m", 1, "EUR"), refunds), "sheet: March"), "m 1001 failed EUR 1/0/0 2026-03-04T10:00:01")
}

func TestRowsUnderMergedCells(t *testing.T) {
	t.Parallel()
	ledgerHead := []any{"payment_id", "order_id", "type", "currency", "created_at", "amount", "note"}
	sale := []any{"p", "A", "sale", "EUR", "2026-03-01", 100}
	refund := []any{"p", "A", "refund", "EUR", "2026-03-02", -20}
	paid := []any{"p", "A", "succeeded", 100, "EUR", "2026-03-01", 20}
	under := func(columns int, cells ...any) []any { return append(make([]any, columns), cells...) }
	for name, c := range map[string]struct {
		rows         [][]any // from B2
		merged, want string
	}{
		"three refunds":    {[][]any{ledgerHead, sale, refund, under(5, -30), under(5, -5)}, "B3:B6 C3:C6 D4:D6 E3:E6 F4:F6", "EUR 100/100/55 "},
		"one day's sales":  {[][]any{ledgerHead, sale, {"q", "B", "sale", "EUR", nil, 7}}, "F3:F4", "q B succeeded EUR 7/7/0 2026-03-01"},
		"a tall row":       {[][]any{ledgerHead, sale, refund, under(6, "more")}, "B4:B5 C4:C5 D4:D5 E4:E5 F4:F5 G4:G5", "EUR 100/100/20 "},
		"a day's total":    {[][]any{ledgerHead, sale, {"Total", nil, nil, nil, nil, 100}}, "D3:D4 E3:E4 F3:F4", "p A succeeded EUR 100/100/0 "},
		"a total below":    {[][]any{ledgerHead, sale, refund, under(5, 80)}, "B3:B4 C3:C4", "EUR 100/100/20 "},
		"a tall header":    {[][]any{ledgerHead, {}, sale}, "B2:B3 G2:G3", "p A succeeded EUR 100/100/0 "},
		"a shared amount":  {[][]any{ledgerHead, sale, {"q", "B", "sale", "EUR", "2026-03-02"}}, "G3:G4", `row 4: column "amount" is merged with the row above`},
		"a second refund":  {[][]any{sheetHead, paid, under(6, 30)}, "B3:B4 C3:C4 D3:D4 E3:E4 F3:F4 G3:G4", `row 4: column "amount" is merged`},
		"only the id once": {[][]any{sheetHead, paid, {nil, "A", "succeeded", 100, "EUR", "2026-03-01", 30}}, "B3:B4", `row 4: column "payment_id" is merged`},
	} {
		book := must(excelize.OpenReader(strings.NewReader(workbook(t, false, page{"March", c.rows}))))
		for area := range strings.FieldsSeq(c.merged) {
			top, bottom, _ := strings.Cut(area, ":")
			check(t, book.MergeCell("March", top, bottom))
		}
		got := readFile(t, must(book.WriteToBuffer()).String(), "")
		check(t, book.Close())
		if !strings.Contains(got, c.want) || strings.Contains(got, "invalid") || strings.Contains(got, "Total") {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
