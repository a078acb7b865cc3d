package sources

import (
	"net/http"
	"testing"
	"time"
)

func TestClockLead(t *testing.T) {
	t.Parallel()
	const second = time.Second
	stated := time.Date(2026, 11, 6, 12, 0, 0, 0, time.UTC)
	date := stated.Format(http.TimeFormat)
	for name, c := range map[string]struct {
		sent, received, asked time.Duration // this machine's clock, less the stated time
		status                int
		date, age             string
		want                  time.Duration
	}{
		"within the stated second":   {900 * time.Millisecond, second, second, 200, date, "", 0},
		"a slow answer":              {-50 * second, 50 * second, 50 * second, 200, date, "", 0},
		"ahead":                      {2 * time.Hour, 2*time.Hour + 9*second, 2 * time.Hour, 200, date, "", 2*time.Hour - second},
		"behind":                     {-70 * second, -60 * second, 0, 404, date, "", -60 * second},
		"from a cache":               {time.Hour, time.Hour, time.Hour, 200, date, "3600", 0},
		"a proxy's failure":          {time.Hour, time.Hour, time.Hour, 502, date, "", 0},
		"no date":                    {time.Hour, time.Hour, time.Hour, 200, "", "", 0},
		"the clock was set back":     {72 * time.Hour, 72 * time.Hour, time.Minute, 200, date, "", 0},
		"no answer for a long while": {time.Hour, time.Hour, 24 * time.Hour, 200, date, "", 0},
	} {
		now := stated.Add(c.received)
		client := &Client{clock: clock{now: func() time.Time { return now }}}
		client.clock.observe(stated.Add(c.sent), &http.Response{StatusCode: c.status, Header: http.Header{"Date": {c.date}, "Age": {c.age}}})
		now = stated.Add(c.asked)
		if got := client.ClockLead(); got != c.want {
			t.Errorf("%s: the lead is %v, want %v", name, got, c.want)
		}
	}
}
