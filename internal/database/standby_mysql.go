package database

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jmoiron/sqlx"
)

// MariaDB reads the first comment, and MySQL from 8.0.22 the second. An older MySQL knows only the older words.
const (
	mysqlReplicaStatus = "SHOW /*M! ALL SLAVES */ /*!80022 REPLICA */ STATUS"
	mysqlOlderStatus   = "SHOW SLAVE STATUS"
)

const (
	mysqlErrSyntax      = 1064
	mysqlErrNoPrivilege = 1227
)

const mysqlRestoreReplication = "start the replication, or give the primary's URL; if this server has become the primary, run RESET REPLICA ALL on it"

// mysqlNewerWords gives the columns of both products one set of names.
var mysqlNewerWords = strings.NewReplacer("Master", "Source", "Slave", "Replica")

// mysqlChannel is a row of the replica's status, by column. The columns differ between versions.
type mysqlChannel map[string]string

func hasMySQLNumber(err error, number uint16) bool {
	e, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && e.Number == number
}

func mysqlReplication(ctx context.Context, conn *sqlx.Conn) ([]replication, error) {
	channels, err := mysqlChannels(ctx, conn, mysqlReplicaStatus)
	if hasMySQLNumber(err, mysqlErrSyntax) {
		channels, err = mysqlChannels(ctx, conn, mysqlOlderStatus)
	}
	privileged := !hasMySQLNumber(err, mysqlErrNoPrivilege)
	if err != nil && privileged {
		return nil, err
	}
	var all []replication
	for _, channel := range channels {
		all = append(all, channel.replication())
	}
	if len(all) > 0 {
		return all, nil
	}
	var server mysqlServer
	if err := conn.GetContext(ctx, &server, mysqlServerState); err != nil {
		return nil, err
	}
	switch {
	case server.SharesStorage:
		return auroraMySQLReplication(ctx, conn)
	case privileged:
		return nil, nil
	case strings.Contains(server.Version, "MariaDB"):
		return mariaDBReplicationWithoutPrivilege(ctx, conn)
	case server.ReadOnly:
		// That is all that MySQL tells every user.
		return []replication{{fault: "it is read-only, and its user may not see the replication's state; GRANT REPLICATION CLIENT ON *.* to the user"}}, nil
	}
	return nil, nil
}

const mysqlServerState = "SELECT version() AS version, @@read_only + 0 > 0 AS readonly, @@innodb_read_only + 0 > 0 AS sharesstorage"

type mysqlServer struct {
	Version                 string
	ReadOnly, SharesStorage bool
}

func auroraMySQLReplication(ctx context.Context, conn *sqlx.Conn) ([]replication, error) {
	var lag sql.NullFloat64
	err := conn.GetContext(ctx, &lag,
		"SELECT max(replica_lag_in_milliseconds) FROM information_schema.replica_host_status WHERE server_id = @@aurora_server_id")
	// A server that refuses this is not Aurora, or hides the table. Its lag stays unknown.
	if _, refused := errors.AsType[*mysql.MySQLError](err); err != nil && !refused {
		return nil, err
	}
	return []replication{sharedStorage(lag)}, nil
}

func mysqlChannels(ctx context.Context, conn *sqlx.Conn, statement string) (channels []mysqlChannel, err error) {
	rows, err := conn.QueryContext(ctx, statement)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	values := make([]any, len(names))
	for i := range values {
		values[i] = new(sql.NullString)
	}
	for rows.Next() {
		if err := rows.Scan(values...); err != nil {
			return nil, err
		}
		channel := mysqlChannel{}
		for i, name := range names {
			channel[mysqlNewerWords.Replace(name)] = values[i].(*sql.NullString).String
		}
		channels = append(channels, channel)
	}
	return channels, rows.Err()
}

// number is 0 for NULL.
func (c mysqlChannel) number(column string) int64 {
	n, _ := strconv.ParseInt(c[column], 10, 64)
	return n
}

func (c mysqlChannel) replication() replication {
	r := replication{
		received:   logPosition{c["Source_Log_File"], c.number("Read_Source_Log_Pos")},
		replayed:   logPosition{c["Relay_Source_Log_File"], c.number("Exec_Source_Log_Pos")},
		lastChange: c["Exec_Source_Log_Pos"],
		age:        time.Duration(c.number("Seconds_Behind_Source")) * time.Second,
	}
	switch {
	case c["Replica_SQL_Running"] != "Yes":
		r.fault = "its replay has stopped; " + mysqlRestoreReplication
	case c["Replica_IO_Running"] != "Yes":
		r.fault = "it is not connected to its primary; " + mysqlRestoreReplication
	}
	return r
}

// mariaDBReplicationWithoutPrivilege goes by what every user may see: whether replication is set up, but not how far it is.
func mariaDBReplicationWithoutPrivilege(ctx context.Context, conn *sqlx.Conn) ([]replication, error) {
	// Naming a primary sets a heartbeat's period. The count also has the connections that were given a name.
	var isReplica bool
	err := conn.GetContext(ctx, &isReplica, `SELECT count(*) > 0 FROM information_schema.global_status
		WHERE variable_name IN ('SLAVE_HEARTBEAT_PERIOD', 'SLAVES_RUNNING') AND variable_value + 0 > 0`)
	if err != nil || !isReplica {
		return nil, err
	}
	return []replication{{fault: "its user may not see how far the replication is; GRANT SLAVE MONITOR ON *.* to the user, or give the primary's URL"}}, nil
}
