package statement

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"payrecon/reconcile"
)

// sink takes the rows of one table after another.
type sink interface {
	// begin starts a table. With again, it replaces the rows added since the last begin.
	begin(file *File, again bool)
	add(row *Row)
}

// read sends a file's rows to the sink, and returns what the file covers.
func (p *Provider) read(ctx context.Context, file *File, into sink) (coverage, error) {
	var covered coverage
	u := unpacker{plans: p.plans, limit: unpackedLimit(file.Size), visit: func(part part) error {
		var dateOrder, decimal side
		for again := false; ; again = true {
			s := &scan{name: part.name, into: into, progress: p.progress}
			if again {
				s.progress = nil
			}
			err := part.scan(func(rows table) error {
				if err := s.start(rows, p.plans, dateOrder, decimal); err != nil {
					return err
				}
				into.begin(file, again)
				return s.readRows(ctx)
			})
			if err != nil {
				return err
			}
			if dateOrder, decimal, err = s.verdicts(); err != nil {
				return err
			}
			if dateOrder == s.dates.order.assumed && decimal == s.numbers.mark.assumed {
				covered = append(covered, s.coverage()...)
				return nil
			}
		}
	}}
	if err := u.unpack(file.Name, file.Size, file.Open, 0); err != nil {
		return nil, err
	}
	if !file.Period.Empty() {
		return coverage{stated(file.Period)}, nil
	}
	return covered, nil
}

// scan is one pass over one table.
type scan struct {
	rowReader
	name     string
	into     sink
	progress func(int)

	width    int // of every data row; 0 until the first
	twins    map[Field]int
	ending   ending
	periods  coverage
	unclosed bool
}

func (s *scan) start(rows table, plans []*plan, dateOrder, decimal side) error {
	h, err := findHeader(rows, plans)
	if missing := (*headerError)(nil); errors.As(err, &missing) {
		missing.place = s.name
		return missing
	} else if err != nil {
		return fileError(fmt.Sprintf("%s: row %d", s.name, rows.rowNumber()), err)
	}
	s.prepare(s.name, rows, h)
	s.dates.order.fixed, s.numbers.mark.fixed = max(h.dateOrder, dateOrder), max(h.decimal, decimal)
	s.twins, s.ending = h.twins(), newEnding(&h)
	if rows.endsMidRow() {
		return fmt.Errorf("%s: the file ends in its header, so it may be cut off; export it again, or end the line", s.name)
	}
	for _, cells := range h.above {
		if h.Marks != nil && !isBlank(cells) {
			if err := s.readMarked(cells); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
		}
	}
	return nil
}

func (s *scan) readRows(ctx context.Context) error {
	const rowsPerCheck = 1 << 14
	for n := 0; ; n++ {
		cells, err := s.rows.next()
		if err == nil {
			err = s.readRow(cells)
		}
		if err == nil && n < rowsPerCheck {
			continue
		}
		if s.progress != nil {
			s.progress(n)
		}
		n = 0
		switch {
		case errors.Is(err, io.EOF) && s.unclosed:
			return fmt.Errorf("%s: no %s row closes the file, so it is cut off; export it again", s.name, s.Marks.Closing)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fileError(fmt.Sprintf("%s: row %d", s.name, s.rows.rowNumber()), err)
		case ctx.Err() != nil:
			return ctx.Err()
		}
	}
}

func (s *scan) readRow(cells []string) error {
	if s.Marks != nil && !isBlank(cells) && strings.TrimSpace(cells[0]) != s.Marks.Data {
		return s.readMarked(cells)
	}
	if len(cells) != s.width {
		if isBlank(cells) || s.isRemark(cells) {
			return nil
		}
		var err error
		if cells, err = s.fit(cells); err != nil {
			return err
		}
	}
	if len(s.twins) > 0 {
		for field, twin := range s.twins {
			if own := s.columns[field]; cells[own] != cells[twin] {
				return fmt.Errorf("two columns are named %s, and they differ; rename one", quote(s.names[own]))
			}
		}
	}
	row, err := s.parse(cells)
	if row.Invalid != "" && row.CreatedAt.IsZero() && s.isNoData(cells) {
		return nil
	}
	if s.ending.looksCut(cells, s.rows.endsMidRow(), s.lastUnreadable) {
		return fmt.Errorf("the file ends in %s without a line end, so it looks cut off; export it again, or end the line if it is whole",
			quote(cells[len(cells)-1]))
	}
	if err == nil && row.Effect != Skip && row.Status != reconcile.Ignored {
		s.into.add(row)
	}
	return err
}

// fit accepts a row whose cell count differs from the header's only by empty columns that all rows share.
// Any other difference may have moved a value into its neighbour's column.
func (s *scan) fit(cells []string) ([]string, error) {
	shared := min(len(cells), len(s.names))
	switch {
	case s.sheet != nil:
		return append(cells, make([]string, len(s.names)-shared)...), nil
	case s.width == 0 && isBlank(cells[shared:]) && isBlank(s.names[shared:]):
		s.width = len(cells)
		return cells, nil
	case len(cells) < len(s.names) && s.rows.endsMidRow():
		return nil, fmt.Errorf("the file is cut off after %d of %d cells; export it again", len(cells), len(s.names))
	}
	return nil, fmt.Errorf("%d cells, where the rows above have %d; a cell that holds the separator must be in quotes",
		len(cells), max(s.width, len(s.names)))
}

// isRemark knows the lines that do not follow the columns: comments, and totals with cells left out.
func (s *scan) isRemark(cells []string) bool {
	first := strings.TrimSpace(cells[0])
	if strings.HasPrefix(first, "# ") && len(cells) < len(s.names) {
		return true
	}
	return len(cells) <= s.columns[CreatedAt] && isTotal(first) || s.repeatsHeader(cells)
}

// isNoData is asked about rows without a readable date.
func (s *scan) isNoData(cells []string) bool {
	if s.repeatsHeader(cells) {
		return true
	}
	said := false
	for _, field := range []Field{PaymentID, AltID, OrderID, Status, Type, CreatedAt} {
		if text := s.row.Text(field); isTotal(text) {
			return true
		} else if text != "" {
			said = true
		}
	}
	return !said || isTotal(cells[0])
}

func (s *scan) repeatsHeader(cells []string) bool {
	return slices.EqualFunc(cells, s.names, func(a, b string) bool { return fold(a) == fold(b) })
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

func (s *scan) verdicts() (dateOrder, decimal side, err error) {
	explain := func(c *choice, doubt, remedy string) error {
		evidence := "no other row decides it"
		if c.proven[first] {
			evidence = "other rows are written both ways"
		}
		return fmt.Errorf("%s: %s %s, and %s; set %s", s.name, c.example, doubt, evidence, remedy)
	}
	dateOrder, ok := s.dates.order.verdict()
	if !ok {
		return 0, 0, explain(&s.dates.order, "may have the day or the month first", "date_order to day_first or month_first")
	}
	if decimal, ok = s.numbers.mark.verdict(); !ok {
		return 0, 0, explain(&s.numbers.mark, "may have three decimals or a thousands separator", "decimal_mark to point or comma")
	}
	return dateOrder, decimal, nil
}

func (s *scan) coverage() coverage {
	if len(s.periods) > 0 {
		return s.periods
	}
	return s.days.coverage()
}
