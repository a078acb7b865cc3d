package statement

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"payrecon/reconcile"
)

// sink takes the rows of one table after another, also those that belong to no payment.
type sink interface {
	// begin starts a table. With again, it replaces the rows added since the last begin.
	begin(file *File, h *header, again bool)
	add(row *Row)
}

// verdicts are what only a whole table shows about how to read it.
type verdicts struct {
	dateOrder, decimal side
	signed             bool
}

// read sends a file's rows to the sink, and sums the file up.
func (p *Provider) read(ctx context.Context, file *File, into sink) (summary, error) {
	var all summary
	u := unpacker{plans: p.plans, limit: unpackedLimit(file.Size), visit: func(part part) error {
		s, err := p.readTable(ctx, file, part, into)
		if err == nil {
			all.add(s.summary(file))
		}
		return err
	}}
	if err := u.unpack(file.Name, file.Size, file.Open, 0); err != nil {
		return summary{}, err
	}
	all.unreadSheets = u.unreadSheets
	if !file.Period.Empty() {
		all.Coverage = coverage{stated(file.Period)}
	}
	all.Coverage = all.Coverage.statedUntil(file.SavedAt)
	return all, nil
}

// readTable reads a table again if its later rows disprove what was assumed for the first, or show that some were captured in part.
func (p *Provider) readTable(ctx context.Context, file *File, part part, into sink) (*scan, error) {
	var known verdicts
	var capturedInPart map[int]bool
	for again := false; ; again = true {
		s := &scan{name: part.name, into: into, progress: p.progress}
		s.capturedInPart = capturedInPart
		if again {
			s.progress = nil
		}
		err := part.scan(func(rows table) error {
			if err := s.start(rows, p.plans, known); err != nil {
				return err
			}
			into.begin(file, &s.header, again)
			return s.readRows(ctx)
		})
		if err != nil {
			return nil, err
		}
		found, err := s.verdicts()
		if err != nil {
			return nil, err
		}
		if found == (verdicts{s.dates.order.assumed, s.numbers.mark.assumed, s.signed}) {
			if capturedInPart != nil {
				return s, nil
			}
			capturedInPart = s.conversions.capturedInPart()
			if len(capturedInPart) == 0 {
				return s, nil
			}
		}
		known = verdicts{max(known.dateOrder, found.dateOrder), max(known.decimal, found.decimal), found.signed}
	}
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
	// changed is the latest change of any row, and undated says that a row has no readable date.
	changed             time.Time
	undated, hasPayouts bool

	refundColumns refundColumns
	unlabelled    unlabelledRows
}

func (s *scan) start(rows table, plans []*plan, known verdicts) error {
	h, err := findHeader(rows, plans)
	if missing := (*headerError)(nil); errors.As(err, &missing) {
		missing.place = s.name
		missing.reason = h.complaint()
		return missing
	} else if err != nil {
		return fileError(fmt.Sprintf("%s: row %d", s.name, rows.rowNumber()), err)
	}
	s.prepare(s.name, rows, h)
	s.addRowChecks()
	s.dates.order.fixed, s.numbers.mark.fixed = max(h.dateOrder, known.dateOrder), max(h.decimal, known.decimal)
	s.signed = known.signed || h.Signs >= SignsAlways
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

// addRowChecks puts the checks that few generic tables need in the place of Adjust, so that they cost the others nothing.
func (s *scan) addRowChecks() {
	s.refundColumns.all = findRefundColumns(&s.header)
	ofMoneyBack := s.original == generic && s.sheet != nil && isOfMoneyBack(s.sheet.name)
	if len(s.refundColumns.all) == 0 && !ofMoneyBack {
		return
	}
	own := *s.plan
	own.Adjust = func(*Row) {
		s.watchRefundColumns()
		if ofMoneyBack {
			s.rejectSale()
		}
	}
	s.plan = &own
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
	if s.sheet != nil {
		var err error
		if cells, err = s.fillMerged(cells); err != nil {
			return err
		}
		if err := s.checkFormulas(cells); err != nil {
			return err
		}
	}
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
	unended := s.rows.endsMidRow()
	if unended && !row.Effect.isOtherBusiness() && s.ending.mayBeCut(cells) {
		s.addCaveat(fmt.Sprintf("%s ends in %s without a line end, so that cell may be cut off.", printable(s.name), quote(cells[len(cells)-1])),
			"Move no money yet. Export the file again, or end its last line if it is whole.")
	}
	if s.ending.looksCut(cells, unended, s.lastUnreadable) {
		return fmt.Errorf("the file ends in %s without a line end, so it looks cut off; export it again, or end the line if it is whole",
			quote(cells[len(cells)-1]))
	}
	if err != nil {
		return err
	}
	if row.Status == reconcile.Ignored {
		row.Effect = Skip
	}
	s.changed = later(s.changed, row.ChangedAt)
	s.undated = s.undated || row.CreatedAt.IsZero()
	s.hasPayouts = s.hasPayouts || row.Effect == Payout
	s.into.add(row)
	return nil
}

func (s *scan) verdicts() (verdicts, error) {
	if s.lacksCurrency {
		return verdicts{}, fmt.Errorf("%s: %w", s.name, errNoCurrency)
	}
	explain := func(c *choice, doubt, remedy string) error {
		evidence := "no other row decides it"
		if c.proven[first] {
			evidence = "other rows are written both ways"
		}
		return fmt.Errorf("%s: %s %s, and %s; set %s", s.name, c.example, doubt, evidence, remedy)
	}
	for _, ids := range s.floatIDs {
		if _, ok := ids.verdict(); !ok {
			return verdicts{}, explain(&ids, "may be a whole number that a program gave a decimal", "float_ids to keep or trim")
		}
	}
	dateOrder, ok := s.dates.order.verdict()
	if !ok {
		return verdicts{}, explain(&s.dates.order, "may have the day or the month first", "date_order to day_first or month_first")
	}
	decimal, ok := s.numbers.mark.verdict()
	if !ok {
		return verdicts{}, explain(&s.numbers.mark, "may have three decimals or a thousands separator", "decimal_mark to point or comma")
	}
	return verdicts{dateOrder, decimal, s.signed || s.sawDebit && s.sawUnsignedDebit}, cmp.Or(s.unlabelled.verdict(s.name), s.refundColumns.verdict())
}

func (s *scan) coverage(file *File) coverage {
	if len(s.periods) > 0 || s.Partial {
		return s.periods
	}
	if s.width == 0 && s.sheet == nil {
		named := daysInName(file, s.location)
		for i := range named {
			named[i].EmptyFile = printable(file.Name)
		}
		return named
	}
	return s.days.coverage(file.SavedAt)
}
