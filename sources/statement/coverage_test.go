package statement

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"payrecon/reconcile"
)

func doubt(t *testing.T, p *Provider, created, changed string) string {
	t.Helper()
	answer, err := p.Lookup(t.Context(), []reconcile.Query{{Keys: orderOne}, {Keys: orderOne, Created: at(created), Changed: at(changed)}})
	check(t, err)
	if len(answer.Doubts) == 0 {
		return "covered"
	}
	if d := answer.Doubts[0]; len(answer.Doubts) > 1 || d.Query != 1 || d.Lagging {
		t.Errorf("doubts: %+v", answer.Doubts)
	}
	return strings.TrimSuffix(answer.Doubts[0].Reason, remedy)
}

func marchFiles() fstest.MapFS {
	return filesOf(
		"a.csv", paid("a", "2026-03-02 18:00", "2019-01-01 12:00", "2026-03-01 09:00"),
		"b.csv", paid("b", "2026-03-03 22:00"),
		"c.csv", paid("c", "2026-03-05 01:00", "2026-04-10 12:00"),
	)
}

func TestDoubts(t *testing.T) {
	p := open(t, marchFiles(), "")
	const missingDay = "no statement covers 2026-03-03 22:00 UTC to 2026-03-05 00:00 UTC"
	for life, want := range map[[2]string]string{
		{"2026-03-01 00:00", "2026-03-03 22:00"}: "covered",
		{"2026-03-01 00:00", "2026-03-03 22:01"}: missingDay,
		{"2026-03-04 12:00", "2026-03-04 12:00"}: missingDay,
		{"2026-03-03 12:00", "2026-03-06 12:00"}: missingDay,
		{"2026-03-20 12:00", "2026-03-20 12:00"}: "covered",
		{"2026-02-28 23:59", "2026-03-01 12:00"}: "no statement covers 2019-01-01 12:00 UTC to 2026-03-01 00:00 UTC",
		{"2018-01-01 00:00", "2026-03-01 12:00"}: "no statement covers the time before 2019-01-01 00:00 UTC",
		{"2026-04-10 12:01", "2026-04-10 12:01"}: "no statement covers the time after 2026-04-10 12:00 UTC",
	} {
		equal(t, doubt(t, p, life[0], life[1]), want)
	}
	listing := resume(t, p, nil)
	equal(t, covered(listing), "2026-03-01 00:00 to 2026-04-10 12:00")
	equal(t, listing.Notes[len(listing.Notes)-1], missingDay)
}

// However the rows are dealt over files, a busy shop always has a buyer at the checkout when an export ends.
func TestBusyFilesEndAtTheirLastRow(t *testing.T) {
	var files []string
	for hour := range 4 {
		var times []string
		for minute := range 60 {
			times = append(times, fmt.Sprintf("2026-03-01 1%d:%02d", hour, minute))
		}
		files = append(files, fmt.Sprint(hour, ".csv"), paid(fmt.Sprint(hour, "-"), times...))
	}
	p := open(t, filesOf(files...), "")
	equal(t, doubt(t, p, "2026-03-01 09:57", "2026-03-01 13:47"), "covered")
	equal(t, doubt(t, p, "2026-03-01 09:56", "2026-03-01 09:56"), "no statement covers the time before 2026-03-01 09:57 UTC")
	equal(t, doubt(t, p, "2026-03-01 13:48", "2026-03-01 13:48"), "no statement covers the time after 2026-03-01 13:59 UTC")
}

func TestThirtySixQuietDaysAreAGap(t *testing.T) {
	p := open(t, filesOf("a.csv", paid("a", "2026-03-05 01:00", "2026-04-11 12:00")), "")
	equal(t, doubt(t, p, "2026-03-20 12:00", "2026-03-20 12:00"), "no statement covers 2026-03-05 01:00 UTC to 2026-04-11 00:00 UTC")
}

func TestADayBeginsInTheRowsOwnZone(t *testing.T) {
	equal(t, covered(resume(t, open(t, filesOf("a.csv", paid("a", "2026-03-01 01:00 PST")), ""), nil)), "2026-03-01 08:00 to 2026-03-01 09:00")
}

func TestConfiguredPeriod(t *testing.T) {
	p := open(t, filesOf("a.csv", head), "timezone: Europe/Warsaw\nperiod: {from: 2026-03-01, to: 2026-03-31}")
	equal(t, covered(resume(t, p, nil)), "2026-02-28 23:00 to 2026-03-31 22:00")
	equal(t, doubt(t, p, "2026-03-04 12:00", "2026-03-31 21:00"), "covered")
	equal(t, doubt(t, open(t, filesOf("a.csv", head), ""), "2026-03-04 12:00", "2026-03-04 12:00"), "the statements hold no rows, so they cover no time")
}

func TestCoveredEndsWithTheWindowAndForgetsRemovedFiles(t *testing.T) {
	files := marchFiles()
	p := open(t, files, "")
	listing, err := p.List(t.Context(), reconcile.ListRequest{Window: reconcile.Window{From: at("2026-03-06 00:00"), To: at("2026-03-07 00:00")}, Resume: true})
	check(t, err)
	equal(t, covered(listing), "2026-03-01 00:00 to 2026-03-07 00:00")
	delete(files, "c.csv")
	equal(t, covered(resume(t, p, listing.Cursor)), "2026-03-03 22:00 to 2026-03-03 22:00")
}
