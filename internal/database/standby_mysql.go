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
	if hasMySQLNumber(err, mysqlErrNoPrivilege) {
		return mysqlReplicationWithoutPrivilege(ctx, conn)
	}
	var all []replication
	for _, channel := range channels {
		all = append(all, channel.replication())
	}
	return all, err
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

// mysqlReplicationWithoutPrivilege goes by what every user may see. MariaDB tells whether replication is set up
// and running, though not how far it is. MySQL tells only that the server is read-only.
func mysqlReplicationWithoutPrivilege(ctx context.Context, conn *sqlx.Conn) ([]replication, error) {
	var server struct {
		Version string
		// Amazon Aurora's readers have innodb_read_only, and share their primary's storage.
		Replica bool
	}
	if err := conn.GetContext(ctx, &server, "SELECT version() AS version, @@read_only + 0 > 0 AND NOT @@innodb_read_only AS replica"); err != nil {
		return nil, err
	}
	if !strings.Contains(server.Version, "MariaDB") {
		if server.Replica {
			return []replication{{fault: "it is read-only, and its user may not see the replication's state; GRANT REPLICATION CLIENT ON *.* to the user"}}, nil
		}
		return nil, nil
	}
	var status struct{ Running, Heartbeat string }
	err := conn.GetContext(ctx, &status, `SELECT coalesce(max(IF(variable_name = 'SLAVE_RUNNING', variable_value, NULL)), '') AS running,
		coalesce(max(IF(variable_name = 'SLAVE_HEARTBEAT_PERIOD', variable_value, NULL)), '') AS heartbeat FROM information_schema.global_status`)
	// Naming a primary sets a heartbeat's period.
	period, _ := strconv.ParseFloat(status.Heartbeat, 64)
	if err != nil || period == 0 || status.Running == "ON" {
		return nil, err
	}
	return []replication{{fault: "its replay has stopped, or it is not connected to its primary; " + mysqlRestoreReplication}}, nil
}
