package statement

import (
	"errors"
	"strings"
	"testing"
	"time"

	"payrecon/reconcile"
)

const ledgerHead = "payment_id,order_id,type,amount,currency,created_at\n"

func TestAnyLedger(t *testing.T) {
	t.Parallel()
	const unknown = `invalid: type "odd" `
	for rows, want := range map[string]string{
		// The sign outranks the type, once a table shows that it has signs.
		"p A in 50 1, p A out 20 2":                              "A: 1 hold 30",
		"p A in 50 1, p A in -20 2":                              "A: 1 hold 30",
		"p A in 50 1, p A out 20 3, p A out -20 2":               "A: 1 hold 50",
		"p A in 50 1, r A out -20 2":                             "A: 1 hold 30",
		"_ A in 50 1, _ A in 50 1, _ A out -50 2, _ A out -50 2": "A: 2 hold 0",
		"p A chargeback -50 2":                                   "A fragment: 1 hold -50",
		"_ A out -20 2":                                          "A fragment: 1 hold -20",
		"p A in 50 1, _ _ out -20 2":                             `invalid: type "out" (1 row, EUR -20.00 in all): names neither`,

		// A type that is not known is never guessed.
		"p A odd 50 1": unknown + "(1 row, EUR 50.00 in all)",
		"p A in 50 1, q _ odd -9 2, _ _ odd -9 2":             unknown + "(2 rows, EUR -18.00 in all)",
		"p A in 50 1, q _ odd 0 2":                            "A: 1 hold 50",
		"p A in 50 1, p _ odd -9 2":                           unknown + "(1 row, EUR -9.00 in all): not mapped in types; add it there as capture, refund, chargeback, fee or skip (they concern order A)",
		"p A in 50 1, q A odd 20 2":                           unknown + "(1 row, EUR 20.00 in all)",
		"q _ odd 1 1, r _ odd 2 2| r _ odd 2 2, s B odd -7 3": unknown + "(3 rows, EUR -4.00 in all)",
	} {
		p := open(t, filesOf(shortRows(ledgerHead, rows)...), "types: {in: capture, out: refund}")
		if got := holdings(resume(t, p, nil).Payments); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", rows, got, want)
		}
	}
}

func TestALedgerWithMovementAndParentIDs(t *testing.T) {
	t.Parallel()
	const config = "columns: {payment_id: Id, parent_id: Of, type: Art, order_id: Nr, fee: Cost}\ntypes: {Kauf: capture, Retoure: refund}"
	equal(t, readFile(t, `Id,Of,Art,Nr,amount,Cost,currency,created_at
s1,,Kauf,A,50,1,EUR,2026-03-01
r1,s1,Retoure,,-5,0,EUR,2026-03-02
r2,s1,Retoure,,-5,0,EUR,2026-03-02
`, config), "s1 A partially_refunded EUR 50/50/10 2026-03-01T00:00:00 changed 2026-03-02T00:00:00, refund succeeded 5 03-02, refund succeeded 5 03-02")

	const twice = "payment_id,movement_id,order_id,type,amount,currency,created_at\np,m,A,sale,50,EUR,2026-03-01\np,m,A,sale,50,EUR,2026-03-02\n"
	refused(t, "error: "+readFile(t, twice, ""), `capture "m": listed at 2026-03-01 00:00 UTC and at 2026-03-02`, "columns.movement_id")
	equal(t, holdings(resume(t, open(t, filesOf("a", twice), `columns: {movement_id: ""}`), nil).Payments), "A: 1 hold 100")
}

func TestAnUnknownTypeIsSummedOverAllFiles(t *testing.T) {
	t.Parallel()
	files := filesOf(shortRows(ledgerHead, "q _ odd 1 1| p A sale 5 2")...)
	p := open(t, files, "")
	cursor := resume(t, p, nil).Cursor
	save(files, "new", ledgerHead+"r,,odd,2,EUR,2026-03-03\n")
	refused(t, "error: "+lines(resume(t, p, cursor).Payments), `type:odd:EUR invalid: type "odd" (2 rows, EUR 3.00 in all)`)
}

func TestADebitIsPendingUntilItIsAvailable(t *testing.T) {
	t.Parallel()
	const header = "balance_transaction_id,created_utc,available_on_utc,currency,gross,reporting_category,charge_id,payment_method_type\n"
	for row, want := range map[string]reconcile.Status{
		"2026-12-05,eur,5,charge,py_1,sepa_debit": reconcile.Pending,
		"2026-12-05,eur,5,charge,py_1,":           reconcile.Pending,
		"2026-11-30,eur,5,charge,py_1,sepa_debit": reconcile.Succeeded,
		"2026-12-05,eur,5,charge,py_1,ideal":      reconcile.Succeeded,
		"2026-12-05,eur,5,charge,ch_1,card":       reconcile.Succeeded,
	} {
		// The file is saved on December 1.
		if got := readFile(t, header+"txn_1,2026-11-25,"+row+"\n", ""); !strings.Contains(got, " "+want.String()+" ") {
			t.Errorf("%s: got %s, want %s", row, got, want)
		}
	}
}

func TestTheConfiguredZoneDecidesANameWithSeveralMeanings(t *testing.T) {
	t.Parallel()
	for c, want := range map[[2]string]string{
		{"PST", "Asia/Manila"}: "02:00", {"PST", "Europe/Paris"}: "18:00", {"BST", "Asia/Dhaka"}: "04:00",
		{"Eastern Time (US & Canada)", "UTC"}: "15:00", {"Sydney", "UTC"}: "23:00", {"Nairobi", "UTC"}: "07:00",
		{"ICT", "UTC\nzones: {ICT: Asia/Bangkok}"}: "03:00", {"CST", "America/Chicago"}: "16:00", {"CST", "America/Chicago\nzones: {CST: Asia/Shanghai}"}: "02:00",
	} {
		if got := readFile(t, paid("p", "2026-01-10 10:00 "+c[0]), "timezone: "+c[1]); !strings.HasSuffix(got, "T"+want+":00") {
			t.Errorf("%s: got %s, want %s", c, got, want)
		}
	}
}

func TestAnUnknownZoneIsTheAccountsOnlyWhereTheLayoutSaysSo(t *testing.T) {
	t.Parallel()
	bangkok := must(time.LoadLocation("Asia/Bangkok"))
	if _, err := new(zoneReader).place(0, "ICT", bangkok); !errors.Is(err, errUnknownZone) {
		t.Errorf("got %v, want an unknown zone", err)
	}
	inAccountZone := zoneReader{unknownIsHome: true}
	if got, err := inAccountZone.place(0, "ICT", bangkok); err != nil || got.offset != 7*secondsPerHour {
		t.Errorf("got %+v and %v, want Bangkok's time", got, err)
	}
}
