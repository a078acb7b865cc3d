package schedule_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"payrecon/internal/schedule"
)

func parse(t *testing.T, text, zoneName string) (schedule.Cron, *time.Location) {
	t.Helper()
	c, err := schedule.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	zone, err := time.LoadLocation(zoneName)
	if err != nil {
		t.Fatal(err)
	}
	return c, zone
}

// The zones change their clocks at 2:00, at midnight, by half an hour and by two hours.
func TestEveryDayHasOneSlot(t *testing.T) {
	for _, name := range []string{"Europe/Warsaw", "America/New_York", "America/Santiago", "America/Havana", "Australia/Lord_Howe", "Antarctica/Troll", "Asia/Kathmandu"} {
		for _, clock := range [][2]int{{0, 0}, {0, 30}, {1, 30}, {2, 0}, {2, 15}, {2, 30}, {3, 0}, {23, 30}} {
			c, zone := parse(t, fmt.Sprintf("%d %d * * *", clock[1], clock[0]), name)
			slot, moved := time.Date(2027, 12, 31, 23, 59, 0, 0, zone), 0
			for day := 1; day <= 731; day++ {
				slot = c.Next(slot, zone).In(zone)
				if want := time.Date(2028, 1, day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly); slot.Format(time.DateOnly) != want {
					t.Fatalf("%s at %v: the slot for %s is %s", name, clock, want, slot)
				}
				if [2]int{slot.Hour(), slot.Minute()} != clock {
					moved++
				}
			}
			if moved > 2 {
				t.Errorf("%s at %v: %d slots of two years are at another time", name, clock, moved)
			}
		}
	}
}

func TestSlotsAroundAChangeOfTheClocks(t *testing.T) {
	for _, c := range []struct{ cron, after, want string }{
		{"30 2 * * *", "2027-03-27T12:00:00Z", "03-28 03:00 CEST, 03-29 02:30 CEST"},
		{"30 2 * * *", "2027-10-30T12:00:00Z", "10-31 02:30 CEST, 11-01 02:30 CET"},
		{"30 2 * * *", "2027-10-31T01:10:00Z", "11-01 02:30 CET, 11-02 02:30 CET"},
		{"*/30 * * * *", "2027-10-31T00:10:00Z", "10-31 02:30 CEST, 10-31 02:00 CET"},
		{"*/30 * * * *", "2027-03-28T00:10:00Z", "03-28 01:30 CET, 03-28 03:00 CEST"},
		{"0,30 2 * * *", "2027-03-27T12:00:00Z", "03-28 03:00 CEST, 03-29 02:00 CEST"},
		{"0 * * * mon", "2027-03-27T12:00:00Z", "03-29 00:00 CEST, 03-29 01:00 CEST"},
		{"0 0 29 2 *", "2027-03-27T12:00:00Z", "02-29 00:00 CET, 02-29 00:00 CET"},
		{"@monthly", "2027-03-27T12:00:00Z", "04-01 00:00 CEST, 05-01 00:00 CEST"},
	} {
		cron, zone := parse(t, c.cron, "Europe/Warsaw")
		after, _ := time.Parse(time.RFC3339, c.after)
		first := cron.Next(after, zone)
		const layout = "01-02 15:04 MST"
		if got := first.In(zone).Format(layout) + ", " + cron.Next(first, zone).In(zone).Format(layout); got != c.want {
			t.Errorf("%s after %s: %s, want %s", c.cron, c.after, got, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"0 0 30 2 *": "never comes", "0 0 31 4,6 *": "never comes", ", * * * *": "never comes",
		"CRON_TZ=UTC": "`timezone`", "TZ=UTC 0 6 * * *": "`timezone`", "@every 1h": "*/15",
		"": "empty", "0 6 * *": "5 fields", "0 0 6 * * *": "5 fields", "60 * * * *": "maximum", "*/0 * * * *": "positive", "@nightly": "@nightly",
	} {
		if _, err := schedule.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want a word of %q", text, err, want)
		}
	}
}
