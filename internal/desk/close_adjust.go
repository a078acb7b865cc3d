package desk

import (
	"context"
	"slices"

	"payrecon/internal/rollforward"
	"payrecon/internal/store"
	"payrecon/reconcile"
	"payrecon/reconcile/engine"
)

// closeRecords is all that a close has: what was frozen, and what was added since.
type closeRecords struct {
	close     *reconcile.Close
	movements []reconcile.Movement
	lines     []reconcile.BalanceLine
}

// loadCloseRecords has a nil close if the month was never prepared.
func (d *Desk) loadCloseRecords(ctx context.Context, month string) (r closeRecords, err error) {
	err = d.Store.WithClose(ctx, month, func(c *reconcile.Close, frozen store.Frozen) (err error) {
		r.close = c
		// Sizing the lists at once saves copying them as they grow. A provider's movement mostly has one line.
		var movements, ofProviders int
		for _, f := range c.Figures {
			movements += f.Records
			if f.Provider != "" {
				ofProviders += f.Records
			}
		}
		if r.movements, err = collect(frozen.Movements, movements+len(c.Adjustments)); err != nil {
			return err
		}
		r.lines, err = collect(frozen.Lines, ofProviders+len(c.LateLines))
		for _, a := range c.Adjustments {
			r.movements = append(r.movements, a.Movement)
		}
		for _, late := range c.LateLines {
			r.lines = append(r.lines, late.BalanceLine)
		}
		return err
	})
	return r, err
}

// adjust reads a month again, with a dry run unless the case of a balance must change. It leaves alone one that was never prepared.
func (d *Desk) adjust(ctx context.Context, by, month string, read RunFunc) error {
	known, err := d.loadCloseRecords(ctx, month)
	if err != nil || known.close == nil {
		return err
	}
	earlier, err := d.earlierBalances(ctx, month)
	if err != nil {
		return err
	}
	earlier.Frozen = known.close.Latest
	refusal := month + " stays as it is, because it cannot be read again"
	options, err := d.rereadOptions(known, refusal)
	if err != nil {
		return err
	}
	options.OpeningKnown = earlier.KnownOpenings()
	rollForward := func(details *reconcile.MonthDetails) []reconcile.Balance {
		return rollforward.Balances(details, earlier)
	}
	if known.close.HasBalances {
		options.Close = &engine.Closing{Month: month, RollForward: rollForward}
	}
	r, err := d.readMonth(ctx, refusal, options, read)
	if err != nil {
		return err
	}
	if len(options.RecallPayouts) > 0 && !slices.ContainsFunc(r.Coverage, func(c reconcile.Covered) bool { return c.Topic == reconcile.PayoutTopic }) {
		return refuse(Conflict, "%s: its figures have payouts, and `payouts` is no longer configured", refusal)
	}
	if lost := providerWithoutItems(known.close.Latest, r.Month.Listings); lost != nil {
		return refuse(Conflict, "%s: %s no longer shows its fees: %s", refusal, lost.Provider, lost.Unproved)
	}
	if changesBalanceCase(r) {
		// Only a real run stores a case. It comes first, so that no difference is recorded without one.
		options.DryRun = false
		if _, err := d.readMonth(ctx, refusal, options, read); err != nil {
			return err
		}
	}
	changes := store.CloseChanges{Found: reconcile.Signature{By: by, At: r.StartedAt}, Movements: reconcile.Corrections(known.movements, r.Movements)}
	if known.close.HasBalances {
		changes.Lines = rollforward.Corrections(known.lines, r.Month.Lines)
		changes.Balances = rollForward(&r.Month)
	}
	if err := d.Store.AdjustClose(ctx, known.close, changes); err != nil || !known.close.HasBalances {
		return explainCloseConflict(month, err)
	}
	if err := d.settleArrivals(ctx, by, month, r); err != nil {
		return err
	}
	return d.carryForward(ctx, by, month, known.close.Latest, changes.Balances, read)
}

// carryForward reads the next month again if this one's closing has changed, since that is the next one's opening.
func (d *Desk) carryForward(ctx context.Context, by, month string, before, after []reconcile.Balance, read RunFunc) error {
	sameClosing := func(a, b reconcile.Balance) bool {
		return a.Provider == b.Provider && a.Currency == b.Currency && a.ClosingKnown() == b.ClosingKnown() && a.Closing() == b.Closing()
	}
	if slices.EqualFunc(before, after, sameClosing) {
		return nil
	}
	return d.adjust(ctx, by, shiftMonth(month, 1), read)
}

// rereadOptions make a run look up every payment and payout of the close by id. A provider may stop listing an old change, which must not
// look like money that was taken back.
func (d *Desk) rereadOptions(known closeRecords, refusal string) (engine.RunOptions, error) {
	options := engine.RunOptions{Window: known.close.Report.Window, DryRun: true}
	var providers []string
	for _, b := range known.close.Latest {
		providers = append(providers, b.Provider)
	}
	for _, f := range reconcile.Figures(known.movements) {
		providers = append(providers, f.Provider)
	}
	for _, provider := range providers {
		if _, configured := d.Providers[provider]; !configured && provider != "" {
			return options, refuse(Conflict, "%s: the provider %s is no longer configured", refusal, provider)
		}
	}
	for _, m := range known.movements {
		if m.Line == reconcile.LinePaidOut || m.Line == reconcile.LineFees {
			options.RecallPayouts = append(options.RecallPayouts, m.ID)
		} else if m.Provider != "" {
			options.Recall = append(options.Recall, reconcile.Keyed{Provider: m.Provider, ID: m.ID})
		}
	}
	return options, nil
}
