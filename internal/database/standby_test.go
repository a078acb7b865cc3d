package database

import (
	"database/sql"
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
	quiet := func(commitsFollow bool, checkpoint, end int64) replication {
		return postgresStandby{Connected: true, Received: end, Replayed: end, checkpoint: postgresCheckpoint{commitsFollow, checkpoint}}.replication()
	}
	subscriber := func(lastMessage, lastKeepalive int64, idle bool) replication {
		return subscription{Running: true, LastMessage: lastMessage, LastKeepalive: lastKeepalive, Idle: idle}.replication()
	}
	for name, c := range map[string]struct {
		readings []replication
		want     string
	}{
		"level":                           {[]replication{streaming(100, 100, "a", 1)}, ""},
		"an idle primary":                 {[]replication{streaming(100, 100, "a", 86400), streaming(100, 100, "a", 86400)}, ""},
		"a vacuum on an idle primary":     {[]replication{streaming(100, 100, "a", 86400), streaming(900, 800, "a", 86400)}, ""},
		"a busy primary":                  {[]replication{streaming(200, 100, "a", 0), streaming(300, 200, "b", 0)}, ""},
		"a record cut at a page's end":    {[]replication{streaming(16384, 16000, "a", 1)}, ""},
		"paused with nothing to do":       {[]replication{postgresStandby{Connected: true, Paused: true, Received: 8, Replayed: 8}.replication()}, ""},
		"paused at a page's end":          {[]replication{postgresStandby{Connected: true, Paused: true, Received: 8192, Replayed: 8000}.replication()}, "paused"},
		"stalled a moment ago":            {[]replication{streaming(200, 100, "a", 1), streaming(200, 100, "a", 1)}, "has not replayed"},
		"stalled at a page's end":         {[]replication{streaming(1<<20, 100, "a", 1), streaming(1<<20, 100, "a", 1)}, "has not replayed"},
		"still receiving a backlog":       {[]replication{streaming(100, 100, "a", 7300), streaming(200, 200, "b", 7200)}, "2h0m0s behind"},
		"cut off":                         {[]replication{postgresStandby{Received: 8, Replayed: 8}.replication()}, "not streaming"},
		"cut off further up":              {[]replication{quiet(true, 1000, 9000)}, "its log broke off"},
		"a vacuum after the checkpoint":   {[]replication{quiet(false, 1000, 9000)}, ""},
		"a commit during the checkpoint":  {[]replication{quiet(true, 1000, 1176)}, ""},
		"a segment that was archived":     {[]replication{quiet(true, 1000, 16<<20)}, ""},
		"an idle subscriber":              {[]replication{subscriber(5, 5, true)}, ""},
		"a busy subscriber":               {[]replication{subscriber(5, 4, false), subscriber(9, 8, false)}, ""},
		"a subscriber with a backlog":     {[]replication{subscriber(5, 1, false), subscriber(9, 1, false)}, "has not replayed"},
		"a subscriber that only connects": {[]replication{subscriber(5, 5, false), subscription{}.replication()}, "is not running"},
		"a subscriber that copies":        {[]replication{subscription{Running: true, Copying: true}.replication()}, "still copying"},
		"a reader that keeps up":          {[]replication{sharedStorage(sql.NullFloat64{Float64: 20, Valid: true})}, ""},
		"a reader that does not tell":     {[]replication{sharedStorage(sql.NullFloat64{})}, "the writer's URL"},
		"a replica that is level":         {[]replication{replica("log.000002", "4", "log.000002", "4")}, ""},
		"a replica a file behind":         {[]replication{replica("log.1000000", "4", "log.999999", "900"), replica("log.1000000", "4", "log.999999", "900")}, "has not replayed"},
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
