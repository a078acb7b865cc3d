package main

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"payrecon/internal/sandbox/fakestripe"
)

var storeFiles = []string{"payrecon.db", "payrecon.db-wal", "payrecon.db-shm"}

func (w *world) hasMode(want os.FileMode, names ...string) {
	w.Helper()
	for _, name := range names {
		equal(w, "the mode of "+name, must(os.Stat(filepath.Join(w.dir, name))).Mode().Perm(), want)
	}
}

func (w *world) setMode(mode os.FileMode, names ...string) {
	w.Helper()
	for _, name := range names {
		w.check(os.Chmod(filepath.Join(w.dir, name), mode))
	}
}

func TestTheStoreAndReportsArePrivate(t *testing.T) {
	w := newWorld(t).withInbox("").serve()
	w.notify("evt_1", succeeded, "1")
	out := filepath.Join(w.dir, "report.csv")
	w.run("--out", out)
	w.hasMode(0o600, append(storeFiles, "report.csv")...)

	w.setMode(0o644, storeFiles...)
	w.setMode(0o640, "report.csv")
	w.run("--out", out)
	w.hasMode(0o600, storeFiles...)
	w.hasMode(0o640, "report.csv")

	w.setMode(0o660, storeFiles...)
	w.run()
	w.hasMode(0o660, storeFiles...)
}

func TestErasedPayloadsLeaveTheStoresFiles(t *testing.T) {
	w := newWorld(t).withInbox("keep_payloads: 1d").serve()
	readable := func() bool {
		var all []byte
		for _, name := range storeFiles[:2] {
			all = append(all, must(os.ReadFile(filepath.Join(w.dir, name)))...)
		}
		return strings.Contains(string(all), buyer)
	}
	w.notify("evt_1", succeeded, "1")
	equal(t, "whether a kept payload is readable", readable(), true)
	w.wait(2 * day)
	w.run()
	equal(t, "whether an erased payload is readable", readable(), false)

	// This is what an earlier release left behind.
	w.store.MustExec("CREATE TABLE old AS SELECT hex(zeroblob(50000)) || '" + buyer + "'; DROP TABLE old; PRAGMA user_version = 0")
	equal(t, "whether an old erasure is readable", readable(), true)
	w.wait(day)
	w.run()
	equal(t, "whether it is readable after a run", readable(), false)
}

func TestAnInboxThatCannotStoreSaysSo(t *testing.T) {
	w := newWorld(t).withInbox("").serve()
	w.store.MustExec("CREATE TRIGGER full BEFORE INSERT ON inbox_events BEGIN SELECT RAISE(FAIL, 'database or disk is full'); END")
	for range 2 {
		w.send(http.StatusServiceUnavailable, fakestripe.WebhookSecret, stripeEvent("evt_1", succeeded, "1", w.now()))
	}
	w.told(1, "cannot store notifications", "disk is full")
	_, metrics := w.server.fetch("serve.listen", "/metrics")
	contains(t, metrics, `payrecon_inbox_turned_away_total{shop="default"} 2`)

	w.store.MustExec("DROP TRIGGER full")
	w.notify("evt_1", succeeded, "1")
	w.wait(hour)
	w.told(2, "storing notifications again", "2 requests")
}
