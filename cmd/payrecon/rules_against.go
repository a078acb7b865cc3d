package main

import (
	"cmp"
	"context"
	"time"

	"payrecon/internal/desk"
	"payrecon/internal/duration"
	"payrecon/internal/store"
	"payrecon/rules"
)

// tryRules takes the table at path, or else the configured one.
func (a *app) tryRules(ctx context.Context, against, path string) error {
	c, _, err := a.loadConfig()
	if err != nil {
		return err
	}
	table, err := rules.Load(cmp.Or(path, c.Rules), c.ProviderNames())
	if err != nil {
		return usageError(err)
	}
	runs, err := a.pastRuns(against, c.Location)
	if err != nil {
		return usageError(err)
	}
	return a.withDesk(ctx, func(d *desk.Desk) error {
		trial, err := d.TryRules(ctx, table, runs)
		if err != nil {
			return err
		}
		if a.format == formatJSON {
			return trial.JSON(a.stdout)
		}
		return trial.Text(a.stdout)
	})
}

// pastRuns reads a length of time, a month, a day, or else a run's id.
func (a *app) pastRuns(text string, zone *time.Location) (runs store.Selection, err error) {
	var period windowFlags
	is := func(layout string) bool {
		_, err := time.Parse(layout, text)
		return err == nil
	}
	switch length, notLength := duration.Parse(text); {
	case notLength == nil && length > 0:
		period.since = length
	case is("2006-01"):
		period.month = text
	case is(time.DateOnly):
		period.day = text
	default:
		return selectRun(text), nil
	}
	runs.Period, err = period.window(a.now(), zone)
	return runs, err
}
