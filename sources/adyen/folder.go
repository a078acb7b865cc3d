package adyen

import (
	"context"
	"path"
	"strings"
	"time"

	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/statement"
)

// folder answers from reports that something else has saved.
type folder struct {
	*statement.Provider
	webhooks
	env       sources.Env
	source    statement.Source
	format    statement.Format
	allowGaps bool
}

func (*folder) Abilities() reconcile.Abilities { return abilities }

// datedByName makes a daily report cover its whole day, however few rows it has.
func datedByName(source statement.Source, zone *time.Location) statement.Source {
	return func(ctx context.Context) ([]statement.File, error) {
		files, err := source(ctx)
		for i := range files {
			name, _, _ := strings.Cut(path.Base(files[i].Name), ".")
			if date, err := time.Parse(dailyNameLayout, name); err == nil {
				files[i].Period = dayOf(date, time.UTC).window(zone)
			}
		}
		return files, err
	}
}
