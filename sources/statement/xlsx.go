package statement

import (
	"archive/zip"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"payrecon/internal/xlsx"
)

// sheet streams a worksheet's stored values, since the displayed ones are rounded.
type sheet struct {
	name     string
	rows     *xlsx.Rows
	from1904 bool
}

func (s *sheet) rowNumber() int   { return s.rows.Number() }
func (s *sheet) endsMidRow() bool { return false }

func (s *sheet) next() ([]string, error) {
	cells, err := s.rows.Next()
	if len(cells) > maxCells {
		return nil, errManyCells
	}
	return cells, err
}

// spreadsheetDigits is how many digits of a number a spreadsheet keeps.
const spreadsheetDigits = 15

// number returns the value of a cell that holds a number, without the error of its float: 19.989999999999998 is 19.99.
func (s *sheet) number(text string, column, decimals int) (string, bool) {
	mantissa, _, exponent := strings.Cut(strings.ToUpper(strings.TrimPrefix(text, "-")), "E")
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || !isPlain(mantissa) {
		return "", false
	}
	// As text, 1.234 may be a thousand, and a coin's amount may have every digit right.
	whole, fraction, _ := strings.Cut(mantissa, ".")
	inDoubt := len(fraction) == 3 && len(whole) <= 3 && whole != "0" && !exponent || len(mantissa) > spreadsheetDigits && decimals > 8
	if inDoubt && !s.rows.HoldsNumber(column) {
		return "", false
	}
	// A formula's error can reach the digits that a spreadsheet keeps, but stays far below any coin.
	const noise = 1e-10
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'f', decimals, 64), 64)
	if decimals > 8 || math.Abs(rounded-value) > noise {
		rounded, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'e', spreadsheetDigits-1, 64), 64)
	}
	return strconv.FormatFloat(rounded, 'f', -1, 64), true
}

// checkFormulas refuses a record with a formula whose result the workbook does not hold. A row without a date is left to the
// other checks, since it may be a total.
func (s *scan) checkFormulas(cells []string) error {
	uncomputed := s.sheet.rows.Uncomputed()
	if len(uncomputed) == 0 {
		return nil
	}
	date := s.columns[CreatedAt]
	if (date >= len(cells) || cells[date] == "" || isTotal(cells[date])) && !slices.Contains(uncomputed, date) {
		return nil
	}
	for _, column := range uncomputed {
		if field := slices.Index(s.columns[:], column); field >= 0 && field != int(Remark) {
			return fmt.Errorf("column %s holds a formula without its result; open the workbook in a spreadsheet program and save it", quote(s.names[column]))
		}
	}
	return nil
}

// readWorkbook visits every sheet that has the header, so that a month to a sheet loses no month.
func (u *unpacker) readWorkbook(name string, archive *zip.Reader) error {
	book, err := xlsx.Open(archive)
	if err != nil {
		return fileError(name, err)
	}
	sheets := book.Sheets
	if wanted := u.plans[0].options.Sheet; wanted != "" {
		var names []string
		for _, s := range sheets {
			names = append(names, s.Name)
		}
		i := slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, wanted) })
		if i < 0 {
			return fmt.Errorf("%s: no sheet %q; set sheet to one of %q", name, wanted, names)
		}
		sheets = sheets[i : i+1]
	}
	var nearest *headerError
	var read []xlsx.Sheet
	var headless []headlessSheet
	for _, s := range sheets {
		err := u.visit(part{name: fmt.Sprintf("%s, sheet %q", name, s.Name), scan: func(visit func(table) error) error {
			rows, err := book.Rows(s)
			if err != nil {
				return fileError(name, err)
			}
			return errors.Join(visit(&sheet{s.Name, rows, book.From1904}), rows.Close())
		}})
		var missing *headerError
		switch {
		case err == nil:
			read = append(read, s)
			continue
		case !errors.As(err, &missing):
			return err
		case missing.nearly && len(sheets) > 1:
			return fmt.Errorf("%w; or set sheet to the one to read", err)
		case nearest == nil || missing.score > nearest.score:
			nearest = missing
		}
		headless = append(headless, headlessSheet{s, missing})
	}
	switch {
	case len(read) > 0:
		for _, s := range book.Sheets {
			if !slices.Contains(read, s) {
				u.unreadSheets = append(u.unreadSheets, s.Name)
			}
		}
		return u.checkHeadless(book, read[0], headless)
	case nearest == nil:
		return fmt.Errorf("%s: the workbook has no sheet", name)
	}
	return nearest
}
