package statement

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestDateSpellings(t *testing.T) {
	chicago, err := time.LoadLocation("America/Chicago")
	if err != nil {
		t.Fatal(err)
	}
	for cells, want := range map[[3]string]string{
		{"2026-01-31"}:                                  "2026-01-31 06:00:00",
		{"2026-07-31 10:00"}:                            "2026-07-31 15:00:00",
		{"2026-01-31 10:00:00.999+01"}:                  "2026-01-31 09:00:00",
		{"2026-01-31 10:00:00 +0100 CET"}:               "2026-01-31 09:00:00",
		{"2026-01-31 10:00 GMT+1"}:                      "2026-01-31 09:00:00",
		{"31-Jan-26 12:05 am UTC"}:                      "2026-01-31 00:05:00",
		{"Sept 3, 2026, 12:05 PM UTC"}:                  "2026-09-03 12:05:00",
		{"31/01/2026", "07:45:51", "PST"}:               "2026-01-31 15:45:51",
		{"31.1.2026", "07:45:51", "Europe/Berlin"}:      "2026-01-31 06:45:51",
		{"2026-01-31 10:00", "", "CST"}:                 "2026-01-31 16:00:00",
		{"46053.4375", "", "UTC"}:                       "2026-01-31 10:30:00",
		{"46053", "0.4375", "UTC"}:                      "2026-01-31 10:30:00",
		{"1769853600"}:                                  "2026-01-31 10:00:00",
		{"1769853600999"}:                               "2026-01-31 10:00:00",
		{"2026-01-31 10:00", "", "IST"}:                 "",
		{"2026-02-29"}:                                  "",
		{"2026-01-31 24:30"}:                            "",
		{"2026-01-31 10:3"}:                             "",
		{"2026-01-31 13:00 AM"}:                         "",
		{"2026-01-31 and later"}:                        "",
		{"26-01-31"}:                                    "",
		{"13/13/2026"}:                                  "",
		{"1042"}:                                        "",
		{"0000-00-00 00:00:00"}:                         "",
		{"2026-01-31 10:00", "", "../../etc/localtime"}: "",
	} {
		got, err := new(dateReader).read(cells[0], cells[1], cells[2], chicago)
		if (err != nil) != (want == "") || err == nil && got.time().Format(time.DateTime) != want {
			t.Errorf("%q: got %s, %v; want %q", cells, got.time(), err, want)
		}
	}
}

func TestADateIsReadRightOrFoundAmbiguous(t *testing.T) {
	orders := map[string]side{
		time.RFC3339Nano: undecided, time.DateTime: undecided, time.RFC1123Z: undecided, "2006/01/02 15:04:05 -0700": undecided,
		"20060102150405": undecided, "January 2, 2006 3:04:05 PM": undecided, "2 Jan 06 15:04:05": undecided,
		"02.01.2006 15:04:05": first, "2/1/06 15:04:05": first, "02-01-2006 15:04:05Z07:00": first, "1/2/2006 3:04:05 pm": second,
	}
	rapid.Check(t, func(t *rapid.T) {
		zone := time.FixedZone("", 900*rapid.IntRange(-48, 56).Draw(t, "zone"))
		want := time.Unix(rapid.Int64Range(1e9, 4e9).Draw(t, "unix"), 0).In(zone)
		for layout, order := range orders {
			for _, r := range []*dateReader{{}, {order: choice{fixed: order}}} {
				got, err := r.read(want.Format(layout), "", "", zone)
				if _, decided := r.order.verdict(); err != nil || decided && got.unix != want.Unix() {
					t.Fatalf("%s: got %s, %v", want.Format(layout), got.time(), err)
				}
			}
		}
	})
}

func FuzzDate(f *testing.F) {
	for _, seed := range []string{"2026-03-04T10:00:00+01:00", "3/4/26 1:05 PM", "46053.5", "20260304100000", "Wed, 4 Mar 2026"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := new(dateReader).read(text, "", "", time.UTC)
		if slow, slowErr := new(dateReader).readAny(text, "", "", time.UTC); err == nil && (slowErr != nil || slow != got) {
			t.Fatalf("the quick path gives %v; the other %v, %v", got, slow, slowErr)
		}
		if year := got.time().Year(); err == nil && (year < 1970 || year > 2201) {
			t.Fatalf("got the year %d", year)
		}
		if want, wantErr := time.Parse(time.RFC3339, text); wantErr == nil && want.Year() > 1970 && want.Year() <= 2200 && (err != nil || got.unix != want.Unix()) {
			t.Fatalf("got %s, %v; want %s", got.time(), err, want)
		}
	})
}
