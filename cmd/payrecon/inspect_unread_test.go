package main

import "testing"

const manualsExport = "Transaction ID,Reference,Date,Status,Amount,Currency,Refunded (EUR),Fees,Channel\n" +
	"t1,1001,2026-03-02 10:00:00,settled,50.00,EUR,20.00,1.00,web\n"

func TestInspectSaysWhatItGuessedAndLeftUnread(t *testing.T) {
	t.Parallel()
	contains(t, inspectFile(t, manualsExport).stdout, "type: statement", "columns are guessed", "--set type=bank",
		"refunded: Refunded (EUR)", "fee: Fees", `Columns that are not read: "Channel".`, `status "settled": not mapped`)
	const ofBank = "Date,Description,Amount,Currency,Branch\n2026-03-02,order 1042,49.90,EUR,7\n"
	contains(t, inspectFile(t, ofBank).stdout, "type: bank", "is a guess", "--set type=statement", `Columns that are not read: "Branch".`)
	omits(t, inspectFile(t, ofBank, "--set", "type=bank").stdout, "is a guess")
}

func TestARunIsIncompleteWhileAColumnOfRefundsIsUnread(t *testing.T) {
	w := newFilesWorld(t)
	w.write("export.csv", manualsExport)
	w.useEntry([]byte("type: statement\npath: export.csv\nstatuses: {settled: succeeded}\n" +
		"columns: {payment_id: Transaction ID, order_id: Reference, created_at: Date}\n"))
	out := w.command("run", "--dry-run", "--from", "2026-01-01")
	equal(t, "the exit code", out.code, exitIncomplete)
	contains(t, out.stdout+out.stderr, "Refunded (EUR)", "set columns.refunded")
}
