package statement

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"payrecon/reconcile"
)

// booked sums what the lines of a provider's files captured and gave back.
func booked(t *testing.T, p *Provider) string {
	t.Helper()
	var sums reconcile.Balance
	for _, l := range must(p.Balance(t.Context(), reconcile.BalanceRequest{Month: always})).Lines {
		sums.Add(&l)
	}
	return fmt.Sprint(sums.Captured, " less ", sums.Refunds)
}

// counted is booked for the payments that a run counts.
func counted(t *testing.T, p *Provider) string {
	t.Helper()
	newest := map[string]*reconcile.Payment{}
	for _, batch := range resume(t, p, nil).Payments {
		for payment := range batch.All {
			if before := newest[payment.ID]; before == nil || payment.CompareState(before) >= 0 {
				newest[payment.ID] = new(*payment)
			}
		}
	}
	var captured, refunded reconcile.Amount
	for _, payment := range newest {
		if payment.Invalid == "" {
			captured, refunded = captured.Add(payment.Captured), refunded.Add(payment.Refunded)
		}
	}
	return fmt.Sprint(captured, " less ", refunded)
}

func TestTheRunAndTheLinesAgreeOnOverlappingExports(t *testing.T) {
	t.Parallel()
	const (
		table     = "payment_id,order_id,status,amount,created_at\n"
		noIDs     = "order_id,status,amount,created_at\n"
		totals    = "payment_id,order_id,status,amount,refunded,created_at\n"
		ledger    = "payment_id,order_id,type,amount,created_at\n"
		bare      = "order_id,type,amount,created_at\n"
		states    = "payment_id,order_id,type,status,amount,created_at\n"
		movements = "movement_id,payment_id,order_id,type,status,amount,created_at\n"
	)
	for name, c := range map[string]struct{ header, older, newer, want string }{
		"lost seconds":                  {table, "p,A,succeeded,50,@:17", "p,A,succeeded,50,@", "50 less 0"},
		"lost seconds in the older":     {table, "p,A,succeeded,50,@", "p,A,succeeded,50,@:17", "50 less 0"},
		"lost seconds and a correction": {table, "p,A,succeeded,50,@:17", "p,A,succeeded,40,@", "40 less 0"},
		"lost seconds of a refund":      {table, "p,A,succeeded,50,@:17 p,A,refunded,-5,@:40", "p,A,succeeded,50,@ p,A,refunded,-5,@", "50 less 5"},
		"lost seconds without ids":      {noIDs, "A,succeeded,50,@:17", "A,succeeded,50,@", "50 less 0"},
		"a second charge in the minute": {noIDs, "A,succeeded,50,@:17 A,succeeded,50,@:40", "A,succeeded,50,@ A,succeeded,50,@", "100 less 0"},
		"one of them in the older only": {noIDs, "A,succeeded,50,@:17", "A,succeeded,50,@ A,succeeded,50,@", "100 less 0"},
		"a failed try in the minute":    {noIDs, "A,failed,50,@:17 A,succeeded,50,@:40", "A,succeeded,50,@ A,failed,50,@", "50 less 0"},
		"other seconds are other money": {noIDs, "A,succeeded,50,@:17", "A,succeeded,50,@:40", "100 less 0"},
		"only a later row lost them":    {noIDs, "A,succeeded,50,@:17 B,succeeded,5,@:40", "A,succeeded,50,@:17 B,succeeded,5,@", "55 less 0"},
		"paid became failed":            {table, "p,A,succeeded,50,@:17", "p,A,failed,50,@:17", "0 less 0"},
		"a refund taken back":           {table, "p,A,refunded,50,@:17", "p,A,succeeded,50,@:17", "50 less 0"},
		"a smaller refund":              {totals, "p,A,succeeded,50,20,@:17", "p,A,succeeded,50,5,@:17", "50 less 5"},
		"a corrected amount":            {table, "p,A,succeeded,50,@:17", "p,A,succeeded,40,@:17", "40 less 0"},
		"a refund as a row and a sum":   {totals, "p,A,succeeded,50,,@:17 p,A,refunded,-5,,@:40", "p,A,succeeded,50,7,@:17", "50 less 7"},
		"a row twice in one file":       {table, "p,A,succeeded,50,@:17 p,A,succeeded,50,@:17", "q,B,succeeded,1,@:17", "51 less 0"},

		"a ledger's lost seconds":        {ledger, "p,A,sale,50,@:17 p,A,refund,-5,@:40", "p,A,sale,50,@ p,A,refund,-5,@", "50 less 5"},
		"only some rows lost them":       {ledger, "p,A,sale,50,@:17 p,A,refund,-5,@:40", "p,A,sale,50,@:17 p,A,refund,-5,@", "50 less 5"},
		"with an id for each row":        {ledger, "p,A,sale,50,@:17 r,A,refund,-5,@:40", "p,A,sale,50,@ r,A,refund,-5,@", "50 less 5"},
		"without any id":                 {bare, "A,sale,50,@ A,refund,-5,@", "A,sale,50,@:17 A,refund,-5,@:40", "50 less 5"},
		"two refunds in the minute":      {ledger, "p,A,sale,50,@:01 p,A,refund,-5,@:17 p,A,refund,-5,@:40", "p,A,refund,-5,@ p,A,refund,-5,@", "50 less 10"},
		"two sales in the minute":        {bare, "A,sale,50,@:17 A,sale,50,@:40", "A,sale,50,@ A,sale,50,@", "100 less 0"},
		"a ledger's sale failed":         {states, "p,A,sale,paid,50,@:17", "p,A,sale,failed,50,@", "0 less 0"},
		"a ledger's refund failed":       {states, "p,A,sale,paid,50,@:17 p,A,refund,paid,-5,@:40", "p,A,refund,failed,-5,@:40", "50 less 0"},
		"a failed try beside the sale":   {states, "p,A,sale,paid,50,@:17", "p,A,sale,paid,50,@:17 p,A,sale,failed,50,@:05", "50 less 0"},
		"a corrected refund with its id": {ledger, "p,A,sale,50,@:17 r,A,refund,-5,@:40", "r,A,refund,-6,@:40", "50 less 6"},
		"a corrected movement":           {movements, "m,p,A,sale,paid,50,@:17", "m,p,A,sale,paid,40,@", "40 less 0"},
		"a movement that failed":         {movements, "m,p,A,sale,paid,50,@:17", "m,p,A,sale,failed,50,@:17", "0 less 0"},
	} {
		rows := strings.NewReplacer(" ", "\n", "@", "2026-03-01 10:00")
		// A row from after the older file was saved shows which export is newer.
		later := strings.NewReplacer("movement_id", "z", "payment_id", "z", "order_id", "Z", "status", "failed", "type", "sale",
			"amount", "0", "refunded", "", "created_at", "2026-03-03 10:00").Replace(c.header)
		files := filesOf("a", c.header+rows.Replace(c.older)+"\n", "b", c.header+rows.Replace(c.newer)+"\n"+later)
		files["a"].ModTime, files["b"].ModTime = at("2026-03-02 06:00"), at("2026-03-04 06:00")
		config := "currency: EUR"
		if strings.Contains(c.header, "type") {
			config += "\ntypes: {sale: capture}"
		}
		p := open(t, files, config)
		if run, lines := counted(t, p), booked(t, p); run != c.want || lines != c.want {
			t.Errorf("%s: the run has %s and the lines %s, want %s", name, run, lines, c.want)
		}
	}
}

