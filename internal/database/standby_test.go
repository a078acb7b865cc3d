package database

import (
	"errors"
	"strings"
	"testing"
	"time"
)

func TestWhenAStandbyIsCurrent(t *testing.T) {
	t.Parallel()
	streaming := func(received, replayed int64, lastChange string, ageSeconds int64) replication {
		return postgresStandby{Connected: true, Received: received, Replayed: replayed, LastChange: lastChange, AgeSeconds: ageSeconds}.replication()
	}
	replica := func(receivedFile, received, replayedFile, replayed string) replication {
		return mysqlChannel{
			"Replica_IO_Running": "Yes", "Replica_SQL_Running": "Yes",
			"Source_Log_File": receivedFile, "Read_Source_Log_Pos": received, "Relay_Source_Log_File": replayedFile, "Exec_Source_Log_Pos": replayed,
		}.replication()
	}
	for name, c := range map[string]struct {
		readings []replication
		want     string
	}{
		"level":                        {[]replication{streaming(100, 100, "a", 1)}, ""},
		"an idle primary":              {[]replication{streaming(100, 100, "a", 86400), streaming(100, 100, "a", 86400)}, ""},
		"a vacuum on an idle primary":  {[]replication{streaming(100, 100, "a", 86400), streaming(900, 800, "a", 86400)}, ""},
		"a busy primary":               {[]replication{streaming(200, 100, "a", 0), streaming(300, 200, "b", 0)}, ""},
		"a record cut at a page's end": {[]replication{streaming(16384, 16000, "a", 1)}, ""},
		"paused with nothing to do":    {[]replication{postgresStandby{Connected: true, Paused: true, Received: 8, Replayed: 8}.replication()}, ""},
		"paused at a page's end":       {[]replication{postgresStandby{Connected: true, Paused: true, Received: 8192, Replayed: 8000}.replication()}, "paused"},
		"stalled a moment ago":         {[]replication{streaming(200, 100, "a", 1), streaming(200, 100, "a", 1)}, "has not replayed"},
		"stalled at a page's end":      {[]replication{streaming(1<<20, 100, "a", 1), streaming(1<<20, 100, "a", 1)}, "has not replayed"},
		"still receiving a backlog":    {[]replication{streaming(100, 100, "a", 7300), streaming(200, 200, "b", 7200)}, "2h0m0s behind"},
		"cut off":                      {[]replication{postgresStandby{Received: 8, Replayed: 8}.replication()}, "not streaming"},
		"a replica that is level":      {[]replication{replica("log.000002", "4", "log.000002", "4")}, ""},
		"a replica a file behind":      {[]replication{replica("log.1000000", "4", "log.999999", "900"), replica("log.1000000", "4", "log.999999", "900")}, "has not replayed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			left := c.readings
			err := awaitReplay(t.Context(), -time.Second, func() ([]replication, error) {
				next := left[:1]
				left = left[1:]
				return next, nil
			})
			stale := errors.Is(err, ErrStaleStandby)
			if len(left) > 0 || stale != (c.want != "") || stale && !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v with %d readings unused, want %q", err, len(left), c.want)
			}
		})
	}
}
