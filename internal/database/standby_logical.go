package database

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/jmoiron/sqlx"
)

// subscriptionState has a row for each subscription that feeds a table which this transaction has read. Any user may ask it.
// The times are the publisher's, in microseconds. A worker holds a lock only while it applies a transaction.
const subscriptionState = `SELECT s.subname AS name, max(s.pid) IS NOT NULL AS running, bool_or(r.srsubstate NOT IN ('r', 's')) AS copying,
	coalesce(extract(epoch FROM max(s.last_msg_send_time)) * 1e6, 0)::int8 AS last_message,
	coalesce(extract(epoch FROM max(s.latest_end_time)) * 1e6, 0)::int8 AS last_keepalive,
	coalesce(max(s.last_msg_receipt_time) < clock_timestamp() - interval '1 second', false)
		AND NOT bool_or(EXISTS (SELECT 1 FROM pg_locks WHERE pid = s.pid)) AS idle
	FROM pg_stat_subscription s JOIN pg_subscription_rel r ON r.srsubid = s.subid
	WHERE s.relid IS NULL AND r.srrelid IN (SELECT relation FROM pg_locks WHERE pid = pg_backend_pid())
	GROUP BY s.subname ORDER BY s.subname`

// subscription is how a subscriber of PostgreSQL's logical replication follows a publisher.
type subscription struct {
	Name                   string
	Running, Copying, Idle bool
	LastMessage            int64 `db:"last_message"`
	LastKeepalive          int64 `db:"last_keepalive"`
}

// postgresSubscriptions finds the probe's tables, also behind views, by the locks that it takes.
func postgresSubscriptions(ctx context.Context, conn *sqlx.Conn, probe string) (all []replication, err error) {
	tx, err := conn.BeginTxx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return nil, err
	}
	defer func() { _ = tx.Rollback() }()
	if _, err := tx.ExecContext(ctx, probe); err != nil {
		return nil, err
	}
	var subscriptions []subscription
	err = tx.SelectContext(ctx, &subscriptions, subscriptionState)
	for _, s := range subscriptions {
		all = append(all, s.replication())
	}
	return all, err
}

// replication uses the times of messages as positions, since a subscriber does not learn where the publisher's log ends.
// A publisher sends a keepalive when it has sent all that it has, and the worker takes messages in order.
// So the subscriber has caught up with a message once it has taken a later keepalive, or has had nothing to do for a second.
func (s subscription) replication() replication {
	r := replication{received: logPosition{offset: s.LastMessage + 1}, replayed: logPosition{offset: s.LastKeepalive}}
	switch {
	case !s.Running:
		r.fault = fmt.Sprintf("its subscription %s is not running; enable it and see the server's log, or give the primary's URL; "+
			"if this server has become the primary, drop the subscription", s.Name)
	case s.Copying:
		r.fault = fmt.Sprintf("its subscription %s is still copying a table of the query; wait for it, or give the primary's URL", s.Name)
	case s.Idle:
		r.replayed = r.received
	}
	return r
}
