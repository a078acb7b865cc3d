package statement

import (
	"strings"
	"testing"
)

func TestAFilledColumnOfRefundsIsNeverLeftUnread(t *testing.T) {
	t.Parallel()
	const (
		sale, back = "p,A,succeeded,50,EUR,2026-03-01,", "p,A,refunded,50,EUR,2026-03-01,"
		unread     = "shows money that went back"
	)
	for _, c := range []struct{ columns, rows, config, want string }{
		{"Refunded (EUR)", sale + "20.00", "", `a.csv: row 2: column "Refunded (EUR)" shows money that went back, but is not read; set columns.refunded`},
		{"refundValue", back + "20", "", unread},
		{"Erstattet", sale + "20", "", unread},
		{"Refund date", sale + "2026-03-02", "", unread},
		{"Is refunded", sale + "Yes", "", unread},
		{"refunded,Refunded (USD)", sale + ",20", "", unread},
		{"refunded,Chargeback amount", sale + "0,50", "", unread},

		{"Refunded (EUR)", sale + "20", "columns: {refunded: Refunded (EUR)}", "50/50/20"},
		{"Refunded (EUR)", sale + "20", `columns: {refunded: ""}`, "50/50/0"},
		{"Refunded (EUR),Is refunded,Refund ID", sale + "0.00,no,-", "", "50/50/0"},
		{"Refundable amount,Refund fee,Refund deadline", sale + "50,1,2026-04-01", "", "50/50/0"},
		{"Refund date,Is refunded", back + "2026-03-02,yes", "", "50/50/50"},
		{"refunded,Refunded (USD)", sale + "20,22", "", "50/50/20"},
		{"refunded,Refunded (USD)", sale + "20,22\nTotal,,,50,,,,22", "", "50/50/20"},
	} {
		if got := readFile(t, strings.TrimSpace(head)+","+c.columns+"\n"+c.rows+"\n", c.config); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.columns, got, c.want)
		}
	}
	const ledger = "payment_id,order_id,type,amount,currency,created_at,Refunded\np,A,sale,50,EUR,2026-03-01,20\n"
	refused(t, readFile(t, ledger, ""), unread, "no row is a refund")
	if got := readFile(t, ledger+"p,A,refund,-20,EUR,2026-03-02,\n", ""); !strings.Contains(got, "50/50/20") {
		t.Errorf("a ledger with the refund's row: %s", got)
	}
}

func TestInspectNamesWhatItLeavesUnread(t *testing.T) {
	t.Parallel()
	found := inspected(t, strings.TrimSpace(head)+",Refunded (EUR),Fees,\np,A,succeeded,50,EUR,2026-03-01,20,1,\n")
	equal(t, strings.Join(found.Unread, "|"), "Fees")
	equal(t, found.Settings["columns.refunded"]+" "+found.Totals[0].Refunded.String(), "Refunded (EUR) 20")

	found = inspected(t, workbook(t, false, payment("m", 1, "EUR"), page{"Notes", [][]any{{"fine"}}}))
	equal(t, found.Notes[len(found.Notes)-1], `sheet "Notes" is not read`)
}
