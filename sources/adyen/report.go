package adyen

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"payrecon/sources/statement"
)

// report is a download, trimmed to a layout's columns and grouped by payment.
type report struct {
	name     string
	header   []byte // a CSV line
	entries  []entry
	lastDate string // of any row, as written
}

// entry is what one report says of one payment.
type entry struct {
	id, orderRef string
	opens        bool   // it has the payment's first row, so no earlier report has any
	rows         []byte // CSV lines
}

// trim keeps the layout's columns, and those of more that the report has.
func trim(name string, content []byte, layout *statement.Layout, more []string) (*report, error) {
	in := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(content, []byte("\uFEFF"))))
	in.ReuseRecord = true
	header, err := in.Read()
	if err != nil {
		return nil, fmt.Errorf("%s is empty or no CSV (%w); check base_url", name, err)
	}
	var kept []int
	column := map[statement.Field]int{}
	for _, field := range slices.Sorted(maps.Keys(layout.Columns)) {
		if i := slices.Index(header, layout.Columns[field][0]); i >= 0 {
			kept = append(kept, i)
			column[field] = i
		} else if slices.Contains(layout.Required, field) {
			return nil, fmt.Errorf("%s has no column %q; add it to the report in the Customer Area, and generate the report again",
				name, layout.Columns[field][0])
		}
	}
	for _, name := range more {
		if i := slices.Index(header, name); i >= 0 {
			kept = append(kept, i)
		}
	}
	var line bytes.Buffer
	out, cells := csv.NewWriter(&line), make([]string, len(kept))
	appendLine := func(to []byte, row []string) []byte {
		for i, from := range kept {
			cells[i] = row[from]
		}
		line.Reset()
		_ = out.Write(cells) // a buffer takes everything
		out.Flush()
		return append(to, line.Bytes()...)
	}

	r := &report{name: name, header: appendLine(nil, header)}
	idAt, refAt, typeAt, dateAt := column[statement.PaymentID], column[statement.OrderID], column[statement.Type], column[statement.CreatedAt]
	customerAt, hasCustomer := column[statement.CustomerID]
	places := map[string]int{}
	for {
		row, err := in.Read()
		if errors.Is(err, io.EOF) {
			return r, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s is cut off or damaged (%w); the next run downloads it again", name, err)
		}
		if hasCustomer && isEmail(row[customerAt]) {
			row[customerAt] = ""
		}
		id := strings.TrimSpace(row[idAt])
		if id == "" {
			id = name // rows of no payment stay with their report
		}
		i, seen := places[id]
		if !seen {
			i = len(r.entries)
			id = strings.Clone(id)
			places[id] = i
			r.entries = append(r.entries, entry{id: id, opens: id == name})
		}
		e := &r.entries[i]
		if e.orderRef == "" {
			e.orderRef = strings.Clone(strings.TrimSpace(row[refAt]))
		}
		e.opens = e.opens || row[typeAt] == received
		e.rows = appendLine(e.rows, row)
		r.lastDate = max(r.lastDate, row[dateAt])
	}
}
