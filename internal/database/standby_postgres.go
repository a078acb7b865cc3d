package database

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"
)

// Aurora's readers share their primary's storage, and refuse the functions that follow a log.
const postgresIsStandby = "SELECT pg_is_in_recovery() AND to_regproc('aurora_version') IS NULL"

// Any user may ask this. pg_stat_wal_receiver hides its details from most, but has a row only while the primary is connected.
const postgresStandbyState = `SELECT EXISTS (SELECT 1 FROM pg_stat_wal_receiver) AS connected, pg_is_wal_replay_paused() AS paused,
	coalesce(pg_last_wal_receive_lsn() - '0/0', 0)::int8 AS received, coalesce(pg_last_wal_replay_lsn() - '0/0', 0)::int8 AS replayed,
	coalesce(pg_last_xact_replay_timestamp()::text, '') AS last_change,
	coalesce(extract(epoch FROM clock_timestamp() - pg_last_xact_replay_timestamp()), 0)::int8 AS age_seconds`

const (
	walPageBytes = 8 << 10
	// unfinishedRecordBytes is room for a record that holds images of a few pages.
	unfinishedRecordBytes = 4 * walPageBytes
)

type postgresStandby struct {
	Connected, Paused  bool
	Received, Replayed int64
	LastChange         string `db:"last_change"`
	AgeSeconds         int64  `db:"age_seconds"`
}

func postgresReplication(ctx context.Context, conn *sqlx.Conn) ([]replication, error) {
	var isStandby bool
	if err := conn.GetContext(ctx, &isStandby, postgresIsStandby); err != nil || !isStandby {
		return nil, err
	}
	var s postgresStandby
	if err := conn.GetContext(ctx, &s, postgresStandbyState); err != nil {
		return nil, err
	}
	return []replication{s.replication()}, nil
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
	case s.Received%walPageBytes == 0 && s.Received-s.Replayed <= unfinishedRecordBytes:
		// Between commits a primary sends whole pages only. The record that the last one cuts cannot be replayed until more is written.
		r.replayed = r.received
	}
	return r
}
