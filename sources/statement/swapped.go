package statement

import (
	"fmt"
	"time"

	"payrecon/reconcile"
)

// A spreadsheet that expects the month first reads 03/11/2026 as 11 March, and leaves 25/11/2026 as it is. The first days of
// November then lie all over the year, each on an 11th. Every one is a valid date, so only all of them together show it.

// swappedDate is zero if the table's dates look right, or if the settings vouch for them.
func (s *scan) swappedDate() time.Time {
	order := &s.dates.order
	if s.options.DateOrder != "" || !order.proven[first] && !order.proven[second] {
		return time.Time{}
	}
	var dates []time.Time
	for number := range s.days.seen {
		dates = append(dates, time.Unix(number*secondsPerDay, 0).UTC())
	}
	// If no date could be read both ways, the spreadsheet has rewritten just those, and one stray is enough.
	needed := 2
	if order.fixed == undecided && order.assumed == undecided {
		needed = 1
	}
	strays := strayDates(dates)
	if len(strays) < needed {
		return time.Time{}
	}
	var latest time.Time
	for _, stray := range strays {
		latest = later(latest, stray)
	}
	return latest
}

// strayDates lie outside the months of the dates that cannot be swapped. There are none unless swapping fits every other date to those months.
func strayDates(dates []time.Time) (strays []time.Time) {
	const months = 12
	var sure reconcile.Window
	for _, date := range dates {
		if date.Day() > months {
			start := date.AddDate(0, 0, 1-date.Day())
			// An export may reach into the first days of the next month.
			sure = union(sure, reconcile.Window{From: start, To: start.AddDate(0, 1, months)})
		}
	}
	for _, date := range dates {
		swapped := time.Date(date.Year(), time.Month(date.Day()), int(date.Month()), 0, 0, 0, 0, time.UTC)
		switch {
		case date.Day() > months:
		case !sure.Contains(swapped):
			return nil
		case !sure.Contains(date):
			strays = append(strays, date)
		}
	}
	return strays
}

// checkDates refuses a file with swapped dates. Its rows would count in the wrong months, and it would seem to cover
// time for which it has no payments, so that the orders of that time would look unpaid.
func (r *run) checkDates() error {
	for _, file := range r.files {
		if date := r.summaries[file].SwappedDate; !date.IsZero() {
			return fmt.Errorf("%s: some dates, such as %s, seem to have their day and month swapped by a spreadsheet; "+
				"use the original export, or set date_order if the dates are right", file.Name, date.Format("2 January 2006"))
		}
	}
	return nil
}
