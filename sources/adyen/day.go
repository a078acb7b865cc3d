package adyen

import (
	"fmt"
	"time"

	"payrecon/reconcile"
)

// day is a date in the account's zone, counted from 1970.
type day int

const (
	secondsPerDay = 24 * 60 * 60
	// A day's report usually comes within hours of its end.
	maxLagDays       = 3
	accountingPrefix = "payments_accounting_report_"
	dailyNameLayout  = accountingPrefix + "2006_01_02"
)

func dayOf(t time.Time, zone *time.Location) day {
	year, month, date := t.In(zone).Date()
	return day(time.Date(year, month, date, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay)
}

func (d day) start(zone *time.Location) time.Time {
	return time.Date(1970, 1, 1+int(d), 0, 0, 0, 0, zone).UTC()
}

func (d day) window(zone *time.Location) reconcile.Window {
	return reconcile.Window{From: d.start(zone), To: (d + 1).start(zone)}
}

func (d day) String() string { return d.start(time.UTC).Format(time.DateOnly) }

// report is the name of the day's Payment accounting report.
func (d day) report() string { return d.start(time.UTC).Format(dailyNameLayout) + ".csv" }

func batchReport(number int) string {
	return fmt.Sprintf("settlement_detail_report_batch_%d.csv", number)
}

// overdue reports whether data that end at reach are days later than usual.
func overdue(reach, now time.Time) bool { return now.Sub(reach) > maxLagDays*24*time.Hour }
