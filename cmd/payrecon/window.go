package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"payrecon/internal/config"
	"payrecon/reconcile"
)

// windowFlags are the ways to name a window. With none of them a run continues from its checkpoints.
type windowFlags struct {
	since                time.Duration
	from, to, day, month string
}

func (f *windowFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Var((*config.Duration)(&f.since), "since", "check this long back from now, such as 24h or 7d")
	flags.StringVar(&f.from, "from", "", "check from this `TIME` on, such as 2026-12-01 or 2026-12-01T08:00")
	flags.StringVar(&f.to, "to", "", "with --from: check up to, but not including, this `TIME` (default now)")
	flags.StringVar(&f.day, "day", "", "check one `DAY`: 2026-12-01, today or yesterday")
	flags.StringVar(&f.month, "month", "", "check one `MONTH`, such as 2026-12, or last")
	cmd.MarkFlagsMutuallyExclusive("since", "from", "day", "month")
}

// window reads times without a zone in the configured one. It ends no later than now.
func (f *windowFlags) window(now time.Time, zone *time.Location) (w reconcile.Window, err error) {
	end := now.Truncate(time.Second).Add(time.Second)
	switch {
	case f.to != "" && f.from == "":
		return w, errors.New("--to needs --from, as in: payrecon run --from 2026-12-01 --to 2026-12-08")
	case f.since > 0:
		w = reconcile.Window{From: now.Add(-f.since), To: end}
	case f.from != "":
		w.From, err = parseTime("--from", f.from, zone)
		if err == nil && f.to != "" {
			w.To, err = parseTime("--to", f.to, zone)
		} else {
			w.To = end
		}
	case f.day != "":
		w, err = dayWindow(f.day, now.In(zone))
	case f.month == "last":
		w = monthBefore(now, zone)
	case f.month != "":
		if w.From, err = time.ParseInLocation("2006-01", f.month, zone); err != nil {
			err = fmt.Errorf("--month %q: write it as 2026-12", f.month)
		}
		w.To = w.From.AddDate(0, 1, 0)
	default:
		return w, nil
	}
	switch {
	case err != nil:
		return w, err
	case w.From.After(now):
		return w, fmt.Errorf("the window starts in the future, at %s", w.From.Format(time.RFC3339))
	case w.Empty():
		return w, errors.New("--to must be later than --from; it is not included, so one day is --day 2026-12-01")
	case w.To.After(end):
		w.To = end
	}
	w.From = w.From.Truncate(time.Second)
	return w, nil
}

func dayWindow(text string, now time.Time) (w reconcile.Window, err error) {
	day := now
	switch text {
	case "today":
	case "yesterday":
		day = now.AddDate(0, 0, -1)
	default:
		if day, err = time.Parse(time.DateOnly, text); err != nil {
			return w, fmt.Errorf("--day %q: write it as 2026-12-01, today or yesterday", text)
		}
	}
	y, m, d := day.Date()
	return reconcile.Window{From: time.Date(y, m, d, 0, 0, 0, 0, now.Location()), To: time.Date(y, m, d+1, 0, 0, 0, 0, now.Location())}, nil
}

func parseTime(flag, text string, zone *time.Location) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", time.DateTime, "2006-01-02T15:04", "2006-01-02 15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, text, zone); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%s %q: write it as 2026-12-01, 2026-12-01T08:00 or 2026-12-01T08:00:00+01:00", flag, text)
}
