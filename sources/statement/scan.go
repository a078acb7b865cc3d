package statement

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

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
				covered = append(covered, s.coverage(file)...)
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
	s.twins = h.twins()
	s.ending = newEnding(&h)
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
	for n := 0; ; {
		cells, err := s.rows.next()
		if err == nil {
			n++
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
	if len(cells) != s.width || s.width == 0 {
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

func (s *scan) verdicts() (dateOrder, decimal side, err error) {
	explain := func(c *choice, doubt, remedy string) error {
		evidence := "no other row decides it"
		if c.proven[first] {
			evidence = "other rows are written both ways"
		}
		return fmt.Errorf("%s: %s %s, and %s; set %s", s.name, c.example, doubt, evidence, remedy)
	}
	for _, ids := range s.floatIDs {
		if _, ok := ids.verdict(); !ok {
			return 0, 0, explain(&ids, "may be a whole number that a program gave a decimal", "float_ids to keep or trim")
		}
	}
	dateOrder, ok := s.dates.order.verdict()
	if !ok {
		return 0, 0, explain(&s.dates.order, "may have the day or the month first", "date_order to day_first or month_first")
	}
	decimal, ok = s.numbers.mark.verdict()
	if !ok {
		return 0, 0, explain(&s.numbers.mark, "may have three decimals or a thousands separator", "decimal_mark to point or comma")
	}
	return dateOrder, decimal, nil
}

func (s *scan) coverage(file *File) coverage {
	if len(s.periods) > 0 || s.Partial {
		return s.periods
	}
	if s.width == 0 && s.sheet == nil {
		return daysInName(file, s.location)
	}
	return s.days.coverage(file.SavedAt)
}
