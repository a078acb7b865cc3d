package statement

import (
	"strings"
	"testing"
)

func TestRefundsInAGenericFile(t *testing.T) {
	t.Parallel()
	const (
		sale = "p,A,succeeded,50,EUR,2026-03-01 10:00:00,"
		day2 = ",EUR,2026-03-02 10:00:00,"
	)
	for _, c := range []struct{ column, rows, config, want string }{
		{"type", sale + "sale\nr,A,succeeded,20" + day2 + "refund", "", "A: 1 hold 30"},
		{"Transaction Type", sale + "sale\np,A,succeeded,-50" + day2 + "Chargeback", "", "A: 1 hold 0"},
		{"type", sale + "card\nr,A,refunded,-20" + day2 + "card refund", "", "A: 1 hold 30"},
		{"type", sale + "sale\nr,A,failed,20" + day2 + "refund", "", "A: 2 hold 50"},
		{"type", sale + "sale\nr,A,pending,20" + day2 + "refund", "", `invalid: type "refund": not known as a payment`},
		{"type", sale + "card\nr,A,succeeded,20" + day2 + "card refund", "", `invalid: type "card refund": not known as a payment`},
		{"type", sale + "Credit Card", "", "A: 1 hold 50"},
		{"type", sale + "Card payment", "", "A: 1 hold 50"},
		{"type", sale, "", "A: 1 hold 50"},
		{"type", sale + "Void", "", `invalid: type "Void": not known as a payment`},
		{"type", sale + "Authorization", "", `invalid: type "Authorization": not known as a payment`},
		{"Txn Type", sale + "Return", "", `invalid: type "Return": not known as a payment`},
		{"type", sale + "sale\np,A,succeeded,50" + day2 + "Credit", "", `invalid: type "Credit": not known as a payment`},
		{"type", sale + "sale\nr,A,pending,50" + day2 + "Return", "", `invalid: type "Return": not known as a payment`},
		{"type", sale + "sale\nr,A,canceled,50" + day2 + "Void", "", "A: 2 hold 50"},
		{"type", "p,A,authorized,50" + day2 + "Authorization", "", "A: 1 hold 0"},
		{"type", sale + "Gold plan", `columns: {type: ""}`, "A: 1 hold 50"},
		{"type", sale + "Twint", "columns: {method: type}", "A: 1 hold 50"},

		{"Amount Refunded", sale + "20", "", "A: 1 hold 30"},
		{"refunded_amount", sale + "50", "", "A: 1 hold 0"},
		{"refunded_amount", sale + "50", `columns: {refunded: ""}`, "A: 1 hold 50"},
		{"Refund amount", sale + "7", "columns: {amount: Refund amount}", "A: 1 hold 7"},

		{"note", sale + "\nr,A,refunded,50" + day2, "", `invalid: status "refunded": the row may be the refund of "p"`},
		{"note", sale + "\nr,A,refunded,20" + day2, "", `invalid: status "refunded"`},
		{"note", sale + "\nr,A,refunded,50" + day2, `columns: {refunded: ""}`, "A: 2 hold 50"},
		{"note", sale + "\nr,A,refunded,50" + day2, "columns: {type: status}\ntypes: {succeeded: capture, refunded: refund}", "A: 1 hold 0"},
		// These are payments that were refunded.
		{"refunded", sale + "\nr,A,refunded,50" + day2 + "50", "", "A: 2 hold 50"},
		{"updated_at", sale + "\nr,A,refunded,50" + day2 + "2026-03-03", "", "A: 2 hold 50"},
		{"note", sale + "\nr,A,refunded,60" + day2, "", "A: 2 hold 50"},
		{"note", sale + "\nr,A,refunded,50,EUR,2026-03-01 10:02:00,", "", "A: 2 hold 50"},
		{"note", sale + "\nr,A,refunded,50,EUR,2026-02-27 10:00:00,", "", "A: 2 hold 50"},
		{"note", sale + "\nr,A,succeeded,50" + day2 + "\nr,A,refunded,50" + day2, "", "A: 2 hold 50"},
	} {
		content := strings.TrimSpace(head) + "," + c.column + "\n" + c.rows + "\n"
		if got := holdings(resume(t, open(t, filesOf("a", content), c.config), nil).Payments); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s\ngot %s, want %s", content, got, c.want)
		}
	}
}

func TestTheStatusOfALedgersSale(t *testing.T) {
	t.Parallel()
	const header = "payment_id,order_id,type,status,amount,currency,created_at\n"
	sale := func(status string) string { return "p,A,sale," + status + ",50,EUR,2026-03-01\n" }
	for rows, want := range map[string]string{
		sale("refunded"):           "p A refunded EUR 50/50/50 ",
		sale("disputed"):           "p A disputed EUR 50/50/0 2026-03-01T00:00:00, dispute open 50",
		sale("partially_refunded"): "p invalid: its status says that a part was refunded",

		sale("refunded") + "p,A,refund,paid,-50,EUR,2026-03-02\n":           "p A refunded EUR 50/50/50 ",
		sale("partially_refunded") + "p,A,refund,paid,-20,EUR,2026-03-02\n": "p A partially_refunded EUR 50/50/20 ",
		sale("disputed") + "p,A,chargeback,paid,-50,EUR,2026-03-02\n":       "changed 2026-03-02T00:00:00, dispute lost 50 03-02",
		// The refund goes to the sale that says so, and not to the latest.
		sale("refunded") + "q,A,sale,paid,50,EUR,2026-03-02\nr,A,refund,paid,-50,EUR,2026-03-03\n": "q A succeeded EUR 50/50/0 ",
	} {
		if got := readFile(t, header+rows, "columns: {type: type}"); !strings.Contains(got, want) || strings.Count(got, "dispute ") > 1 {
			t.Errorf("%sgot %s, want %s", rows, got, want)
		}
	}
}

func TestARowOfAnUnknownTypeIsNotSummedAsCaptured(t *testing.T) {
	t.Parallel()
	found := inspected(t, strings.TrimSpace(head)+",type\np,A,succeeded,50,EUR,2026-03-01,sale\nv,B,succeeded,20,EUR,2026-03-01,Void\n")
	equal(t, found.Totals[0].Captured.String(), "50")
}

func inspected(t *testing.T, content string) *Inspection {
	t.Helper()
	files, err := Glob(filesOf("a", content), "*")(t.Context())
	check(t, err)
	found, err := Inspect(t.Context(), files[0], Settings{Layout: byHeader})
	if err != nil {
		t.Fatal(err)
	}
	return found
}
