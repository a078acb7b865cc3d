package database

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"
)

const (
	// replayTimeout is how long a standby may take to replay what it had received when it was first asked.
	replayTimeout = 10 * time.Second
	// tolerableLag is how old the newest change on a standby may be while its primary is writing.
	tolerableLag = 10 * time.Second
	replayPoll   = 100 * time.Millisecond
)

// ErrStaleStandby means that a server may lack changes which its primary has committed.
var ErrStaleStandby = errors.New("the database is a standby that may be out of date")

// logPosition is a place in the primary's log. PostgreSQL has one log, so its file is blank.
type logPosition struct {
	file   string
	offset int64
}

func (p logPosition) before(other logPosition) bool {
	// The number that ends a file's name gains a digit after 999999.
	return cmp.Or(cmp.Compare(len(p.file), len(other.file)), cmp.Compare(p.file, other.file), cmp.Compare(p.offset, other.offset)) < 0
}

// replication is how a standby follows one primary. The zero value has nothing to wait for.
type replication struct {
	// fault, if set, says why the standby cannot catch up.
	fault              string
	received, replayed logPosition
	// lastChange identifies the newest change that was replayed, and age is how long ago the primary made it.
	lastChange string
	age        time.Duration
}

// sharedStorage is for a reader such as Amazon Aurora's, which follows no log and states its own lag.
func sharedStorage(lagMilliseconds sql.NullFloat64) replication {
	behind := time.Duration(lagMilliseconds.Float64 * float64(time.Millisecond))
	switch {
	case !lagMilliseconds.Valid:
		return replication{fault: "it is a reader that does not tell how far it is behind; give the writer's URL"}
	case behind > tolerableLag:
		return replication{fault: fmt.Sprintf("it is %s behind its primary; give the writer's URL if that lasts", behind.Round(time.Second))}
	}
	return replication{}
}

// lag describes how a standby is behind, or is blank if it is not. previous is nil at the first reading.
func lag(now replication, previous *replication, target logPosition) string {
	if now.replayed.before(target) {
		return "it has not replayed what it has received from its primary"
	}
	// An old last change means an idle primary if no other follows, and a backlog if more old ones do.
	idle := previous != nil && previous.lastChange == now.lastChange
	if now.age > tolerableLag && !idle {
		return fmt.Sprintf("it is %s behind its primary", now.age.Round(time.Second))
	}
	return ""
}

// AwaitReplay returns once the connection's server shows what its primary has committed, which a primary does at once.
// Otherwise the error wraps ErrStaleStandby and names the cause. Call it before the transaction that reads.
// probe is a SELECT without rows from the tables that will be read, since logical replication may feed only some.
func (db *DB) AwaitReplay(ctx context.Context, conn *sqlx.Conn, probe string) error {
	switch db.Dialect {
	case Postgres:
		return awaitReplay(ctx, replayTimeout, func() ([]replication, error) { return postgresReplication(ctx, conn, probe) })
	case MySQL:
		return awaitReplay(ctx, replayTimeout, func() ([]replication, error) { return mysqlReplication(ctx, conn) })
	}
	return nil
}

// awaitReplay calls read, which returns an element for each primary that the server follows, until none lags.
func awaitReplay(ctx context.Context, timeout time.Duration, read func() ([]replication, error)) error {
	giveUp := time.Now().Add(timeout)
	var first, previous []replication
	for {
		all, err := read()
		if err != nil {
			return err
		}
		if len(all) != len(first) {
			first, previous = all, nil
		}
		var behind string
		for i, now := range all {
			if now.fault != "" {
				return fmt.Errorf("%w: %s", ErrStaleStandby, now.fault)
			}
			var before *replication
			if previous != nil {
				before = &previous[i]
			}
			behind = cmp.Or(behind, lag(now, before, first[i].received))
		}
		if behind == "" {
			return nil
		}
		if previous != nil && time.Now().After(giveUp) {
			return fmt.Errorf("%w: %s, and did not catch up within %s", ErrStaleStandby, behind, timeout)
		}
		previous = all
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(replayPoll):
		}
	}
}
