// Package schedule says when a cron expression is due, by the clock on the wall of one time zone.
package schedule

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// Cron is five fields, or a word such as @daily.
type Cron struct{ spec *cron.SpecSchedule }

const cronRemedy = `write minute, hour, day, month and weekday in quotes, such as "0 6 * * *"`

// Parse also refuses a date that never comes, which the library would silently never run.
func Parse(text string) (Cron, error) {
	text = strings.TrimSpace(text)
	switch {
	case strings.Contains(text, "TZ="): // The library panics on some of these.
		return Cron{}, errors.New("remove the time zone; schedules follow the `timezone` setting")
	case strings.HasPrefix(text, "@every"):
		return Cron{}, errors.New(`@every has no fixed times for replicas to agree on; write it as "*/15 * * * *"`)
	}
	parsed, err := cron.ParseStandard(text)
	if err != nil {
		return Cron{}, fmt.Errorf("%w; %s", err, cronRemedy)
	}
	spec, ok := parsed.(*cron.SpecSchedule)
	if !ok || spec.Next(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return Cron{}, errors.New("this time never comes; " + cronRemedy)
	}
	return Cron{spec}, nil
}

func (c *Cron) UnmarshalText(text []byte) (err error) {
	*c, err = Parse(string(text))
	return err
}

func (c Cron) IsZero() bool { return c.spec == nil }

// Next is the first slot after t. A time of day that the clocks repeat is one slot, at its first
// coming; one that they skip is a slot at the moment of the jump. A schedule of every hour just goes on.
func (c Cron) Next(t time.Time, zone *time.Location) time.Time {
	const everyHour, everyDay = 1<<24 - 1, 1 << 63 // the library's mark of a *
	if s := c.spec; s.Hour&everyHour == everyHour && s.Dom&s.Dow&s.Month&everyDay != 0 {
		for t = t.Truncate(time.Minute).Add(time.Minute); s.Minute&(1<<t.In(zone).Minute()) == 0; {
			t = t.Add(time.Minute)
		}
		return t
	}
	for wall := onWall(t, zone); ; {
		wall = c.spec.Next(wall)
		if wall.IsZero() {
			return t.AddDate(8, 0, 0) // only 29 February around 2100
		}
		if slot := firstShowing(wall, zone); slot.After(t) {
			return slot
		}
	}
}

// Latest is the last slot that is later than after and no later than now.
func (c Cron) Latest(after, now time.Time, zone *time.Location) (slot time.Time, due bool) {
	for next := c.Next(after, zone); !next.After(now); next = c.Next(next, zone) {
		slot, due = next, true
	}
	return slot, due
}

// onWall is what the zone's clocks show at t, as a time in UTC, which has no jumps.
func onWall(t time.Time, zone *time.Location) time.Time {
	_, offset := t.In(zone).Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// firstShowing is the first moment at which the zone's clocks show the time, or a later one.
func firstShowing(wall time.Time, zone *time.Location) time.Time {
	for t := wall.Add(-24 * time.Hour); ; {
		at := t.Add(max(wall.Sub(onWall(t, zone)), 0))
		_, change := t.In(zone).ZoneBounds()
		if !change.After(t) || at.Before(change) {
			return at
		}
		t = change.UTC()
	}
}
