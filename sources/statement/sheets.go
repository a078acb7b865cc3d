package statement

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"payrecon/internal/xlsx"
	"payrecon/reconcile"
)

// headlessSheet is a sheet in which no row has all the required columns.
type headlessSheet struct {
	xlsx.Sheet
	*headerError
}

var (
	summaryName = regexp.MustCompile(`(?i)summary|overview|totals?\b|\bsums?\b|pivot`)
	salesName   = regexp.MustCompile(`(?i)(payments?|sales?|charges?|orders?|transactions?)\s*(,|&|\+|and\b)|(,|&|\+|\band)\s*(payment|sale|charges?\b|order)`)
	amountText  = regexp.MustCompile(`^[-+−(]?(\p{Sc}|[A-Z]{3} )? ?-?\d[\d.,' \x{a0}]*([eE][-+]?\d+)? ?(\p{Sc}|\pL{2,3})?[-)]?$`)
)

// isOfMoneyBack goes by a sheet's name, which is Refunds or Chargebacks, but not Sales and refunds.
func isOfMoneyBack(sheet string) bool {
	return slices.ContainsFunc(wordsOf(sheet), meansMoneyBack) && !salesName.MatchString(sheet)
}

var errSaleAmongRefunds = errors.New("a payment on a sheet of refunds; give a refund a negative amount and the status refunded, or rename the sheet")

// rejectSale keeps a refund that succeeded from counting as a second payment.
func (r *rowReader) rejectSale() {
	if !r.row.Fragment && r.row.Status == reconcile.Succeeded {
		r.reject(Status, errSaleAmongRefunds)
	}
}

// checkHeadless refuses a sheet that is not read and may hold payments or refunds.
func (u *unpacker) checkHeadless(book *xlsx.Workbook, read xlsx.Sheet, headless []headlessSheet) error {
	if len(headless) == 0 {
		return nil
	}
	rows, err := book.Rows(read)
	if err != nil {
		return err
	}
	defer rows.Close()
	h, err := findHeader(&sheet{rows: rows}, u.plans)
	if err != nil {
		return err
	}
	for _, other := range headless {
		// A title fills fewer cells than a header or a record.
		first := slices.IndexFunc(other.rows, h.fillsRequiredCells)
		if first >= 0 && h.hasDateAndAmount(other.rows[first]) {
			return fmt.Errorf("%s: its rows look like those of sheet %q, but it has no header; copy the header above them, or set sheet to the one to read",
				other.place, read.Name)
		}
		row, err := firstRowOfMoney(book, other.Sheet)
		if err != nil {
			return fileError(other.place, err)
		}
		if row > 0 {
			return fmt.Errorf("%s: row %d holds amounts, but the sheet is not read, since it has no column %s; give it the columns of sheet %q, "+
				"with refunds as negative amounts; or, if it holds no payments or refunds, remove it or set sheet to the one to read",
				other.place, row, h.lackingIn(other.rows), read.Name)
		}
	}
	return nil
}

// lackingIn quotes those of the required headers that the nearest of some rows lacks.
func (h *header) lackingIn(rows [][]string) string {
	missing := h.Required
	for _, row := range rows {
		if len(row) == 0 {
			continue
		}
		if other := h.locate(row, foldAll(row)); len(other.missing) < len(missing) {
			missing = other.missing
		}
	}
	var names []string
	for _, field := range missing {
		names = append(names, quote(h.names[h.columns[field]]))
	}
	return strings.Join(names, ", ")
}

// firstRowOfMoney returns the number of a sheet's first row that may be a payment or a refund, or 0. Such a row has a date, an amount
// and something more. Where the sheet's name or a header says that single payments or refunds follow, an amount and one more cell do.
func firstRowOfMoney(book *xlsx.Workbook, s xlsx.Sheet) (int, error) {
	rows, err := book.Rows(s)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	isSummary := summaryName.MatchString(s.Name)
	ofMoneyBack := isOfMoneyBack(s.Name)
	belowHeader := false
	var dates dateReader
	for {
		cells, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return 0, nil
		} else if err != nil {
			return 0, err
		}
		kinds := countKinds(cells, &dates)
		switch {
		case kinds.filled < 2 || kinds.dates == 0 && slices.ContainsFunc(cells, isTotal):
		case kinds.numbers == 0:
			belowHeader = belowHeader || headsRecords(cells)
		case belowHeader, !isSummary && (ofMoneyBack && kinds.amounts > 0 || kinds.areOfRecord()):
			return rows.Number(), nil
		}
	}
}

// cellKinds counts a row's cells. A workbook stores a date as a number, and amounts are the numbers that cannot be one.
type cellKinds struct{ filled, dates, numbers, amounts int }

// areOfRecord allows for an amount that could be a date, but not in a label with a period's two dates.
func (k cellKinds) areOfRecord() bool {
	return k.filled > 2 && k.dates > 0 && k.amounts > 0 || k.filled > 3 && k.dates > 1
}

func countKinds(cells []string, dates *dateReader) (kinds cellKinds) {
	for _, cell := range cells {
		cell = strings.TrimSpace(cell)
		if cell == "" {
			continue
		}
		kinds.filled++
		isNumber := amountText.MatchString(cell)
		if isNumber {
			kinds.numbers++
		}
		if _, err := dates.read(cell, "", "", time.UTC); !errors.Is(err, errNotADate) {
			kinds.dates++
		} else if isNumber {
			kinds.amounts++
		}
	}
	return kinds
}

// headsRecords reports whether a row names a column of ids or orders, and one of amounts.
func headsRecords(names []string) bool {
	namesAmount := func(name string) bool {
		return slices.ContainsFunc(wordsOf(name), func(word string) bool { return word == "amount" || meansMoneyBack(word) })
	}
	return (findUsual(names, PaymentID) >= 0 || findUsual(names, OrderID) >= 0) && (findUsual(names, Amount) >= 0 || slices.ContainsFunc(names, namesAmount))
}

func (h *header) fillsRequiredCells(cells []string) bool {
	return !slices.ContainsFunc([]Field{CreatedAt, Amount, Currency, Status, Type}, func(field Field) bool {
		column := h.columns[field]
		return slices.Contains(h.Required, field) && (column >= len(cells) || cells[column] == "")
	})
}

func (h *header) hasDateAndAmount(cells []string) bool {
	cell := func(field Field) string {
		if column := h.columns[field]; column >= 0 && column < len(cells) {
			return cells[column]
		}
		return ""
	}
	_, err := new(dateReader).read(cell(CreatedAt), "", "", time.UTC)
	return !errors.Is(err, errNotADate) && strings.ContainsAny(cell(Amount), "0123456789")
}
