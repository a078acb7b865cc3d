package desk

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"payrecon/internal/report"
	"payrecon/internal/rollforward"
	"payrecon/internal/store"
	"payrecon/reconcile"
	"payrecon/reconcile/engine"
)

const monthLayout = "2006-01"

// RunFunc makes a run. If it returns both a report and an error, the desk uses the report and ignores the error.
type RunFunc func(context.Context, engine.RunOptions) (*reconcile.Report, error)

// month parses a month such as 2026-12, or the word "last".
func (d *Desk) month(text string) (name string, w reconcile.Window, err error) {
	if text == "last" {
		now := d.Now().In(d.Zone)
		text = now.AddDate(0, 0, -now.Day()).Format(monthLayout)
	}
	if w.From, err = time.ParseInLocation(monthLayout, text, d.Zone); err != nil {
		return "", w, refuse(Invalid, "%q is not a month; write it as 2026-12, or last", report.Clip(text, 80))
	}
	// Where the clocks skip midnight, From is not on the first of the month.
	first, _ := time.Parse(monthLayout, text)
	w.To = time.Date(first.Year(), first.Month()+1, 1, 0, 0, 0, 0, d.Zone)
	return text, w, nil
}

// monthOfRef also takes a month with its revision, such as 2026-12.2.
func (d *Desk) monthOfRef(ref string) (string, error) {
	text, _, _ := strings.Cut(ref, ".")
	month, _, err := d.month(text)
	return month, err
}

func shiftMonth(month string, by int) string {
	first, _ := time.Parse(monthLayout, month) // month has checked it
	return first.AddDate(0, by, 0).Format(monthLayout)
}

// closeOf returns nil if the month was never prepared.
func (d *Desk) closeOf(ctx context.Context, month string) (found *reconcile.Close, err error) {
	err = d.Store.WithClose(ctx, month, func(c *reconcile.Close, _ store.Frozen) error {
		found = c
		return nil
	})
	return found, err
}

// CloseMonth reconciles a month and freezes its figures. If the month is already frozen, it records adjustments instead; with again, it
// replaces figures that are not yet approved. If the person's name is not trusted, the close is a draft.
func (d *Desk) CloseMonth(ctx context.Context, by Person, month string, again bool, read RunFunc) error {
	name, err := personName(by.Name)
	if err != nil {
		return err
	}
	if !d.trustsName(by) {
		name = reconcile.SystemActor
	}
	return d.closeAs(ctx, name, month, again, read)
}

// DraftMonth is CloseMonth for an unattended job. The figures still need both signatures. It also looks for adjustments to earlier months.
func (d *Desk) DraftMonth(ctx context.Context, month string, again bool, read RunFunc) error {
	if err := d.closeAs(ctx, reconcile.SystemActor, month, again, read); err != nil {
		return err
	}
	month, _, _ = d.month(month) // closeAs has checked it
	_, err := d.recheckBefore(ctx, month, d.Now(), read)
	return err
}

func (d *Desk) closeAs(ctx context.Context, name, month string, again bool, read RunFunc) error {
	month, w, err := d.month(month)
	if err != nil {
		return err
	}
	last, err := d.closeOf(ctx, month)
	switch {
	case err != nil:
		return err
	case last == nil:
		return d.prepare(ctx, name, month, 0, engine.RunOptions{Window: w}, read)
	case !again:
		return d.adjust(ctx, name, month, read)
	case last.Approved.By != "":
		return refuse(Conflict, "%s is approved, so its figures never change; `payrecon close %[1]s` records later changes as adjustments", month)
	}
	return d.prepare(ctx, name, month, last.Revision, engine.RunOptions{Window: w}, read)
}

// How many earlier months the schedule looks through for adjustments.
const monthsToRecheck = 3

// CloseOnSchedule drafts the month that contains within, unless it is already prepared. It then looks for adjustments to the earlier
// months that have not been read since slot, the schedule's time, and returns those months.
func (d *Desk) CloseOnSchedule(ctx context.Context, within, slot time.Time, read RunFunc) (drafted bool, rechecked []string, err error) {
	month, w, err := d.month(within.In(d.Zone).Format(monthLayout))
	if err != nil {
		return false, nil, err
	}
	last, err := d.closeOf(ctx, month)
	if err == nil && last == nil {
		err = d.prepare(ctx, reconcile.SystemActor, month, 0, engine.RunOptions{Window: w, DryRun: true}, read)
		drafted = err == nil
		if !drafted {
			// Another replica may have drafted it first. That one also reads the earlier months.
			if other, _ := d.closeOf(ctx, month); other != nil {
				return false, nil, nil
			}
		}
	}
	if err != nil {
		return false, nil, err
	}
	rechecked, err = d.recheckBefore(ctx, month, slot, read)
	return drafted, rechecked, err
}

// recheckBefore reads again the closes before a month that nobody has read since the time. The oldest is first,
// since each opens with the closing of the one before.
func (d *Desk) recheckBefore(ctx context.Context, month string, since time.Time, read RunFunc) (rechecked []string, failures error) {
	for back := monthsToRecheck; back >= 1; back-- {
		c, err := d.closeOf(ctx, shiftMonth(month, -back))
		if err == nil && c != nil && c.CheckedAt.Before(since) {
			if err = d.adjust(ctx, reconcile.SystemActor, c.Month, read); err == nil {
				rechecked = append(rechecked, c.Month)
			}
		}
		failures = errors.Join(failures, err)
	}
	return rechecked, failures
}

