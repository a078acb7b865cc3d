package statement

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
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
	// needsNewExport is set when no mapping could stand in for a missing column.
	needsNewExport, lacksOnlyCurrency bool
	rows                              [][]string // those that were tried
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
		names := make([]string, len(cells))
		for i, cell := range cells {
			names[i] = strings.Clone(strings.TrimSpace(cell))
		}
		folded := foldAll(names)
		for _, p := range plans {
			h := p.locate(names, folded)
			if len(h.missing) == 0 {
				h.above = above
				return h, nil
			}
			if !isBlank(cells) && (best.plan == nil || h.isNearerThan(&best)) {
				best = h
			}
		}
		above = append(above, names)
	}
	best.above = above
	return best, &headerError{
		score: best.score, nearly: best.isNear(), needsNewExport: best.isNear() && best.Remedies != nil,
		lacksOnlyCurrency: slices.Equal(best.missing, []Field{Currency}), rows: above,
	}
}

func (h *header) widest() (cells int) {
	for _, row := range h.above {
		cells = max(cells, len(row))
	}
	return cells
}

func foldAll(names []string) []string {
	folded := make([]string, len(names))
	for i, name := range names {
		folded[i] = fold(name)
	}
	return folded
}

// isNear reports whether most of the required columns are there.
func (h *header) isNear() bool { return h.score > 2*len(h.missing) }

// isNearerThan lets a layout that the user did not ask for count only if it lacks a single column, and nothing is mapped.
func (h *header) isNearerThan(other *header) bool {
	if h.onTrial && (!h.isNear() || len(h.missing) > 1 || len(h.options.Columns) > 0 && h.Remedies == nil) {
		return false
	}
	return h.score > other.score || h.score == other.score && len(h.missing) < len(other.missing)
}

func (p *plan) locate(names, folded []string) header {
	find := func(headers []spelling) int {
		for _, name := range headers {
			if i := slices.Index(names, name.written); i >= 0 {
				return i
			}
			if i := slices.Index(folded, name.folded); i >= 0 {
				return i
			}
		}
		return -1
	}
	h := header{plan: p, names: names}
	for field := range fieldCount {
		h.columns[field], h.fallback[field] = find(p.headers[field]), find(p.fallbacks[field])
		if h.columns[field] < 0 {
			h.columns[field], h.fallback[field] = h.fallback[field], -1
		}
	}
	for field, synonyms := range p.Synonyms {
		_, mapped := p.options.Columns[p.name(field)]
		if i := find(spellings(synonyms)); !mapped && h.columns[field] < 0 && !slices.Contains(h.columns[:], i) {
			h.columns[field] = i
		}
	}
	for _, field := range p.Required {
		standIn := p.Remedies[field] != "" && h.columns[field] == h.columns[MovementID]
		if h.columns[field] < 0 || standIn || p.Marks != nil && names[0] != p.Marks.Header {
			h.missing = append(h.missing, field)
		}
	}
	if h.isLedger() && h.columns[Status] == h.columns[Type] {
		h.columns[Status] = -1 // it was mapped before the file was read as a ledger
	}
	h.score = len(p.Required) - len(h.missing)
	return h
}

func (h *header) complaint() string {
	if h.plan == nil {
		return "it is empty, without even a header; export it again"
	}
	if name, layout := recognize(h.above); layout != nil && len(h.options.Columns) == 0 {
		return fmt.Sprintf("it is %s; set layout: %s", layout.Title, name)
	}
	if names := strings.Join(h.names, ", "); !utf8.ValidString(names) || strings.Contains(names, "\x00") {
		return fmt.Sprintf("its header %s is not UTF-8; set encoding, such as windows-1252 or utf-16le", quote(names))
	}
	var wanted, settings, remedies []string
	for _, field := range h.missing {
		wanted = append(wanted, fmt.Sprintf("%q", h.Columns[field][0]))
		switch {
		case h.Remedies[field] != "" && h.isNear():
			remedies = append(remedies, h.Remedies[field])
			wanted[len(wanted)-1] = fmt.Sprintf("%q", h.original.Columns[field][0])
		case field == Currency || field == Status:
			settings = append(settings, fmt.Sprintf("columns.%s (or a fixed %[1]s)", field))
		default:
			settings = append(settings, "columns."+h.name(field))
		}
	}
	if len(remedies) == 0 {
		remedies = []string{"set " + strings.Join(settings, ", ") + " to the file's own header" + h.alsoWanted()}
	}
	lacks := "no column"
	if h.isNear() && h.Title != "" {
		lacks = "it looks like " + h.Title + ", but has no column"
	}
	return fmt.Sprintf("%s %s among %s; %s", lacks, strings.Join(wanted, ", "), quoteUpTo(strings.Join(h.names, ", "), 400), strings.Join(remedies, ", "))
}

// alsoWanted names the optional columns without which a file would be read, but less well than it could be.
func (h *header) alsoWanted() string {
	var settings []string
	for _, field := range []Field{PaymentID, OrderID, Status, Time, Zone} {
		if h.columns[field] < 0 && len(h.Columns[field]) > 0 && !slices.Contains(h.missing, field) {
			settings = append(settings, "columns."+h.name(field))
		}
	}
	if len(settings) == 0 {
		return ""
	}
	return ", and " + strings.Join(settings, ", ") + " if it has them"
}

// twins returns the later columns that have the same header as one in use, by field.
func (h *header) twins() map[Field]int {
	twins := map[Field]int{}
	for field := range fieldCount {
		if i := h.columns[field]; i >= 0 && !field.isOnlyForLines() {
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
