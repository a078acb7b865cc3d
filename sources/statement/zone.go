package statement

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"payrecon/internal/wordcache"
)

var errUnknownZone = errors.New("its zone is unknown or has several meanings; say under zones which it is, such as zones: {CST: America/Chicago}")

var errNotHomeZone = errors.New("its zone is unknown or has several meanings; set timezone to the zone that uses it")

var severalMeanings = []string{"CST", "IST", "AST"}

// zoneMinutes leaves out abbreviations that have several common meanings, such as CST and IST.
var zoneMinutes = map[string]int{
	"UTC": 0, "GMT": 0, "WET": 0, "WEST": 60, "BST": 60, "CET": 60, "MEZ": 60, "CEST": 120, "MESZ": 120, "EET": 120, "EEST": 180,
	"MSK": 180, "SAST": 120, "SGT": 480, "HKT": 480, "AWST": 480, "JST": 540, "KST": 540, "ACST": 570, "ACDT": 630,
	"AEST": 600, "AEDT": 660, "NZST": 720, "NZDT": 780, "BRT": -180, "EST": -300, "EDT": -240, "CDT": -300,
	"MST": -420, "MDT": -360, "PST": -480, "PDT": -420, "AKST": -540, "AKDT": -480, "HST": -600,
}

// localAbbreviations are in use where the zone database has only a number, and have another meaning elsewhere.
var localAbbreviations = map[string]string{
	"Asia/Dhaka": "BST", "Asia/Kuala_Lumpur": "MST",
	"Asia/Riyadh": "AST", "Asia/Qatar": "AST", "Asia/Kuwait": "AST", "Asia/Baghdad": "AST", "Asia/Bahrain": "AST",
}

// zoneTitles are names that Square and other dashboards write, folded. Those of other cities are found in the zone database.
var zoneTitles = map[string]string{
	"easterntimeuscanada": "America/New_York", "centraltimeuscanada": "America/Chicago", "mountaintimeuscanada": "America/Denver",
	"pacifictimeuscanada": "America/Los_Angeles", "atlantictimecanada": "America/Halifax", "indianaeast": "America/Indiana/Indianapolis",
	"alaska": "America/Juneau", "arizona": "America/Phoenix", "hawaii": "Pacific/Honolulu", "saskatchewan": "America/Regina",
	"newfoundland": "America/St_Johns", "edinburgh": "Europe/London", "osaka": "Asia/Tokyo", "sapporo": "Asia/Tokyo", "wellington": "Pacific/Auckland",
}

type zoneReader struct {
	// aliases are the layout's, and named the user's.
	aliases, named map[string]string
	// unknownIsHome takes a name that is not known for the configured zone.
	unknownIsHome bool
	known         wordcache.Cache[*time.Location]
	sawNone       bool // a time without a zone
}

// place finds the moment at which a zone's clocks showed wall.
func (z *zoneReader) place(wall int64, zone string, home *time.Location) (stamp, error) {
	location := home
	z.sawNone = z.sawNone || zone == ""
	if zone == "Z" {
		location = time.UTC
	} else if zone != "" {
		if at, ok := inHomeZone(wall, zone, home); ok && z.named[zone] == "" {
			return at, nil
		}
		location = *z.known.Get(zone, z.find)
	}
	if location == time.UTC {
		return stamp{wall, 0}, nil
	}
	if location == nil {
		if !z.unknownIsHome {
			return stamp{}, errUnknownZone
		}
		if home == time.UTC || !isZoneName(zone) || slices.Contains(severalMeanings, zone) {
			return stamp{}, errNotHomeZone
		}
		location = home
	}
	t := time.Date(1970, 1, 1+int(wall/secondsPerDay), 0, 0, int(wall%secondsPerDay), 0, location)
	return stamp{t.Unix(), wall - t.Unix()}, nil
}

// inHomeZone lets the configured zone decide an abbreviation that it uses: in Manila, PST is Philippine time.
func inHomeZone(wall int64, zone string, home *time.Location) (stamp, bool) {
	if home == time.UTC || !isZoneName(zone) {
		return stamp{}, false
	}
	for _, near := range []int64{wall - secondsPerDay, wall + secondsPerDay} {
		name, offset := time.Unix(near, 0).In(home).Zone()
		if name == zone || localAbbreviations[home.String()] == zone {
			return stamp{wall - int64(offset), int64(offset)}, true
		}
	}
	return stamp{}, false
}

func isZoneName(text string) bool { return len(text) >= 3 && text[0] >= 'A' && text[0] <= 'Z' }

// find returns nil for a zone that it does not know.
func (z *zoneReader) find(zone string) *time.Location {
	zone = cmp.Or(z.named[zone], z.aliases[zone], zone)
	zone = cmp.Or(zoneTitles[fold(zone)], zone)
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
	names := []string{zone}
	if !strings.Contains(zone, "/") {
		city := strings.ReplaceAll(zone, " ", "_")
		names = []string{"Europe/" + city, "Australia/" + city, "Asia/" + city, "America/" + city, "Pacific/" + city, "Africa/" + city, "Atlantic/" + city}
	}
	for _, name := range names {
		if location, err := time.LoadLocation(name); err == nil {
			return location
		}
	}
	return nil
}
