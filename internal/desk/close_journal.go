package desk

import (
	"context"
	"errors"
	"slices"

	"payrecon/internal/journal"
	"payrecon/internal/report"
)

// CloseLines is CloseReport for what needs the close's balance lines.
func (d *Desk) CloseLines(ctx context.Context, ref string, use func(*report.Document) error) error {
	return d.CloseReport(ctx, ref, func(document *report.Document) error {
		if c := document.Close; !c.HasBalances {
			return refuse(Conflict, "an earlier release froze %s without its fees and balances, so it has no journal and no rows of movements; "+
				"if it is not yet approved, `payrecon close %[1]s --again` adds them", c.Month)
		}
		return use(document)
	})
}

// WithJournal calls use with the journal of a close, which is valid until use returns.
func (d *Desk) WithJournal(ctx context.Context, ref string, options journal.Options, use func(*journal.Journal) error) error {
	if !slices.Contains(journal.Groupings, options.By) {
		return refuse(Invalid, "a journal is by one of %v, not %q", journal.Groupings, report.Clip(string(options.By), 80))
	}
	elsewhere, err := d.adjustedArrivalsAround(ctx, ref)
	if err != nil {
		return err
	}
	err = d.CloseLines(ctx, ref, func(document *report.Document) error {
		c := document.Close
		if options.AdjustmentsFrom < 0 || options.AdjustmentsFrom > len(c.LateLines) {
			return refuse(NotFound, "the journal of %s has %s, so none is number %d", c.Month, report.Count(len(c.LateLines), "adjustment"), options.AdjustmentsFrom)
		}
		return use(&journal.Journal{Close: c, Lines: document.Lines, Zone: document.Zone, Settings: d.Journal, Options: options, Elsewhere: elsewhere})
	})
	if unfit, ok := errors.AsType[*journal.CannotHold](err); ok {
		return refuse(Invalid, "%s", unfit.Reason)
	}
	return err
}
