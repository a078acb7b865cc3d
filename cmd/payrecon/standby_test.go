package main

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"payrecon/internal/database"
	"payrecon/internal/dev/databasetest"
	"payrecon/internal/dev/testdb"
)

// standbyWorld reads its orders from a standby, as a user who may only SELECT.
type standbyWorld struct {
	*world
	primaryServer    *testdb.Server
	primary, standby *database.DB
}

func newStandbyWorld(t *testing.T, start func() (*testdb.Server, error), createReader string) *standbyWorld {
	w := &standbyWorld{world: newWorld(t)}
	w.primaryServer = testdb.Primary(t, start)
	w.primary = databasetest.Load(t, w.primaryServer.URL, `CREATE TABLE sales (order_id varchar(9), status varchar(9), created_at date);
		INSERT INTO sales VALUES ('1', 'pending', '2026-12-14');`+createReader)
	standby := w.primaryServer.Standby(t)
	w.standby = databasetest.Load(t, standby.URL, "")
	reader := must(url.Parse(standby.URL))
	reader.User = url.UserPassword("reader", "only-reads")
	w.env["SHOP_URL"] = reader.String()
	w.query = "SELECT order_id, status, 100 AS amount, 'EUR' AS currency, created_at FROM sales"
	w.until("the standby is read", func() bool { return w.command("run", "--dry-run").code == exitComplete })
	return w
}

// cancelsAndIsPaid leaves a stalled standby with an order that seems to have missed its completion.
func (w *standbyWorld) cancelsAndIsPaid() {
	w.primary.MustExec("UPDATE sales SET status = 'canceled'")
	w.pay("1", 10000)
}

func (w *standbyWorld) refuses(cause string) {
	w.Helper()
	contains(w, w.incompleteRun("orders").Problems[0].Error, "standby", cause)
	out := w.command("order", "1", "--fix")
	equal(w, "the exit code of order --fix", out.code, exitIncomplete)
	contains(w, out.stdout+out.stderr, cause)
	w.resends(0)
}

func (w *standbyWorld) seesTheCancellation() {
	w.Helper()
	w.until("the standby has caught up", func() bool { return countIn(w.standby, "sales WHERE status = 'canceled'") == 1 })
	w.wait(time.Minute)
	w.run().finds("1 paid_after_cancel 100.00 open")
	w.resends(0)
}

func TestStalledPostgresStandbyIsNotBelieved(t *testing.T) {
	w := newStandbyWorld(t, testdb.Start, "CREATE ROLE reader LOGIN PASSWORD 'only-reads'; GRANT SELECT ON sales TO reader")
	w.standby.MustExec("SELECT pg_wal_replay_pause()")
	w.until("replay is paused", func() bool { return countIn(w.standby, "pg_get_wal_replay_pause_state() s WHERE s = 'paused'") == 1 })
	w.cancelsAndIsPaid()
	var written string
	w.check(w.primary.Get(&written, "SELECT pg_current_wal_insert_lsn()"))
	w.primary.MustExec("CHECKPOINT")
	w.until("the change is received", func() bool { return countIn(w.standby, "pg_last_wal_receive_lsn() l WHERE l >= '"+written+"'") == 1 })
	w.refuses("paused")

	w.standby.MustExec("SELECT pg_wal_replay_resume()")
	w.seesTheCancellation()

	w.primaryServer.Stop()
	w.until("the standby is cut off", func() bool { return countIn(w.standby, "pg_stat_wal_receiver") == 0 })
	w.refuses("not streaming from its primary")
}

func TestStalledMariaDBReplicaIsNotBelieved(t *testing.T) {
	w := newStandbyWorld(t, testdb.StartMariaDBPrimary, `CREATE USER reader IDENTIFIED BY 'only-reads';
		GRANT SELECT ON sales TO reader; GRANT SLAVE MONITOR ON *.* TO reader`)
	w.standby.MustExec("STOP SLAVE SQL_THREAD")
	w.cancelsAndIsPaid()
	w.refuses("its replay has stopped")
	w.standby.MustExec("START SLAVE")
	w.seesTheCancellation()

	w.standby.MustExec("STOP SLAVE IO_THREAD")
	w.refuses("it is not connected to its primary")

	// Without the privilege, a replica that is level looks like one that is hours behind.
	w.standby.MustExec("START SLAVE")
	w.primary.MustExec("REVOKE SLAVE MONITOR ON *.* FROM reader")
	w.until("the privilege has gone", func() bool {
		return countIn(w.standby, "information_schema.user_privileges WHERE grantee LIKE '%reader%' AND privilege_type <> 'USAGE'") == 0
	})
	w.refuses("GRANT SLAVE MONITOR")

	// The primary itself is never taken for a replica.
	w.env["SHOP_URL"] = strings.Replace(w.env["SHOP_URL"], must(url.Parse(w.env["SHOP_URL"])).Host, must(url.Parse(w.primaryServer.URL)).Host, 1)
	w.run()
}
