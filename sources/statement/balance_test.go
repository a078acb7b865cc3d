package statement

import (
	"fmt"
	"testing"
	"time"

	"payrecon/reconcile"
)

func TestFilesShowTheProvidersOwnBalance(t *testing.T) {
	t.Parallel()
	november := func(day int) time.Time { return time.Date(2026, 11, day, 12, 0, 0, 0, time.UTC) }
	row := func(day int, effect Effect, gross int64, payout string) *Line {
		return &Line{Effect: effect, At: november(day), SettledIn: "EUR", Gross: reconcile.MinorUnits(gross, 0), PayoutID: payout}
	}
	running := func(day int, gross, balance int64) *Line {
		l := row(day, Capture, gross, "")
		l.Balance = new(reconcile.MinorUnits(balance, 0))
		return l
	}
	implied := row(5, Capture, 7, "a")
	implied.PayoutAt = november(7)
	for name, c := range map[string]struct {
		lines []*Line
		want  string
	}{
		"a running balance, with one moment's rows newest first": {
			[]*Line{running(2, 1, 16), running(2, 5, 15), running(9, 3, 21), running(9, 2, 18)}, "4 lines, map[EUR:{10 provider}] to map[EUR:21]",
		},
		"payouts that carried more than the rows show": {
			[]*Line{row(-1, Capture, 4, "a"), row(2, Payout, -4, "a"), row(30, Capture, 9, "b"), row(31, Capture, 1, "b"), row(33, Payout, -12, "b")},
			"2 lines, map[EUR:{4 provider}] to map[EUR:11]",
		},
		"files that begin with the month": {
			[]*Line{row(2, Payout, -4, "a"), row(30, Capture, 9, "b"), row(33, Payout, -9, "b")}, "2 lines, map[] to map[EUR:9]",
		},
		"a row that is not paid out yet":                  {[]*Line{row(-1, Capture, 4, ""), row(3, Capture, 9, "")}, "1 lines, map[EUR:{4 earlier_rows}] to map[]"},
		"a payout that only its rows name proves nothing": {[]*Line{implied}, "2 lines, map[] to map[]"},
	} {
		l := balanceOf(c.lines, reconcile.BalanceRequest{Month: reconcile.Window{From: november(1), To: november(31)}})
		if got := fmt.Sprint(len(l.Lines), " lines, ", l.Openings, " to ", l.Closings); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
