package statement

import (
	"testing"

	"golang.org/x/text/encoding/charmap"
)

func TestEachRemedyWorksWhenFollowed(t *testing.T) {
	t.Parallel()
	const history = "id,Type,Source,Amount,Fee,Currency,Created (UTC),Nr\n" +
		"txn_1,charge,ch_1,50.00,1.00,eur,2026-03-01 10:00,A\ntxn_2,refund,re_1,-20.00,0.00,eur,2026-03-02 10:00,A\n"
	french := must(charmap.Windows1252.NewEncoder().String(
		"Date,Réf. transaction,Type de transaction,Status,Montant total,Payout ID,Currency\n2026-03-01,T1,Sale,Accepté,5,,EUR\n"))
	for _, c := range []struct{ content, config, says, remedy, want string }{
		{history, "", "or set columns.order_id to one", "columns: {order_id: Nr}", "A: 1 hold 30"},
		{french, "", "set encoding", "encoding: windows-1252", ": 1 hold 5"},
		{fixture("shopify.csv"), "layout: generic", "set layout: shopify", "layout: shopify", "#0990 fragment: 1 hold -40, #1001: 1 hold 30, #1002: 1 hold 30"},
		{paid("p", "2026-03-01 10:00 CST"), "", "say under zones", "zones: {CST: America/Chicago}", "1: 1 hold 10"},
		{head + "p,A,ok,5,EUR,2026-03-01\n", "", "not mapped in statuses", "statuses: {ok: succeeded}", "A: 1 hold 5"},
		{"Nr,amount,created_at\nA,5,2026-03-01\n", "", "columns.order_id, columns.status (or a fixed status), columns.currency (or a fixed currency)",
			"columns: {order_id: Nr}\nstatus: succeeded\ncurrency: EUR", "A: 1 hold 5"},
	} {
		refused(t, "error: "+readFile(t, c.content, c.config), c.says)
		equal(t, holdings(resume(t, open(t, filesOf("a.csv", c.content), c.remedy), nil).Payments), c.want)
	}
}

func TestAPeriodEndsTheDoubtThatAdvisesIt(t *testing.T) {
	t.Parallel()
	files := filesOf("a.csv", paid("a", "2026-03-02 10:00"))
	equal(t, doubt(t, open(t, files, ""), "2026-03-20 10:00", "2026-03-20 10:00"), "no statement covers the time after 2026-03-02 10:00 UTC")
	equal(t, doubt(t, open(t, files, "period: {from: 2026-03-01, to: 2026-03-31}"), "2026-03-20 10:00", "2026-03-20 10:00"), "covered")
}