func TestTheSignOfAFeeFollowsThatOfTheSales(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ files, want string }{
		"returned where fees have a minus":  {"sale,100,-3, refund,-100,2,", "1"},
		"charged where fees have a minus":   {"sale,100,-3, refund,-100,-2,", "5"},
		"returned where fees have none":     {"sale,100,3, refund,-100,-2,", "1"},
		"charged where fees have none":      {"sale,100,3, refund,-100,2,", "5"},
		"a chargeback's fee":                {"chargeback,-100,-15, sale,100,-3,", "18"},
		"a file without sales":              {"sale,100,-3,|refund,-100,2,", "1"},
		"files that differ":                 {"sale,100,-3, refund,-10,1,|sale,90,4, refund,-20,-2,", "4"},
		"the net shows that it came back":   {"sale,100,3,97 refund,100,2,98", "1"},
		"the net shows that it was charged": {"sale,100,3,97 refund,-100,2,-102", "5"},
		"an unreadable net":                 {"sale,100,-3,x refund,-100,2,x", "1"},
	} {
		files := filesOf()
		for i, rows := range strings.Split(c.files, "|") {
			content := "payment_id,order_id,created_at,type,amount,fee,net\n"
			for row := range strings.FieldsSeq(rows) {
				content += "p,A,2026-03-01 10:00:00," + row + "\n"
			}
			save(files, fmt.Sprint(i), content)
		}
		var fees reconcile.Amount
		for _, l := range must(open(t, files, "currency: EUR").Balance(t.Context(), reconcile.BalanceRequest{Month: always})).Lines {
			fees = fees.Add(l.Fee)
		}
		if fees.String() != c.want {
			t.Errorf("%s: the fees are %s, want %s", name, fees, c.want)
		}
	}
}

func TestExportsOfTheSameRowsAddNothing(t *testing.T) {
	t.Parallel()
	headers := []string{"payment_id,order_id,type", "note,order_id,type", "payment_id,order_id,status", "note,order_id,status"}
	rapid.Check(t, func(r *rapid.T) {
		header := rapid.SampledFrom(headers).Draw(r, "header")
		sale, refund := "succeeded", "refunded"
		if strings.HasSuffix(header, "type") {
			sale, refund = "sale", "refund"
		}
		var rows []string
		captured, refunded := 0, 0
		for order := range rapid.IntRange(1, 3).Draw(r, "orders") {
			row := func(word string, amount, second int) string {
				return fmt.Sprintf("p%d,%[1]d,%s,%d,2026-03-01 10:00:%02d\n", order+1, word, amount, second)
			}
			rows = append(rows, row(sale, 50, rapid.IntRange(0, 1).Draw(r, "second")))
			captured += 50
			for _, second := range rapid.SliceOfN(rapid.IntRange(1, 3), 0, 3).Draw(r, "refunds") {
				rows = append(rows, row(refund, -5, second))
				refunded += 5
			}
		}
		files := filesOf()
		for i := range rapid.IntRange(2, 4).Draw(r, "files") {
			content := strings.Join(rapid.Permutation(rows).Draw(r, "rows"), "")
			if rapid.Bool().Draw(r, "saved by a spreadsheet") {
				content = regexp.MustCompile(`:\d\d\n`).ReplaceAllString(content, "\n")
			}
			save(files, fmt.Sprint(i), header+",amount,created_at\n"+content)
		}
		p, want := open(t, files, "currency: EUR"), fmt.Sprint(captured, " less ", refunded)
		if run, lines := counted(t, p), booked(t, p); run != want || lines != want {
			r.Fatalf("the run has %s and the lines %s, want %s", run, lines, want)
		}
	})
}
