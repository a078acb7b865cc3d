package database

import (
	"context"
	"io"
	"net"
	"sync/atomic"
	"testing"
	"time"
)

// lossy passes nothing on once the network is dead.
type lossy struct {
	io.Writer
	dead *atomic.Bool
}

func (l lossy) Write(p []byte) (int, error) {
	if l.dead.Load() {
		return len(p), nil
	}
	return l.Writer.Write(p)
}

// behindNetwork opens a new database through a relay that can be made to go silent.
func behindNetwork(t *testing.T) (db *DB, dead *atomic.Bool) {
	u, dead := postgresURL(t), &atomic.Bool{}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	relay := func(to, from net.Conn) {
		_, _ = io.Copy(lossy{to, dead}, from)
		<-t.Context().Done()
		_ = to.Close()
	}
	go func(address string) {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if server, err := net.Dial("tcp", address); err == nil {
				go relay(client, server)
				go relay(server, client)
			}
		}
	}(u.Host)
	u.Host, u.RawQuery = listener.Addr().String(), "sslmode=disable&connect_timeout=3600"
	return mustOpen(t, u.String(), ""), dead
}

func TestADeadNetworkEndsWithTheContext(t *testing.T) {
	t.Parallel()
	for name, connected := range map[string]bool{"while logging in": false, "while waiting for a reply": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db, dead := behindNetwork(t)
			if connected {
				db.MustExec("SELECT 1")
			}
			dead.Store(true)
			ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
			defer cancel()
			ended := make(chan error, 1)
			go func() { ended <- db.GetContext(ctx, new(int), "SELECT 1") }()
			select {
			case err := <-ended:
				if err == nil {
					t.Fatal("the query succeeded")
				}
			case <-time.After(time.Minute):
				t.Fatal("the query still hangs")
			}
			dead.Store(false)
			if _, err := db.Exec("SELECT 1"); err != nil {
				t.Errorf("the pool did not recover: %v", err)
			}
		})
	}
}

func TestTheServerStopsACanceledQuery(t *testing.T) {
	t.Parallel()
	db := mustOpen(t, postgresURL(t).String(), "")
	waitForSleepers := func(want int) {
		for got, deadline := -1, time.Now().Add(time.Minute); got != want; time.Sleep(10 * time.Millisecond) {
			err := db.Get(&got, "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()")
			if err != nil || time.Now().After(deadline) {
				t.Fatalf("%d queries sleep, want %d; error %v", got, want, err)
			}
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() { _, _ = db.ExecContext(ctx, "SELECT pg_sleep(600)") }()
	waitForSleepers(1)
	cancel()
	waitForSleepers(0)
}
