package statement

import (
	"errors"
	"strings"
	"time"

	"payrecon/internal/wordcache"
)

var errUnknownZone = errors.New("its zone is unknown or has several meanings; set timezone to the zone that uses it")

// zoneMinutes leaves out abbreviations that have several common meanings, such as CST and IST.
var zoneMinutes = map[string]int{
	"UTC": 0, "GMT": 0, "WET": 0, "WEST": 60, "BST": 60, "CET": 60, "MEZ": 60, "CEST": 120, "MESZ": 120, "EET": 120, "EEST": 180,
	"MSK": 180, "SAST": 120, "SGT": 480, "HKT": 480, "AWST": 480, "JST": 540, "KST": 540, "ACST": 570, "ACDT": 630,
	"AEST": 600, "AEDT": 660, "NZST": 720, "NZDT": 780, "BRT": -180, "EST": -300, "EDT": -240, "CDT": -300,
	"MST": -420, "MDT": -360, "PST": -480, "PDT": -420, "AKST": -540, "AKDT": -480, "HST": -600,
}

type zoneReader struct {
	aliases map[string]string
	known   wordcache.Cache[*time.Location]
}

// place finds the moment at which a zone's clocks showed wall.
func (z *zoneReader) place(wall int64, zone string, home *time.Location) (stamp, error) {
	location := home
	if zone == "Z" {
		location = time.UTC
	} else if zone != "" {
		location = *z.known.Get(zone, z.find)
	}
	if location == time.UTC {
		return stamp{wall, 0}, nil
	}
	if location == nil {
		for _, near := range []int64{wall - secondsPerDay, wall + secondsPerDay} {
			if name, offset := time.Unix(near, 0).In(home).Zone(); name == zone {
				return stamp{wall - int64(offset), int64(offset)}, nil
			}
		}
		return stamp{}, errUnknownZone
	}
	t := time.Date(1970, 1, 1+int(wall/secondsPerDay), 0, 0, int(wall%secondsPerDay), 0, location)
	return stamp{t.Unix(), wall - t.Unix()}, nil
}

// find returns nil for a zone that it does not know.
func (z *zoneReader) find(zone string) *time.Location {
	if alias, ok := z.aliases[zone]; ok {
		zone = alias
	}
	if minutes, ok := zoneMinutes[strings.ToUpper(zone)]; ok {
		return time.FixedZone(zone, minutes*60)
	}
	// Go writes both an offset and an abbreviation.
	offset, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(zone, "UTC"), "GMT"), " ")
	if len(offset) == 2 {
		offset = offset[:1] + "0" + offset[1:]
	}
	for _, layout := range []string{"-07:00", "-0700", "-07"} {
		if t, err := time.Parse(layout, offset); err == nil {
			_, seconds := t.Zone()
			return time.FixedZone(zone, seconds)
		}
	}
	if strings.Contains(zone, "/") {
		if location, err := time.LoadLocation(zone); err == nil {
			return location
		}
	}
	return nil
}
