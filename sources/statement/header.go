package statement

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

const maxRowsAboveHeader = 100

// header places a layout's fields in a table.
type header struct {
	*plan
	names             []string
	columns, fallback [fieldCount]int // -1 where there is none
	missing           []Field
	score             int        // how many required fields it has
	above             [][]string // the rows before it
}

// headerError says that no row has all the required columns.
type headerError struct {
	place  string
	reason string
	score  int
	nearly bool // most of them are there
}

func (e *headerError) Error() string { return e.place + ": " + e.reason }

// findHeader reads up to the first row that has all the columns of a layout. With an error it returns the nearest row.
func findHeader(rows table, plans []*plan) (header, error) {
	var best header
	var above [][]string
	for range maxRowsAboveHeader + 1 {
		cells, err := rows.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return best, err
		}
		names, folded := make([]string, len(cells)), make([]string, len(cells))
		for i, cell := range cells {
			names[i] = strings.Clone(strings.TrimSpace(cell))
			folded[i] = fold(cell)
		}
		for _, p := range plans {
			h := p.locate(names, folded)
			if len(h.missing) == 0 {
				h.above = above
				return h, nil
			}
			if !isBlank(cells) && (best.plan == nil || h.score > best.score) {
				best = h
			}
		}
		above = append(above, names)
	}
	return best, &headerError{reason: best.complaint(), score: best.score, nearly: best.score > 2*len(best.missing)}
}

func (p *plan) locate(names, folded []string) header {
	find := func(headers []string) int {
		for _, name := range headers {
			if i := slices.Index(names, name); i >= 0 {
				return i
			}
			if i := slices.Index(folded, fold(name)); i >= 0 {
				return i
			}
		}
		return -1
	}
	h := header{plan: p, names: names}
	for field := range fieldCount {
		h.columns[field], h.fallback[field] = find(p.Columns[field]), find(p.Fallbacks[field])
		if h.columns[field] < 0 {
			h.columns[field], h.fallback[field] = h.fallback[field], -1
		}
	}
	for _, field := range p.Required {
		if h.columns[field] < 0 || p.Marks != nil && names[0] != p.Marks.Header {
			h.missing = append(h.missing, field)
		}
	}
	h.score = len(p.Required) - len(h.missing)
	return h
}

func (h *header) complaint() string {
	if h.plan == nil {
		return "it is empty, without even a header; export it again"
	}
	var wanted, settings []string
	for _, field := range h.missing {
		wanted = append(wanted, fmt.Sprintf("%q", h.Columns[field][0]))
		settings = append(settings, "columns."+h.name(field))
		if field == Currency || field == Status {
			settings[len(settings)-1] += " (or a fixed " + field.String() + ")"
		}
	}
	remedy := "set " + strings.Join(settings, ", ") + " to the file's own header, or set layout"
	if h.score == 0 {
		remedy += " or encoding"
	}
	return fmt.Sprintf("no column %s among %s; %s", strings.Join(wanted, ", "), quoteUpTo(strings.Join(h.names, ", "), 400), remedy)
}

// twins returns the later columns that have the same header as one in use, by field.
func (h *header) twins() map[Field]int {
	twins := map[Field]int{}
	for field := range fieldCount {
		if i := h.columns[field]; i >= 0 {
			if j := slices.Index(h.names[i+1:], h.names[i]); j >= 0 {
				twins[field] = i + 1 + j
			}
		}
	}
	return twins
}

func isBlank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}

func quote(text string) string { return quoteUpTo(text, 60) }

func quoteUpTo(text string, limit int) string {
	if len(text) > limit {
		return fmt.Sprintf("%q…", strings.ToValidUTF8(text[:limit], ""))
	}
	return fmt.Sprintf("%q", text)
}
