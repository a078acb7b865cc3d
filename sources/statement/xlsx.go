package statement

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// sheet streams a worksheet's stored values, since the displayed ones are rounded.
type sheet struct {
	book     *excelize.File
	name     string
	from1904 bool
	rows     *excelize.Rows
	row      int
}

func (s *sheet) rowNumber() int   { return s.row }
func (s *sheet) endsMidRow() bool { return false }

func (s *sheet) next() ([]string, error) {
	s.row++
	if !s.rows.Next() {
		if err := s.rows.Error(); err != nil {
			return nil, err
		}
		return nil, io.EOF
	}
	cells, err := s.rows.Columns(excelize.Options{RawCellValue: true})
	if len(cells) > maxCells {
		return nil, errManyCells
	}
	return cells, err
}

// holdsNumber tells a number from text that looks like one. It loads the whole sheet, so it is for cells in doubt.
func (s *sheet) holdsNumber(column int) bool {
	cell, _ := excelize.CoordinatesToCellName(column+1, s.row) // both come from the sheet
	kind, err := s.book.GetCellType(s.name, cell)
	return err == nil && (kind == excelize.CellTypeNumber || kind == excelize.CellTypeUnset)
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
	if inDoubt && !s.holdsNumber(column) {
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

// readWorkbook visits every sheet that has the header, so that a month to a sheet loses no month.
func (u *unpacker) readWorkbook(name string, content *io.SectionReader) (err error) {
	if err := checkSheetsEnd(content); err != nil {
		return fileError(name, err)
	}
	book, err := excelize.OpenReader(content, excelize.Options{UnzipSizeLimit: maxWorkbook})
	if err != nil {
		return fileError(name, err)
	}
	defer func() { err = errors.Join(err, book.Close()) }()
	properties, err := book.GetWorkbookProps()
	if err != nil {
		return fileError(name, err)
	}
	names := book.GetSheetList()
	if wanted := u.plans[0].options.Sheet; wanted != "" {
		i := slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, wanted) })
		if i < 0 {
			return fmt.Errorf("%s: no sheet %q; set sheet to one of %q", name, wanted, names)
		}
		names = names[i : i+1]
	}
	var nearest *headerError
	found := false
	for _, sheetName := range names {
		err := u.visit(part{name: fmt.Sprintf("%s, sheet %q", name, sheetName), scan: func(visit func(table) error) error {
			rows, err := book.Rows(sheetName)
			if err != nil {
				return fileError(name, err)
			}
			from1904 := properties.Date1904 != nil && *properties.Date1904
			return errors.Join(visit(&sheet{book: book, name: sheetName, from1904: from1904, rows: rows}), rows.Close())
		}})
		var missing *headerError
		switch {
		case err == nil:
			found = true
		case !errors.As(err, &missing):
			return err
		case missing.nearly && len(names) > 1:
			return fmt.Errorf("%w; or set sheet to the one to read", err)
		case nearest == nil || missing.score > nearest.score:
			nearest = missing
		}
	}
	switch {
	case found:
		return nil
	case nearest == nil:
		return fmt.Errorf("%s: the workbook has no sheet", name)
	}
	return nearest
}

// checkSheetsEnd is needed because excelize takes a sheet that breaks off for one that has ended.
func checkSheetsEnd(content *io.SectionReader) error {
	archive, err := zip.NewReader(content, content.Size())
	if err != nil {
		return err
	}
	for _, member := range archive.File {
		if !strings.HasPrefix(member.Name, "xl/worksheets/") || !strings.HasSuffix(member.Name, ".xml") {
			continue
		}
		xml, err := member.Open()
		if err != nil {
			return err
		}
		_, skipErr := io.CopyN(io.Discard, xml, max(member.FileInfo().Size()-256, 0))
		tail, err := io.ReadAll(xml)
		if err = errors.Join(skipErr, err, xml.Close()); err != nil {
			return err
		}
		if end := strings.TrimSpace(string(tail)); !strings.HasSuffix(end, "worksheet>") && !strings.HasSuffix(end, `main"/>`) {
			return io.ErrUnexpectedEOF
		}
	}
	return nil
}
