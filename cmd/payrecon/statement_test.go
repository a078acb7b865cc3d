package main

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"payrecon/internal/sandbox"
)

const statementHeader = "payment_id,order_id,status,amount,currency,created_at\n"

// filesWorld is a shop whose only provider is a folder of statements.
type filesWorld struct{ *world }

func newFilesWorld(t *testing.T) filesWorld {
	w := filesWorld{newWorld(t)}
	w.readFiles()
	return w
}

func (w filesWorld) readFiles(settings ...string) {
	w.onlyProviders = "bank: {" + strings.Join(append(settings, `type: statement, path: "export-*"`), ", ") + "}"
}

// december is a time of 2026, such as "10 14:30".
func december(text string) time.Time { return must(time.Parse("2006-01-02 15:04", "2026-12-"+text)) }

func row(order, status, amount string, at time.Time) string {
	return fmt.Sprintf("tr-%s,%[1]s,%s,%s,EUR,%s\n", order, status, amount, at.Format(time.DateTime))
}

// sale adds a paid order, and returns its row.
func (w filesWorld) sale(order string, at time.Time) string {
	w.order(order, sandbox.Paid, createdAt(at))
	return row(order, "succeeded", "100.00", at)
}

// sales has one for each hour of a day.
func (w filesWorld) sales(from time.Time) (rows string) {
	for i := range 24 {
		at := from.Add(time.Duration(i) * hour)
		rows += w.sale(at.Format("02-15"), at)
	}
	return rows
}

// save writes a file at the clock's time.
func (w filesWorld) save(name, content string) {
	w.write("export-"+name, content)
	w.check(os.Chtimes(filepath.Join(w.dir, "export-"+name), w.now(), w.now()))
}

func (w filesWorld) export(name string, rows ...string) {
	w.save(name, statementHeader+strings.Join(rows, ""))
}

func (w filesWorld) putAway(name string) { w.check(os.Remove(filepath.Join(w.dir, "export-"+name))) }

func (r *result) notes(parts ...string) {
	r.t.Helper()
	contains(r.t, strings.Join(r.Notes, "\n"), parts...)
}

// lacks makes a run that is incomplete for want of files.
func (w filesWorld) lacks(parts ...string) *result {
	w.Helper()
	r := w.incompleteRun("bank")
	contains(w.T, r.Problems[0].Error, parts...)
	omits(w.T, w.lastSummary(), "All clear")
	return r
}

// handMade is a first try: a few rows within minutes, each order marked a moment after its payment.
func (w filesWorld) handMade(start time.Time) (rows string, findings []string) {
	for i, c := range []struct{ state, amount string }{
		{sandbox.Paid, "80.00"}, {sandbox.Paid, "100.00"}, {sandbox.AwaitingPayment, "100.00"}, {sandbox.Paid, ""},
		{"", "100.00"}, {sandbox.Cancelled, "100.00"}, {sandbox.Paid, "90.00"},
	} {
		number, at := fmt.Sprint(i+1), start.Add(time.Duration(i)*time.Minute)
		if c.state != "" {
			w.order(number, c.state, createdAt(at.Add(-time.Minute)), func(o *sandbox.Order) { o.UpdatedAt = at.Add(5 * time.Second) })
		}
		if c.amount != "" {
			rows += row(number, "succeeded", c.amount, at)
		}
	}
	return rows, []string{
		"1 amount_mismatch -20.00 open", "3 missed_completion 100.00 open", "4 paid_without_payment -100.00 open",
		"missing_order 100.00 open", "6 paid_after_cancel 100.00 open", "7 amount_mismatch -10.00 open",
	}
}

