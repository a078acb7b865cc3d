package database

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"
)

const postgresRole = `SELECT pg_is_in_recovery() AS standby, to_regproc('aurora_version') IS NOT NULL AS aurora,
	EXISTS (SELECT 1 FROM pg_subscription_rel) AS subscriber`

// Aurora's readers refuse the functions that follow a log.
const auroraLag = "SELECT max(replica_lag_in_msec) FROM aurora_replica_status() WHERE server_id = aurora_db_instance_identifier()"

// Any user may ask this. pg_stat_wal_receiver hides its details from most, but has a row only while the primary is connected.
const postgresStandbyState = `SELECT EXISTS (SELECT 1 FROM pg_stat_wal_receiver) AS connected, pg_is_wal_replay_paused() AS paused,
	coalesce(pg_last_wal_receive_lsn() - '0/0', 0)::int8 AS received, coalesce(pg_last_wal_replay_lsn() - '0/0', 0)::int8 AS replayed,
	coalesce(pg_last_xact_replay_timestamp()::text, '') AS last_change,
	coalesce(extract(epoch FROM clock_timestamp() - pg_last_xact_replay_timestamp()), 0)::int8 AS age_seconds,
	coalesce(clock_timestamp() - pg_last_xact_replay_timestamp() > 5 * current_setting('checkpoint_timeout')::interval, false) AS long_quiet`

// A standby of a standby stays connected when the one between is cut off, and then seems to follow an idle primary.
// But a primary that falls idle writes a last checkpoint, so a log that ends with later commits has been interrupted.
// Writing that checkpoint and recording it on the standby take up to four times checkpoint_timeout.
const postgresLastCheckpoint = `SELECT checkpoint_time + interval '1 second' < pg_last_xact_replay_timestamp() AS commits_follow,
	(checkpoint_lsn - '0/0')::int8 AS position FROM pg_control_checkpoint()`

const (
	walPageBytes = 8 << 10
	// unfinishedRecordBytes is room for a record that holds images of a few pages.
	unfinishedRecordBytes = 4 * walPageBytes
	// idleTailBytes is room for a checkpoint's own record, and for the list of running transactions that may follow it.
	idleTailBytes = 256
	// smallestSegmentBytes divides every position at which archive_timeout may leave an idle primary's log.
	smallestSegmentBytes = 1 << 20
)

type postgresStandby struct {
	Connected, Paused  bool
	Received, Replayed int64
	LastChange         string `db:"last_change"`
	AgeSeconds         int64  `db:"age_seconds"`
	LongQuiet          bool   `db:"long_quiet"`
	// checkpoint is read only if LongQuiet is set.
	checkpoint postgresCheckpoint
}

type postgresCheckpoint struct {
	CommitsFollow bool `db:"commits_follow"`
	Position      int64
}

func postgresReplication(ctx context.Context, conn *sqlx.Conn, probe string) (all []replication, err error) {
	var role struct{ Standby, Aurora, Subscriber bool }
	if err := conn.GetContext(ctx, &role, postgresRole); err != nil {
		return nil, err
	}
	if role.Subscriber {
		if all, err = postgresSubscriptions(ctx, conn, probe); err != nil {
			return nil, err
		}
	}
	switch {
	case role.Standby && role.Aurora:
		var lag sql.NullFloat64
		err := conn.GetContext(ctx, &lag, auroraLag)
		return append(all, sharedStorage(lag)), err
	case role.Standby:
		s, err := readPostgresStandby(ctx, conn)
		return append(all, s.replication()), err
	}
	return all, nil
}

func readPostgresStandby(ctx context.Context, conn *sqlx.Conn) (s postgresStandby, err error) {
	if err := conn.GetContext(ctx, &s, postgresStandbyState); err != nil || !s.LongQuiet {
		return s, err
	}
	err = conn.GetContext(ctx, &s.checkpoint, postgresLastCheckpoint)
	return s, err
}

// logIsInterrupted is false of a commit that was made while the last checkpoint was being written, whose record then ends the log.
func (s postgresStandby) logIsInterrupted() bool {
	endsWithCheckpoint := s.Replayed-s.checkpoint.Position <= idleTailBytes || s.Replayed%smallestSegmentBytes == 0
	return s.checkpoint.CommitsFollow && s.Replayed == s.Received && !endsWithCheckpoint
}

func (s postgresStandby) replication() replication {
	r := replication{
		received: logPosition{offset: s.Received}, replayed: logPosition{offset: s.Replayed},
		lastChange: s.LastChange, age: time.Duration(s.AgeSeconds) * time.Second,
	}
	switch {
	case !s.Connected:
		r.fault = "it is not streaming from its primary; restore the replication, or give the primary's URL"
	case s.Paused && s.Replayed < s.Received:
		r.fault = "its replay is paused; call pg_wal_replay_resume() on it, or give the primary's URL"
	case s.logIsInterrupted():
		r.fault = fmt.Sprintf("its log broke off %s ago, so a standby between it and the primary may be cut off; "+
			"restore the replication, or give the primary's URL. If the primary is only idle, give this server the same checkpoint_timeout", r.age)
	case s.Received%walPageBytes == 0 && s.Received-s.Replayed <= unfinishedRecordBytes:
		// Between commits a primary sends whole pages only. The record that the last one cuts cannot be replayed until more is written.
		r.replayed = r.received
	}
	return r
}
