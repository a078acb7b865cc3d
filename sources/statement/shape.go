package statement

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"payrecon/reconcile"
)

// fit accepts a row whose cell count differs from the header's only by empty columns that all rows share.
// Any other difference may have moved a value into its neighbour's column.
func (s *scan) fit(cells []string) ([]string, error) {
	shared := min(len(cells), len(s.names))
	switch {
	case s.sheet != nil:
		return append(cells, make([]string, len(s.names)-shared)...), nil
	case s.width == 0 && isBlank(cells[shared:]) && isBlank(s.names[shared:]) && !s.mayHaveSplitAmount(cells):
		s.width = len(cells)
		return cells, nil
	case len(cells) < len(s.names) && s.rows.endsMidRow():
		return nil, fmt.Errorf("the file is cut off after %d of %d cells; export it again", len(cells), len(s.names))
	}
	return nil, fmt.Errorf("%d cells, where the rows above have %d; a cell that holds the separator must be in quotes",
		len(cells), max(s.width, len(s.names)))
}

// mayHaveSplitAmount reports whether a row's extra cell could come from an amount such as 12,50 without quotes.
func (s *scan) mayHaveSplitAmount(cells []string) bool {
	return len(cells) > len(s.names) && slices.ContainsFunc(amountFields, func(field Field) bool {
		i := s.columns[field]
		return i >= 0 && cells[i] != "" && allDigits(cells[i]) && cells[i+1] != "" && isPlain(cells[i+1])
	})
}

// isRemark is true of the lines that do not follow the columns: comments, and totals with cells left out.
func (s *scan) isRemark(cells []string) bool {
	first := strings.TrimSpace(cells[0])
	if strings.HasPrefix(first, "# ") && len(cells) < len(s.names) {
		return true
	}
	return len(cells) <= s.columns[CreatedAt] && isTotal(first) || s.repeatsHeader(cells)
}

// recordFields are those of which a record fills at least one, and in which a total may have its label.
var recordFields = []Field{PaymentID, AltID, OrderID, Status, Type, CreatedAt}

// isNoData reports whether a row without a readable date is something other than a record, such as a total or a repeated header.
func (s *scan) isNoData(cells []string) bool {
	if s.repeatsHeader(cells) {
		return true
	}
	said := false
	for _, field := range recordFields {
		if text := s.row.Text(field); isTotal(text) {
			return true
		} else if text != "" {
			said = true
		}
	}
	if !said {
		s.noteUnlabelled(cells)
	}
	return !said || isTotal(cells[0])
}

// repeatsHeader also starts a new section, since what follows was another export, which may overlap the one above.
func (s *scan) repeatsHeader(cells []string) bool {
	repeats := slices.EqualFunc(cells, s.names, func(a, b string) bool { return fold(a) == fold(b) })
	if repeats {
		s.row.section++
		clear(s.alike)
	}
	return repeats
}

var totalWords = strings.Fields("total totals subtotal sum summe gesamt gesamtsumme razem suma łącznie totaal totale celkem summa")

func isTotal(cell string) bool {
	words := strings.Fields(strings.TrimPrefix(strings.ToLower(cell), "grand "))
	return len(words) > 0 && slices.Contains(totalWords, strings.TrimRight(words[0], ":."))
}

func (s *scan) readMarked(cells []string) error {
	switch mark := strings.TrimSpace(cells[0]); mark {
	case "":
		return errors.New("the row's first cell does not say what kind of row it is")
	case s.Marks.Opening, s.Marks.Closing:
		s.unclosed = mark == s.Marks.Opening
	case s.Marks.Header:
		if !s.repeatsHeader(cells) {
			return errors.New("the columns change in the middle of the file; split it there")
		}
	case s.Marks.Period:
		cells = append(cells, "", "")
		from, fromErr := s.dates.read(strings.TrimSpace(cells[1]), "", "", s.location)
		to, toErr := s.dates.read(strings.TrimSpace(cells[2]), "", "", s.location)
		if fromErr != nil || toErr != nil {
			return fmt.Errorf("the period from %s to %s is unreadable", quote(cells[1]), quote(cells[2]))
		}
		s.periods = append(s.periods, stated(reconcile.Window{From: from.time(), To: to.time().Add(time.Second)}))
	default:
		if !slices.Contains(s.Marks.Skip, mark) {
			return fmt.Errorf("%s is no kind of row in this layout", quote(mark))
		}
	}
	return nil
}