func TestHandMadeStatementOfAnyAge(t *testing.T) {
	t.Parallel()
	for name, age := range map[string]time.Duration{"today": hour, "a month ago": 30*day + 12*hour} {
		t.Run(name, func(t *testing.T) {
			w := newFilesWorld(t)
			w.readFiles("late_after: 40d")
			start := w.ago(age)
			rows, want := w.handMade(start)
			w.export("1.csv", rows)
			w.run("--dry-run", "--from", start.Format(time.DateOnly), "--to", start.Add(day).Format(time.DateOnly)).finds(want...).counts(1, 0, 0)
			if r := w.run().finds(want...).counts(1, 0, 0); r.Window.From.After(start) {
				t.Errorf("the report says that it begins at %s, after the file does", r.Window.From)
			}
			w.wait(day)
			w.run().finds(want...)
		})
	}
}

func TestEveryKindOfFileGivesTheSameFindings(t *testing.T) {
	w := newFilesWorld(t)
	rows, want := w.handMade(december("10 12:00"))
	plain := statementHeader + rows

	var gzipped, zipped bytes.Buffer
	gz, archive, book := gzip.NewWriter(&gzipped), zip.NewWriter(&zipped), excelize.NewFile()
	must(gz.Write([]byte(plain)))
	must(must(archive.Create("march/a.csv")).Write([]byte(plain)))
	w.check(gz.Close())
	w.check(archive.Close())
	for i, line := range strings.Split(plain, "\n") {
		w.check(book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), new(strings.Split(line, ","))))
	}
	for name, content := range map[string]string{
		"1.csv": plain, "1.csv.gz": gzipped.String(), "1.zip": zipped.String(), "1.xlsx": must(book.WriteToBuffer()).String(),
		"1.tsv": strings.ReplaceAll(plain, ",", "\t"),
		"2.csv": "\ufeffDecember\r\n\r\n" + strings.NewReplacer(",", ";", ".", ",", "\n", "\r\n", "_id", " ID").Replace(plain),
	} {
		w.save(name, content)
		w.run("--dry-run").finds(want...).counts(1, 0, 0)
		w.putAway(name)
	}
}

func TestOverlappingExportsCountOnceInTheNewestState(t *testing.T) {
	w := newFilesWorld(t)
	first, second := december("10 12:00"), december("11 12:00")
	both := w.sale("1", first)
	w.sale("refunded", first)
	w.sale("settled", first)
	w.export("b.csv", both, row("refunded", "succeeded", "100.00", first), row("settled", "pending", "100.00", first))
	w.run().finds().counts(2, 1, 0)

	w.wait(day)
	w.export("a.csv", both, row("refunded", "refunded", "100.00", first), row("settled", "succeeded", "100.00", first), w.sale("2", second))
	for _, args := range [][]string{nil, {"--month", "2026-12"}} {
		r := w.run(args...).finds("refunded refund_not_recorded -100.00 open").counts(3, 0, 0)
		equal(t, "payments", r.Counts.Payments, 4)
		equal(t, "the provider's net", r.Totals[0].ProviderNet.String(), "300")
	}
}

func TestOrderAfterTheLastRowWaitsForTheNextFile(t *testing.T) {
	w := newFilesWorld(t)
	w.export("1.csv", w.sale("1", december("13 09:00")), w.sale("2", december("13 23:58")))
	w.sale("midnight", december("13 23:57"))
	w.sale("unpaid", december("14 10:00"))
	late := w.sale("late", december("14 18:00"))
	w.run().finds().counts(2, 0, 3).notes("3 unchecked", "no statement covers the time after 2026-12-13 23:58", "period")
	omits(t, w.lastSummary(), "All clear")
	equal(t, "the exit code of order", w.command("order", "late").code, exitIncomplete)

	w.wait(20 * day)
	w.lacks("files have stopped arriving", "after 2026-12-13 23:58").finds().counts(0, 0, 3)
	w.readFiles("late_after: 28d")
	w.export("2.csv", row("midnight", "succeeded", "100.00", december("14 00:01")), late)
	w.run().finds("unpaid paid_without_payment -100.00 open").counts(2, 0, 0)
}

