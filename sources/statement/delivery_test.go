package statement

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"payrecon/reconcile"
)

// halfHourly is a file with a row every 30 minutes of some hours of a day in March 2026, whose 1st is a Sunday.
func halfHourly(day, fromHour, toHour int) string {
	var times []string
	for hour := fromHour; hour < toHour; hour++ {
		times = append(times, fmt.Sprintf("2026-03-%02d %02d:10", day, hour), fmt.Sprintf("2026-03-%02d %02d:40", day, hour))
	}
	return paid(fmt.Sprint(day, "-"), times...)
}

func dailyFiles(fromHour, toHour int, days ...int) fstest.MapFS {
	files := fstest.MapFS{}
	for _, day := range days {
		save(files, fmt.Sprint(day, ".csv"), halfHourly(day, fromHour, toHour))
	}
	return files
}

func night(t testing.TB, p *Provider, now string, cursor []byte) reconcile.Listing {
	t.Helper()
	window := reconcile.Window{From: at(now).AddDate(0, 0, -7), To: at(now)}
	listing, err := p.List(t.Context(), reconcile.ListRequest{Window: window, Resume: true, Cursor: cursor})
	if err != nil {
		t.Fatal(err)
	}
	return listing
}

var (
	lateRemedy  = regexp.MustCompile(`late_after: (\d+)d`)
	quietRemedy = regexp.MustCompile(`add (\S+) to quiet_days`)
)

func TestLackingFilesAndTheirRemedies(t *testing.T) {
	t.Parallel()
	with := func(files fstest.MapFS, name, content string) fstest.MapFS {
		save(files, name, content)
		return files
	}
	monthly := func() fstest.MapFS {
		return filesOf("1", paid("a", "2026-01-02 10:00", "2026-01-15 10:00", "2026-01-29 10:00"), "2", paid("b", "2026-02-03 10:00", "2026-02-27 10:00"))
	}
	for name, c := range map[string]struct {
		files             fstest.MapFS
		config, now, want string
	}{
		"daily and fresh":         {dailyFiles(0, 24, 2, 3, 4), "", "2026-03-07 03:00", ""},
		"daily and late":          {dailyFiles(0, 24, 2, 3, 4), "", "2026-03-08 03:00", "after 2026-03-04 23:40 UTC, 3 days ago"},
		"one file, a week old":    {dailyFiles(0, 24, 2), "", "2026-03-09 03:00", ""},
		"one file, 16 days old":   {dailyFiles(0, 24, 2), "", "2026-03-19 03:00", "16 days ago"},
		"a row dated years ahead": {with(dailyFiles(0, 24, 2), "x", paid("x", "2031-01-01 10:00")), "", "2026-03-19 03:00", "16 days ago"},
		"a period without an end": {dailyFiles(0, 24, 2), "period: {from: 2026-01-01, to: 2099-01-01}", "2026-03-19 03:00", "16 days ago"},
		"monthly, with pauses":    {monthly(), "", "2026-03-30 03:00", ""},
		"monthly and late":        {monthly(), "", "2026-04-08 03:00", "39 days ago"},
		"a missing day":           {dailyFiles(8, 20, 2, 4), "", "2026-03-05 03:00", "add 2026-03-03 to quiet_days"},
		"a day in another zone":   {dailyFiles(0, 24, 2, 4), "timezone: Asia/Tokyo", "2026-03-05 03:00", "add 2026-03-03 to quiet_days"},
		"a weekend":               {dailyFiles(8, 20, 5, 6, 9), "", "2026-03-10 03:00", "add 2026-03-07..2026-03-08 to quiet_days"},
		"a quiet weekend":         {dailyFiles(8, 20, 5, 6, 9), "quiet_days: [saturday, Sun]", "2026-03-10 03:00", ""},
		"after a quiet weekend":   {dailyFiles(8, 20, 4, 5, 6), "quiet_days: [saturday, Sun]", "2026-03-10 03:00", ""},
		"nights without sales":    {dailyFiles(9, 17, 2, 3, 4), "", "2026-03-05 03:00", ""},
		"cut at noon":             {with(dailyFiles(0, 24, 2, 4), "3", halfHourly(3, 0, 12)), "", "2026-03-05 03:00", "covers 2026-03-03 11:40 UTC to 2026-03-04 00:00"},
		"without its morning":     {with(dailyFiles(0, 24, 2, 4), "3", halfHourly(3, 12, 24)), "", "2026-03-05 03:00", "add 2026-03-03 to quiet_days"},
		"cut in opening hours":    {with(dailyFiles(8, 20, 2, 4), "3", halfHourly(3, 8, 12)), "", "2026-03-05 03:00", "add 2026-03-03 to quiet_days"},
		"an export without rows":  {with(dailyFiles(8, 20, 2, 4), "shop_2026-03-03.csv", head), "", "2026-03-05 03:00", "shop_2026-03-03.csv has no rows"},
		"a stray row":             {with(dailyFiles(8, 20, 4), "x", paid("x", "2019-01-01 10:00")), "", "2026-03-05 03:00", ""},
	} {
		got := strings.Join(night(t, open(t, c.files, c.config), c.now, nil).Lacking, "\n")
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
		if days := lateRemedy.FindStringSubmatch(got); days != nil {
			c.config += "\nlate_after: " + must(time.ParseDuration(days[1]+"h")).String()
			p := open(t, c.files, c.config)
			p.lateAfter *= 24
			got = strings.Join(night(t, p, c.now, nil).Lacking, "\n")
		} else if days := quietRemedy.FindStringSubmatch(got); days != nil {
			got = strings.Join(night(t, open(t, c.files, c.config+"\nquiet_days: ["+days[1]+"]"), c.now, nil).Lacking, "\n")
		}
		if got != "" {
			t.Errorf("%s: after the remedy: %s", name, got)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAMissingDayIsRememberedWhenOldFilesArePutAway(t *testing.T) {
	t.Parallel()
	var listing reconcile.Listing
	for _, c := range []struct{ day, lacks int }{{2, 0}, {3, 0}, {5, 1}, {6, 1}, {4, 0}} {
		listing = night(t, open(t, dailyFiles(0, 24, c.day), ""), "2026-03-07 03:00", listing.Cursor)
		if len(listing.Lacking) != c.lacks {
			t.Errorf("with only day %d: %q", c.day, listing.Lacking)
		}
	}
}

func TestChanceAloneMakesNoGap(t *testing.T) {
	t.Parallel()
	for _, perHour := range []float64{1, 4} {
		random, files := rand.New(rand.NewPCG(1, 2)), map[string][]string{}
		for next := at("2026-01-01 00:00"); next.Before(at("2026-03-01 00:00")); {
			files[next.Format("0102")] = append(files[next.Format("0102")], next.Format(time.DateTime))
			next = next.Add(time.Duration(random.ExpFloat64() / perHour * float64(time.Hour)))
		}
		saved := fstest.MapFS{}
		for name, times := range files {
			save(saved, name, paid(name, times...))
		}
		listing := night(t, open(t, saved, ""), "2026-03-01 03:00", nil)
		equal(t, strings.Join(append(listing.Notes, listing.Lacking...), "\n"))
	}
}
