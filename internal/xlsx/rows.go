package xlsx

import (
	"io"
	"strconv"
)

// The size of a sheet.
const (
	maxRows    = 1 << 20
	maxColumns = 1 << 14
)

// The depths of <worksheet><sheetData><row><c>.
const (
	inSheet = iota + 1
	inData
	inRow
	inCell
)

// Rows reads one sheet.
type Rows struct {
	book     *Workbook
	sheet    Sheet
	source   io.Closer
	markup   *markup
	shared   *sharedTexts
	paddings paddings

	number int // of the current row
	// ahead is the number of the row at whose start the markup stands, or 0. The sheet leaves out the empty rows before it.
	ahead int

	values     []string
	isNumber   []bool
	uncomputed []int
	scratch    []byte
	merges     merges
}

// Rows starts before a sheet's first row. The caller closes the result.
func (w *Workbook) Rows(sheet Sheet) (*Rows, error) {
	source, err := w.open(sheet.part)
	if err != nil {
		return nil, err
	}
	m := newMarkup(source)
	for m.child(inSheet) {
		if string(m.name) == "sheetData" {
			break
		}
	}
	return &Rows{book: w, sheet: sheet, source: source, markup: m, shared: &w.shared, paddings: w.paddings}, nil
}

func (r *Rows) Close() error { return r.source.Close() }

// Number is that of the current row, from 1.
func (r *Rows) Number() int { return r.number }

// HoldsNumber tells a number in the current row from text that looks like one. Columns count from 0.
func (r *Rows) HoldsNumber(column int) bool { return column < len(r.isNumber) && r.isNumber[column] }

// Uncomputed returns the current row's columns that hold a formula without its result. Their values are empty.
func (r *Rows) Uncomputed() []int { return r.uncomputed }

// Next returns a row's values up to the last that is not empty, and io.EOF once the sheet has proved whole.
// The slice is valid until it is called again.
func (r *Rows) Next() ([]string, error) {
	r.number++
	r.values = r.values[:0]
	r.isNumber = r.isNumber[:0]
	r.uncomputed = r.uncomputed[:0]
	if r.ahead == 0 && !r.findRow() {
		if err := r.markup.finish(); err != nil {
			return nil, err
		}
		return nil, io.EOF
	}
	if r.ahead > r.number {
		return nil, nil
	}
	r.ahead = 0
	for column := 0; r.markup.child(inRow); {
		if string(r.markup.name) == "c" {
			column = r.readCell(column) + 1
		}
	}
	if r.markup.err != nil {
		return nil, r.markup.err
	}
	return r.values, nil
}

func (r *Rows) findRow() bool {
	m := r.markup
	for m.child(inData) {
		if string(m.name) != "row" {
			continue
		}
		r.ahead = r.number
		for name, value := range m.eachAttribute {
			if string(name) == "r" {
				stated, err := strconv.Atoi(string(value))
				if err != nil || stated > maxRows {
					m.fail(damaged("a row has an impossible number"))
				}
				r.ahead = max(r.ahead, stated)
			}
		}
		return m.err == nil
	}
	return false
}

// readCell returns the cell's column, which is the given one unless the cell names another.
func (r *Rows) readCell(column int) int {
	m := r.markup
	isNumber, isShared := true, false
	var digits int
	var hasFormula, hasResult bool
	for name, value := range m.eachAttribute {
		switch string(name) {
		case "r":
			column = columnOf(value, column)
		case "s":
			digits = r.paddings[string(value)]
		case "t":
			isNumber = string(value) == "n" || len(value) == 0
			isShared = string(value) == "s"
		}
	}
	text := r.scratch[:0]
	for m.child(inCell) {
		// Some programs write a text both ways.
		switch name := string(m.name); {
		case name == "v" && len(text) == 0:
			text = m.appendText(text)
			hasResult = !isNumber // a text may be empty
		case name == "f":
			hasFormula = true
		case name == "is":
			text = appendRichText(text[:0], m)
			isNumber, isShared = false, false
			hasResult = true
		}
	}
	r.scratch = text
	if hasFormula && !hasResult && len(text) == 0 {
		r.uncomputed = append(r.uncomputed, column)
	}
	if isNumber {
		r.place(column, pad(string(text), digits), true)
	} else if !isShared || len(text) == 0 {
		r.place(column, string(text), false)
	} else if value, found := r.shared.find(text); found {
		r.place(column, value, false)
	} else {
		m.fail(damaged("a cell refers to a text that the workbook lacks"))
	}
	return column
}

func (r *Rows) place(column int, value string, isNumber bool) {
	switch {
	case value == "":
	case column < 0 || column >= maxColumns:
		r.markup.fail(damaged("a cell has an impossible name"))
	case column < len(r.values) && r.values[column] != "":
		r.markup.fail(damaged("a cell has two values"))
	default:
		for len(r.values) <= column {
			r.values = append(r.values, "")
			r.isNumber = append(r.isNumber, false)
		}
		r.values[column] = value
		r.isNumber[column] = isNumber
	}
}

// columnOf reads the letters of a name such as AB12. It is negative for a name without any.
func columnOf(name []byte, unnamed int) int {
	if len(name) == 0 {
		return unnamed
	}
	const lowerCase = 'a' - 'A'
	column := 0
	for _, c := range name {
		if letter := c | lowerCase; letter >= 'a' && letter <= 'z' && column <= maxColumns {
			column = column*26 + int(letter-'a') + 1
		}
	}
	return column - 1
}