// A day in Warsaw begins at 23:00 in a file that is written in UTC.
func TestExportsThatDoNotBeginAtMidnight(t *testing.T) {
	w := newFilesWorld(t)
	w.sales(december("09 23:10"))
	w.export("1.csv", w.sales(december("10 23:10")))
	forgotten := w.sales(december("11 23:10"))
	w.export("3.csv", w.sales(december("12 23:10")))
	w.sale("unpaid", december("12 22:30"))
	w.lacks("an export is missing").finds().counts(48, 0, 49).notes("before 2026-12-10 22:40", "no statement covers 2026-12-11 22:10 UTC to 2026-12-12 22:40")

	w.export("2.csv", forgotten)
	w.run().finds("unpaid paid_without_payment -100.00 open")
}

func TestStatementWithDatesOnly(t *testing.T) {
	w := newFilesWorld(t)
	w.order("short", sandbox.Paid, createdAt(december("15 01:00")))
	w.order("unpaid", sandbox.Paid, createdAt(december("15 01:30")))
	const rows = "tr-1,short,succeeded,90.00,EUR,2026-12-15\n"
	w.export("1.csv", rows)
	w.run().finds().counts(0, 0, 2)

	w.wait(day)
	w.export("1.csv", rows)
	w.run().finds("short amount_mismatch -10.00 open", "unpaid paid_without_payment -100.00 open")
}

// A later day's export does not show what became of an earlier day's payment.
func TestRowThatIsOlderThanTheOrdersChangeProvesNothing(t *testing.T) {
	w := newFilesWorld(t)
	sold := december("14 12:00")
	w.sale("held", sold)
	rows := []string{w.sale("refunded", sold), w.sale("forgotten", sold), row("held", "authorized", "100.00", sold)}
	w.export("14.csv", rows...)
	w.run().finds().counts(2, 1, 0)

	w.wait(day)
	w.setState("refunded", sandbox.Refunded)
	w.setState("forgotten", sandbox.Refunded)
	w.wait(5 * day)
	w.export("15.csv", w.sale("1", december("15 12:00")), w.sale("2", december("20 12:00")))
	w.run().finds().counts(2, 0, 3).notes("export its day again")

	w.export("14.csv", row("refunded", "refunded", "100.00", sold), rows[1], rows[2])
	w.run().finds("forgotten refund_not_sent 100.00 open", "held not_captured -100.00 open")
}

func TestFilesThatArePutAway(t *testing.T) {
	w := newFilesWorld(t)
	w.readFiles("late_after: 100d", "quiet_days: [2026-12-11..2026-12-15]")
	w.sale("short", december("10 12:00"))
	w.sale("unpaid", december("10 13:00"))
	w.export("old.csv", row("short", "succeeded", "90.00", december("10 12:00")), w.sale("ships", december("10 18:00")))
	want := []string{"short amount_mismatch -10.00 open", "unpaid paid_without_payment -100.00 open"}
	w.run().finds(want...)

	w.wait(day)
	w.db.MustExec("UPDATE orders SET customer_id = 'cus_1', updated_at = $1 WHERE number = 'ships'", w.now())
	w.wait(day)
	w.putAway("old.csv")
	w.export("new.csv", w.sale("1", december("16 12:00")))
	w.run().finds(want...).counts(1, 0, 3).notes("before 2026-12-16")

	// No file will come for it. It becomes a case, and only a person can give it up.
	w.wait(91 * day)
	overdue := w.run().finds(append(want, "ships not_checked  open")...).counts(0, 0, 3).ofKind("not_checked")[0]
	w.cases(0, "accept", overdue.Case, "--reason", "seen in the panel")
	w.run().finds(want...).counts(0, 0, 0)
	equal(t, "the orders that are still read", w.run().finds(want...).Counts.Orders, 2)
}

