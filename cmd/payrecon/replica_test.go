package main

import (
	"net/url"
	"strings"
	"testing"

	"payrecon/internal/dev/databasetest"
	"payrecon/internal/dev/testdb"
)

const createSales = "CREATE TABLE sales (order_id varchar(9) PRIMARY KEY, status varchar(9), created_at date);"

// newSubscriberWorld reads its orders from a database that follows another of the same server by logical replication.
func newSubscriberWorld(t *testing.T) *standbyWorld {
	w := &standbyWorld{world: newWorld(t), primaryServer: testdb.Primary(t, testdb.StartPublisher)}
	publisher := w.primaryServer.URL
	w.primary = databasetest.Load(t, publisher, createSales+`INSERT INTO sales VALUES ('1', 'pending', '2026-12-14');
		CREATE ROLE reader LOGIN PASSWORD 'only-reads'; CREATE DATABASE copy;
		CREATE PUBLICATION shop FOR TABLE sales; SELECT pg_create_logical_replication_slot('shop', 'pgoutput')`)
	subscriber := must(url.Parse(publisher))
	subscriber.Path = "/copy"
	w.standby = databasetest.Load(t, subscriber.String(), createSales+`CREATE VIEW all_sales AS TABLE sales;
		CREATE TABLE own_sales AS SELECT '1' AS order_id, 'pending' AS status, date '2026-12-14' AS created_at;
		GRANT SELECT ON all_sales, own_sales TO reader;
		CREATE SUBSCRIPTION shop CONNECTION '`+publisher+`' PUBLICATION shop WITH (create_slot = false)`)
	subscriber.User = url.UserPassword("reader", "only-reads")
	w.env["SHOP_URL"] = subscriber.String()
	w.query = "SELECT order_id, status, 100 AS amount, 'EUR' AS currency, created_at FROM all_sales"
	w.until("the table is copied", func() bool { return countIn(w.standby, "pg_subscription_rel WHERE srsubstate = 'r'") == 1 })
	w.run("--dry-run")
	return w
}

func TestStoppedLogicalReplicaIsNotBelieved(t *testing.T) {
	w := newSubscriberWorld(t)
	w.standby.MustExec("ALTER SUBSCRIPTION shop DISABLE")
	w.until("it has stopped", func() bool { return countIn(w.standby, "pg_stat_subscription WHERE pid IS NOT NULL") == 0 })
	w.cancelsAndIsPaid()
	w.refuses("its subscription shop is not running")

	// A database that subscribes to other tables is the primary of its own.
	subscribed := w.query
	w.query = strings.Replace(subscribed, "all_sales", "own_sales", 1)
	w.run("--dry-run")

	w.query = subscribed
	w.standby.MustExec("ALTER SUBSCRIPTION shop ENABLE")
	w.seesTheCancellation()
}

func TestBlockedLogicalReplicaIsNotBelieved(t *testing.T) {
	w := newSubscriberWorld(t)
	lock := w.standby.MustBegin()
	lock.MustExec("LOCK sales IN EXCLUSIVE MODE")
	w.cancelsAndIsPaid()
	w.until("the change waits", func() bool { return countIn(w.standby, "pg_locks WHERE NOT granted") == 1 })
	contains(t, w.incompleteRun("orders").Problems[0].Error, "did not catch up")
	w.resends(0)

	w.check(lock.Rollback())
	w.seesTheCancellation()
}

// Aurora cannot run here. Its functions are imitated on a standby, with the names and columns that its manual gives.
func TestAuroraReaderGoesByTheLagThatItReports(t *testing.T) {
	w := newStandbyWorld(t, testdb.Start, `CREATE ROLE reader LOGIN PASSWORD 'only-reads';
		CREATE TABLE instances AS SELECT 'reader-1' AS server_id, 20::real AS replica_lag_in_msec;
		GRANT SELECT ON sales, instances TO reader;
		CREATE FUNCTION aurora_version() RETURNS text LANGUAGE sql AS $$SELECT '15.4.0'$$;
		CREATE FUNCTION aurora_db_instance_identifier() RETURNS text LANGUAGE sql AS $$SELECT 'reader-1'$$;
		CREATE FUNCTION aurora_replica_status() RETURNS SETOF instances LANGUAGE sql AS $$TABLE instances$$`)
	w.primary.MustExec("UPDATE instances SET replica_lag_in_msec = 45000")
	w.until("the lag is reported", func() bool { return countIn(w.standby, "instances WHERE replica_lag_in_msec > 20") == 1 })
	w.pay("1", 10000)
	w.refuses("45s behind")
}

// 0.0.0.0 leads to the servers on loopback, and is no loopback address.
func TestDatabaseOnAnotherHostIsVerified(t *testing.T) {
	t.Parallel()
	for unverified, location := range map[string]func(*testing.T) string{
		"sslmode=require":   func(t *testing.T) string { return testdb.Primary(t, testdb.StartWithTLS).URL },
		"ssl-mode=REQUIRED": func(t *testing.T) string { return testdb.MariaDB(t) },
	} {
		t.Run(unverified, func(t *testing.T) {
			w := newWorld(t)
			local, _, _ := strings.Cut(location(t), "?")
			databasetest.Load(t, local, createSales)
			w.query = "SELECT order_id, status, 100 AS amount, 'EUR' AS currency, created_at FROM sales"
			w.env["SHOP_URL"] = local
			w.run()

			w.env["SHOP_URL"] = strings.Replace(local, "127.0.0.1", "0.0.0.0", 1)
			out := w.command("run")
			equal(t, "a refusal", out.code != exitComplete, true)
			contains(t, out.stdout+out.stderr, "certificate", unverified)

			w.env["SHOP_URL"] += "?" + unverified
			w.run()
		})
	}
}
