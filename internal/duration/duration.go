// Package duration reads and writes lengths of time that may count days, such as 7d or 1d12h.
package duration

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"
)

// Day is always 24 hours, whatever the clocks do.
const Day = 24 * time.Hour

const longest = 36500 * Day

var (
	syntax     = regexp.MustCompile(`^(?:(\d{1,5})d)?(\d.*)?$`)
	errInvalid = errors.New("expected a length of time such as 30s, 15m, 12h or 7d, from 0 to 36500d")
)

// Parse reads whole days followed by anything that time.ParseDuration reads. Its error never quotes the text.
func Parse(text string) (time.Duration, error) {
	parts := syntax.FindStringSubmatch(text)
	if parts == nil || text == "" {
		return 0, errInvalid
	}
	days, _ := strconv.Atoi(parts[1]) // digits, or blank for none
	rest, err := time.ParseDuration(cmp.Or(parts[2], "0"))
	if err != nil || rest > longest-time.Duration(days)*Day {
		return 0, errInvalid
	}
	return time.Duration(days)*Day + rest, nil
}

// Format writes the text that Parse reads back, leaving out the units that are zero.
func Format(d time.Duration) string {
	text := ""
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{Day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}} {
		if d >= unit.size {
			text += fmt.Sprintf("%d%s", d/unit.size, unit.name)
			d %= unit.size
		}
	}
	if d != 0 || text == "" {
		text += d.String()
	}
	return text
}