func TestUnreadableStatementMakesTheRunIncomplete(t *testing.T) {
	w := newFilesWorld(t)
	w.sale("1", december("03 12:00"))
	last := w.sale("2", december("04 12:00"))
	whole := statementHeader + row("1", "succeeded", "100.00", december("03 12:00")) + last
	fails := func(parts ...string) {
		t.Helper()
		contains(t, w.incompleteRun("bank", "--month", "2026-12").finds().Problems[0].Error, parts...)
		contains(t, w.lastSummary(), "INCOMPLETE")
	}
	fails(`no file matches "export-*"`)
	for _, cut := range []int{5, 25} {
		w.save("1.csv", whole[:len(whole)-cut])
		fails("export-1.csv", "row 3", "cut off")
	}

	for _, c := range []struct {
		setting, column string
		spelling        *strings.Replacer
		want            []string
	}{
		{"date_order: day_first", "created_at", strings.NewReplacer("2026-12-03", "03/12/2026", "2026-12-04", "04/12/2026"), nil},
		{"decimal_mark: point", "amount", strings.NewReplacer("100.00", `"1,234"`), []string{"1 amount_mismatch 1134.00 open", "2 amount_mismatch 1134.00 open"}},
	} {
		w.readFiles()
		w.save("1.csv", c.spelling.Replace(whole))
		name, _, _ := strings.Cut(c.setting, ":")
		fails("export-1.csv", "row 2", `column "`+c.column+`"`, "set "+name)
		w.readFiles(c.setting, "late_after: 30d")
		equal(t, "payments", w.run("--dry-run").finds(c.want...).Counts.Payments, 2)
	}
}

func TestChargebackOnAPaidRowOfStripesExport(t *testing.T) {
	w := newFilesWorld(t)
	w.readFiles("layout: stripe_payments")
	at := w.ago(5 * hour)
	w.order("1", sandbox.Paid, createdAt(at))
	w.save("1.csv", "id,Created date (UTC),Amount,Amount Refunded,Currency,Status,Disputed Amount,Dispute Status,order_id (metadata)\n"+
		"ch_1,"+at.Format(time.DateTime)+",100.00,0.00,eur,Paid,100.00,lost,1\n")
	if r := w.run(); len(r.Findings) != 1 || r.Findings[0].Kind != "dispute" || !r.Totals[0].ProviderNet.IsZero() {
		t.Errorf("got %+v and %+v, want a dispute and nothing held", r.Findings, r.Totals)
	}
}

func TestFilesThatStopArrivingAreAnIncident(t *testing.T) {
	w := newFilesWorld(t)
	w.export("1.csv", w.sale("1", december("14 12:00")))
	w.run().finds().counts(1, 0, 0)

	w.wait(16 * day)
	w.lacks("files have stopped arriving", "16 days ago", "late_after: 23d")
	w.readFiles("late_after: 23d")
	w.run().finds()
}

func TestAMiddleFileThatIsCutAtNoon(t *testing.T) {
	w := newFilesWorld(t)
	w.export("12.csv", w.sales(december("12 00:10")))
	whole := w.sales(december("13 00:10"))
	w.export("13.csv", strings.SplitAfter(whole, "\n")[:12]...)
	w.export("14.csv", w.sales(december("14 00:10")))
	w.lacks("2026-12-13 11:10 UTC to 2026-12-14 00:00", "cut short").finds().counts(60, 0, 12)

	w.export("13.csv", whole)
	equal(t, "unchecked", w.run().finds().Counts.Unchecked, 0)
}

func TestADayWithoutSalesIsDeclaredOnce(t *testing.T) {
	w := newFilesWorld(t)
	w.export("12.csv", w.sale("1", december("12 12:00")))
	w.export("14.csv", w.sale("2", december("14 12:00")))
	w.lacks("add 2026-12-13 to quiet_days").finds()
	w.lacks("add 2026-12-13 to quiet_days")
	w.readFiles("quiet_days: [2026-12-13]")
	w.run().finds()
}