func (d *Desk) prepare(ctx context.Context, by, month string, revision int64, options engine.RunOptions, read RunFunc) error {
	if end := options.Window.To; d.Now().Before(end) {
		return refuse(Invalid, "%s has not ended, and can be closed from %s; to check it so far, use `payrecon run --month %[1]s`",
			month, end.Format("2006-01-02 15:04 MST"))
	}
	earlier, err := d.earlierBalances(ctx, month)
	if err != nil {
		return err
	}
	options.OpeningKnown = earlier.KnownOpenings()
	rollForward := func(details *reconcile.MonthDetails) []reconcile.Balance {
		return rollforward.Balances(details, earlier)
	}
	options.Close = &engine.Closing{Month: month, RollForward: rollForward}
	r, err := d.readMonth(ctx, month+" cannot be closed", options, read)
	if err == nil && options.DryRun && changesBalanceCase(r) {
		// A schedule's run of the month has not looked at the balances, and only a real run stores a case.
		options.DryRun = false
		r, err = d.readMonth(ctx, month+" cannot be closed", options, read)
	}
	if err != nil {
		return err
	}
	if r.Changes().Fixed > 0 {
		// The run read the orders before it fixed them, so read the month again to freeze them as they now stand.
		options.DryRun = true
		fixed, err := d.readMonth(ctx, month+" cannot be closed", options, read)
		if err != nil {
			return err
		}
		fixed.RunID, r = r.RunID, fixed
	}
	replaced, err := d.closeOf(ctx, month)
	if err != nil {
		return err
	}
	balances := rollForward(&r.Month)
	err = d.Store.PrepareClose(ctx, month, shiftMonth(month, -1), revision, store.Preparation{
		By: by, Report: d.restrictToMonth(r, options.Window), Balances: balances, Ties: rollforward.Ties(r),
	})
	if err != nil {
		return explainCloseConflict(month, err)
	}
	if err := d.settleArrivals(ctx, by, month, r); err != nil || replaced == nil {
		return err
	}
	return d.carryForward(ctx, by, month, replaced.Latest, balances, read)
}

// changesBalanceCase reports whether a dry run would have opened, revised or closed the case of a balance.
func changesBalanceCase(r *reconcile.Report) bool {
	return slices.ContainsFunc(slices.Concat(r.Findings, r.Cleared), func(f *reconcile.Finding) bool {
		return f.Kind == reconcile.BalanceMismatch && f.Changed
	})
}

// readMonth fails unless every source covers the whole month. An ordinary run is less strict, and accepts a provider whose data lag.
func (d *Desk) readMonth(ctx context.Context, refusal string, options engine.RunOptions, read RunFunc) (*reconcile.Report, error) {
	options.Movements = true
	r, err := read(ctx, options)
	if r == nil {
		return nil, err
	}
	if p := r.OwnProblem(); p != nil {
		return nil, refuse(Conflict, "%s: the run was incomplete: %s: %s", refusal, p.Source, p.Error)
	}
	// What other runs have failed to read does not keep the month from being closed, only from being all clear.
	for _, p := range r.Problems {
		r.Unread = append(r.Unread, p.Source+": "+p.Error)
		r.Notes = append(r.Notes, p.Source+": "+p.Error)
	}
	r.Problems = nil
	for _, c := range r.Coverage {
		if !c.Listed || !c.Gaps && !c.Window.From.After(r.Window.From) && !c.Window.To.Before(r.Window.To) {
			continue
		}
		lack := "cover only " + report.Period(c.Window, d.Zone)
		if c.Window.Empty() {
			lack = "cover none of it"
		} else if !c.Window.From.After(r.Window.From) && !c.Window.To.Before(r.Window.To) {
			lack = "have gaps"
		}
		data := "data of " + c.Provider
		if c.Topic != "" {
			data = string(c.Topic) + "s of " + cmp.Or(c.Provider, "the books")
		}
		notes := slices.DeleteFunc(slices.Clone(r.Notes), func(note string) bool { return !strings.HasPrefix(note, c.Provider+": ") })
		return nil, refuse(Conflict, "%s: the month is incomplete: the %s %s. Wait for the provider or add the missing statements; "+
			"if files lack only days without payments, state their `period`%s", refusal, data, lack, strings.Join(append([]string{""}, notes...), ". "))
	}
	return r, nil
}

func explainCloseConflict(month string, err error) error {
	if errors.Is(err, store.ErrCloseChanged) {
		return refuse(Conflict, "someone else has just worked on the close of %s; look at it, and try again if need be", month)
	}
	return err
}

func notClosed(month string) error {
	return refuse(NotFound, "%s has not been prepared; start with `payrecon close %[1]s`", month)
}

// CloseReport is Report for a month's close.
func (d *Desk) CloseReport(ctx context.Context, ref string, use func(*report.Document) error) error {
	_, revision, _ := strings.Cut(ref, ".")
	month, err := d.monthOfRef(ref)
	if err != nil {
		return err
	}
	result := notClosed(month)
	err = d.Store.WithClose(ctx, month, func(c *reconcile.Close, frozen store.Frozen) error {
		result = nil
		if revision != "" && !c.HasRef(month+"."+revision) {
			return refuse(NotFound, "the figures of %s are now those of %s", month, c.Ref())
		}
		document := d.document(frozen.Cases)
		document.Close, document.Movements, document.Lines = c, frozen.Movements, frozen.Lines
		document.SignIn = d.SignIn
		return use(document)
	})
	return cmp.Or(err, result)
}
