package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"payrecon/internal/database"
	"payrecon/internal/dev/testdb"
	"payrecon/internal/sandbox"
	"payrecon/internal/secret"
)

// loseWebhooksNow readies the world for real processes, which cannot share its clock.
func (w *world) loseWebhooksNow(orders int) {
	must(binary())
	w.clock.Store(time.Now().Unix())
	w.loseWebhooks(numbers(orders)...)
	w.write("payrecon.yaml", w.configuration())
}

// reportOf waits for a process that must complete its run.
func (w *world) reportOf(p *process) *result {
	w.Helper()
	r := &result{outcome: p.wait(), t: w.T}
	if err := json.Unmarshal([]byte(r.stdout), r); err != nil || r.code != exitComplete {
		w.Fatalf("exit %d (%v)\n%s%s", r.code, err, r.stdout, r.stderr)
	}
	return r
}

func (w *world) openStore() *database.DB {
	location := w.env["STORE"]
	if !strings.Contains(location, "://") {
		location = "sqlite:" + location
	}
	db := must(database.Open(secret.Value(location), w.dir))
	w.Cleanup(func() { w.check(db.Close()) })
	return db
}

func (w *world) resendsEachOnce(payments int) {
	w.Helper()
	resent := map[string]bool{}
	for _, resend := range w.stripe.Resends() {
		resent[resend.ObjectID] = true
	}
	equal(w, "payments resent", len(resent), payments)
	w.resends(payments)
}

func TestKilledInMidRepair(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.loseWebhooksNow(5)
		// Of the first three resends one reaches the shop, and two die with the process.
		var posts atomic.Int32
		onTheWire := make(chan struct{}, 3)
		w.stripe.SetHook(func(reply http.ResponseWriter, r *http.Request) bool {
			if r.Method != http.MethodPost {
				return false
			}
			if posts.Add(1) == 1 {
				w.stripe.CutOff(reply, r)
			}
			onTheWire <- struct{}{}
			<-r.Context().Done()
			return true
		})
		victim, ended := w.spawn("run"), make(chan outcome, 1)
		go func() { ended <- victim.wait() }()
		for range cap(onTheWire) {
			select {
			case <-onTheWire:
			case out := <-ended:
				w.Fatalf("it ended before its fixes: %+v", out)
			}
		}
		w.check(victim.Process.Kill())
		equal(w, "the exit code", (<-ended).code, -1)
		w.stripe.SetHook(nil)
		equal(w, "summaries", len(w.slack.Summaries()), 0)

		// The lease outlives its holder. Ageing it by its whole life spares the test the wait.
		retry := w.spawn("run", "--format", "json")
		aged := must(w.openStore().MustExec("UPDATE leases SET expires_at = expires_at - 30000000").RowsAffected())
		equal(w, "leases left behind", aged, 1)
		r := w.reportOf(retry)
		equal(w, "fixed, before the kill or now", r.outcomes()["fixed"], 3)
		equal(w, "perhaps sent, and so not sent again yet", r.outcomes()["sent"], 2)
		contains(w, w.lastSummary(), "2 new, 3 fixed")
		w.resendsEachOnce(3)

		w.wait(2 * hour)
		equal(w, "fixed an hour on", w.run().outcomes()["fixed"], 2)
		w.resendsEachOnce(5)
	})
}

// runAtOnce starts processes on a store that does not exist yet, so that they also race to create it.
func (w *world) runAtOnce(count int) {
	// A handler that changes nothing leaves every process the same reason to send.
	w.shop.SetBehaviour(sandbox.Ignores)
	w.loseWebhooksNow(3)
	processes := make([]*process, count)
	for i := range processes {
		processes[i] = w.spawn("run", "--format", "json")
	}
	news, cases := 0, map[string]bool{}
	for _, p := range processes {
		r := w.reportOf(p)
		equal(w, "findings that were sent", r.outcomes()["sent"], 3)
		for _, f := range r.Findings {
			cases[f.Case] = true
			if f.New {
				news++
			}
		}
	}
	equal(w, "cases", len(cases), 3)
	equal(w, "findings called new", news, 3)
	equal(w, "summaries", len(w.slack.Summaries()), count)
	w.resendsEachOnce(3)
}

func TestEightProcessesAtOnce(t *testing.T) { onBothStores(t, func(w *world) { w.runAtOnce(8) }) }

func TestThroughPgBouncerInTransactionMode(t *testing.T) {
	w := newWorld(t)
	w.env["SHOP_URL"], w.env["STORE"] = testdb.Pooled(t, w.env["SHOP_URL"]), testdb.Pooled(t, testdb.Postgres(t))
	w.runAtOnce(4)

	w.shop.SetBehaviour(sandbox.Works)
	w.wait(2 * hour)
	equal(t, "fixed", w.run().outcomes()["fixed"], 3)

	// A statement left on one of the pool's two connections would fail whichever client next uses its name.
	for db, i := w.openStore(), 0; i < 2; i++ {
		var left int
		w.check(db.Get(&left, "SELECT count(*) FROM pg_prepared_statements"))
		equal(t, "prepared statements left behind", left, 0)
	}
}

// storeContents is the SQLite file, or every row in PostgreSQL with the transaction that wrote it.
func (w *world) storeContents(db *database.DB) string {
	if db.Dialect == database.SQLite {
		db.MustExec("PRAGMA wal_checkpoint(TRUNCATE)")
		return string(must(os.ReadFile(filepath.Join(w.dir, w.env["STORE"]))))
	}
	var tables, rows []string
	w.check(db.Select(&tables, "SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1"))
	contents := fmt.Sprint(tables)
	for _, table := range tables {
		w.check(db.Select(&rows, "SELECT xmin::text || t::text FROM "+table+" t ORDER BY 1"))
		contents += fmt.Sprint(rows)
	}
	return contents
}

func TestStoreOfANewerReleaseIsRefusedUntouched(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.order("1", sandbox.Paid)
		w.run().finds("1 paid_without_payment -100.00 open")
		db := w.openStore()
		db.MustExec("UPDATE payrecon_schema SET version = version + 1")
		before := w.storeContents(db)

		w.wait(day)
		w.loseWebhooks("2")
		for _, command := range [][]string{{"run"}, {"run", "--dry-run"}, {"order", "2", "--fix"}, {"cases", "accept", "C-1", "--reason", "known"}} {
			out := w.command(command...)
			equal(w, "the exit code of "+strings.Join(command, " "), out.code, exitIncomplete)
			contains(w, out.stderr, "newer payrecon", "upgrade")
		}
		w.resends(0)
		equal(w, "the store is as it was", w.storeContents(db) == before, true)

		db.MustExec("UPDATE payrecon_schema SET version = version - 1")
		w.run().finds("1 paid_without_payment -100.00 open", "2 missed_completion 100.00 fixed")
	})
}
