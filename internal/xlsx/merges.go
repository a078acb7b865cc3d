package xlsx

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"strconv"
)

// span is the first and the last row of a merged cell.
type span struct{ top, bottom int }

// merges is what FillMerged keeps from row to row.
type merges struct {
	byColumn map[int][]span // from the top, without those that have been passed; nil until they are needed
	above    []string
	isNumber []bool
	filled   []int
}

// FillMerged gives the current row the values of the cells that are merged into it from above, and returns it with their columns.
// It goes by the row for which it was last called, so it must be called for each row from the first that may hand a value down.
func (r *Rows) FillMerged() (values []string, filled []int, err error) {
	m := &r.merges
	m.filled = m.filled[:0]
	for column, value := range m.above {
		if value == "" || column < len(r.values) && r.values[column] != "" {
			continue
		}
		// A sheet lists its merged cells after its rows. One without gaps is spared that search.
		if m.byColumn == nil {
			if m.byColumn, err = r.book.readMerges(r.sheet); err != nil {
				return nil, nil, err
			}
		}
		if m.reachesInto(r.number, column) {
			r.place(column, value, m.isNumber[column])
			m.filled = append(m.filled, column)
		}
	}
	m.above = append(m.above[:0], r.values...)
	m.isNumber = append(m.isNumber[:0], r.isNumber...)
	return r.values, m.filled, nil
}

func (m *merges) reachesInto(row, column int) bool {
	spans := m.byColumn[column]
	for len(spans) > 0 && spans[0].bottom < row {
		spans = spans[1:]
		m.byColumn[column] = spans
	}
	return len(spans) > 0 && spans[0].top < row
}

// readMerges files each merged cell under its first column, which holds the value.
func (w *Workbook) readMerges(sheet Sheet) (map[int][]span, error) {
	byColumn := map[int][]span{}
	if found, err := w.mentions(sheet.part, []byte("mergeCell")); !found {
		return byColumn, err
	}
	source, err := w.open(sheet.part)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	m := newMarkup(source)
	for m.child(inSheet) {
		if string(m.name) != "mergeCells" {
			continue
		}
		for m.child(inSheet + 1) {
			for name, value := range m.eachAttribute {
				first, last, _ := bytes.Cut(value, []byte(":"))
				if merged := (span{rowOf(first), rowOf(last)}); string(name) == "ref" && merged.bottom > merged.top {
					column := columnOf(first, -1)
					byColumn[column] = append(byColumn[column], merged)
				}
			}
		}
	}
	for _, spans := range byColumn {
		slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.top, b.top) })
	}
	return byColumn, m.finish()
}

// mentions searches a part's bytes, which is several times quicker than walking its elements.
func (w *Workbook) mentions(part string, word []byte) (bool, error) {
	source, err := w.open(part)
	if err != nil {
		return false, err
	}
	defer source.Close()
	buffer := make([]byte, 64<<10)
	for kept := 0; ; {
		n, err := source.Read(buffer[kept:])
		text := buffer[:kept+n]
		switch {
		case bytes.Contains(text, word):
			return true, nil
		case errors.Is(err, io.EOF):
			return false, nil
		case err != nil:
			return false, err
		}
		kept = copy(buffer, text[max(0, len(text)-len(word)):])
	}
}

// rowOf reads the digits of a name such as AB12. It is 0 for a name without any.
func rowOf(name []byte) int {
	row, _ := strconv.Atoi(string(bytes.TrimLeftFunc(name, func(c rune) bool { return c < '0' || c > '9' })))
	return row
}
