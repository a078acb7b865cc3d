package main

import (
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing"

	"payrecon/internal/database"
	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
	"payrecon/internal/secret"
	"payrecon/migrations"
)

var writeFixture = flag.Bool("write-fixture", false, "write the fixture store of the newest version, which must not be released yet")

var schemaSteps = must(fs.Glob(migrations.Files, "*.sql"))

func fixturePath(version int) string { return fmt.Sprintf("testdata/stores/%d.db.gz", version) }

// fixtureShop is the shop and Stripe as every fixture saw them, so it must never change.
func (w *world) fixtureShop() {
	w.sell("november", "2026-11-20 12:00", 25000)
	for _, order := range []string{"accepted", "open", "quiet"} {
		w.order(order, sandbox.Paid)
	}
	w.pay("accepted", 9900)
	w.pay("open", 4000)
	w.pay("quiet", 10000)
	w.order("tried", sandbox.AwaitingPayment)
	w.pay("tried", 10000)
	w.order("debit", sandbox.AwaitingPayment)
	w.start("debit", w.ago(2*hour), 10000, fakestripe.Method("sepa_debit")).Process(w.ago(2 * hour))
}

func TestWriteFixtureStore(t *testing.T) {
	if !*writeFixture {
		t.Skip("runs with -write-fixture")
	}
	w := newWorld(t)
	w.fixtureShop()
	w.close("2026-11", "--by", "finance@shop.example")
	w.close("approve", "2026-11", "--by", "controller@shop.example")
	w.shop.SetBehaviour(sandbox.Ignores)
	w.run()
	w.cases(0, "accept", "C-2", "--reason", "a goodwill discount", "--by", "finance@shop.example")
	w.cases(0, "assign", "C-1", "--to", "support@shop.example", "--by", "finance@shop.example")
	in := w.withInbox("").serve()
	in.notify("evt_kept", "payment_intent.succeeded", "quiet")
	in.got("evt_kept")
	in.after(0)
	equal(w, "the exit code", in.server.stop(), exitComplete)

	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	must(io.WriteString(packer, w.storeContents(in.store)))
	w.check(packer.Close())
	w.check(os.WriteFile(fixturePath(len(schemaSteps)), packed.Bytes(), 0o600))
}

// restore makes the fixture the world's store. PostgreSQL gets that version's tables, and the fixture's rows.
func (w *world) restore(version int) {
	w.write("payrecon.db", string(must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(fixturePath(version))))))))))
	to := w.openStore()
	if to.Dialect == database.SQLite {
		return
	}
	from := must(database.Open(secret.Value("sqlite:payrecon.db"), w.dir))
	defer from.Close()
	to.MustExec("CREATE TABLE payrecon_schema (version INTEGER NOT NULL)")
	for _, step := range schemaSteps[:version] {
		to.MustExec(string(must(migrations.Files.ReadFile(step))))
	}
	var tables, sequences []string
	w.check(from.Select(&tables, "SELECT name FROM sqlite_schema WHERE type = 'table'"))
	for _, table := range tables {
		rows := must(from.Queryx("SELECT * FROM " + table))
		for rows.Next() {
			values := must(rows.SliceScan())
			to.MustExec(to.Rebind("INSERT INTO "+table+" VALUES (?"+strings.Repeat(", ?", len(values)-1)+")"), values...)
		}
		w.check(rows.Err())
		w.check(rows.Close())
	}
	w.check(to.Select(&sequences, "SELECT setval(oid, 1000) FROM pg_class WHERE relkind = 'S'"))
}

func TestTheStoreOfEveryVersionOpensWhole(t *testing.T) {
	t.Parallel()
	for version := 1; version <= len(schemaSteps); version++ {
		t.Run(fmt.Sprint(version), func(t *testing.T) {
			onBothStores(t, func(w *world) {
				w.restore(version)
				w.fixtureShop()
				equal(w, "the assignee", w.showCase("C-1").Assignee, "support@shop.example")
				equal(w, "the accepted case's history", w.showCase("C-2").events(), "payrecon opened, finance@shop.example accepted")
				equal(w, "the tried case's history", w.showCase("C-3").events(), "payrecon opened, payrecon attempted, payrecon sent")
				w.json(exitComplete, "report", "--run", "last").counts(1, 1, 0).
					finds("open amount_mismatch -60.00 open", "accepted amount_mismatch -1.00 open", "tried missed_completion 100.00 sent")
				month := w.close("show", "2026-11")
				equal(w, "the close", month.ApprovedBy+": "+month.lines(), "controller@shop.example: EUR captured 250.00, EUR net 250.00, EUR orders_collected 250.00")

				// The attempt still counts, the acceptance holds, the debit is watched and the fingerprints notice a silent change.
				w.run().finds("open amount_mismatch -60.00 open", "tried missed_completion 100.00 sent")
				w.resends(0)
				w.wait(day)
				w.db.MustExec("UPDATE orders SET total = 110 WHERE number = 'quiet'")
				next := w.run().counts(0, 1, 0).finds("open amount_mismatch -60.00 open", "quiet amount_mismatch -10.00 open", "tried missed_completion 100.00 fixed")
				equal(w, "the oldest case", next.Findings[0].Case, "C-1")
				equal(w, "the orders read", next.Counts.Orders, 5)
				contains(w, w.withInbox("").exits(0, "inbox", "list"), "E-1", "pi_quiet", "delivered")
			})
		})
	}
}
