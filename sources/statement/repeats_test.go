package statement

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"payrecon/reconcile"
)

// holdings keeps the newest state of each payment, as the engine does, and sums them by order.
func holdings(batches []*reconcile.Payments) string {
	newest := map[string]*tableRow{}
	for _, batch := range batches {
		for p := range batch.All {
			if row := (&tableRow{Payment: *p}); newest[p.ID] == nil || byAge(newest[p.ID], row) <= 0 {
				newest[p.ID] = row
			}
		}
	}
	counts, nets := map[string]int{}, map[string]reconcile.Amount{}
	for _, p := range newest {
		order := p.OrderRef
		if p.Invalid != "" {
			return "invalid: " + p.Invalid
		} else if p.Fragment {
			order += " fragment"
		}
		counts[order]++
		nets[order] = nets[order].Add(p.Net())
	}
	var all []string
	for _, order := range slices.Sorted(maps.Keys(counts)) {
		all = append(all, fmt.Sprintf("%s: %d hold %s", order, counts[order], nets[order]))
	}
	return strings.Join(all, ", ")
}

// shortRows are files, parted by |, of rows such as "p A succeeded 50 1T10:00:00", parted by commas.
func shortRows(header, text string) (namesAndContents []string) {
	for i, file := range strings.Split(text, "|") {
		content := header
		for row := range strings.SplitSeq(file, ",") {
			f := strings.Fields(row)
			content += strings.ReplaceAll(fmt.Sprintf("%s,%s,%s,%s,EUR,2026-03-0%s\n", f[0], f[1], f[2], f[3], f[4]), "_,", ",")
		}
		namesAndContents = append(namesAndContents, fmt.Sprint(i, ".csv"), content)
	}
	return namesAndContents
}

func TestRepeatedIDs(t *testing.T) {
	t.Parallel()
	const unclear = `invalid: payment_id "p": its 2 rows may be one payment or several (`
	for rows, want := range map[string]string{
		"p A succeeded 50 1T10:00:00, p A succeeded 50 2T10:00:00":  "A: 2 hold 100",
		"p A succeeded 50 1T10:00:00| p A succeeded 50 2T10:00:00":  "A: 2 hold 100",
		"p A succeeded 50 1T10:00:00, p B succeeded 50 1T10:00:00":  "A: 1 hold 50, B: 1 hold 50",
		"p A succeeded 50 1T10:00:00, p A succeeded 20 1T10:00:00":  "A: 2 hold 70",
		"p A succeeded 50 1T10:00:00, p A succeeded 50 1T10:00:00":  "A: 1 hold 50",
		"p A pending 50 1T10:00:00, p A succeeded 50 2T10:00:00":    "A: 1 hold 50",
		"p A succeeded 50 2T10:00:00, p A authorized 80 1T10:00:00": "A: 1 hold 50",
		"p A succeeded 50 1T10:00:00, p A refunded 50 2T10:00:00":   "A: 1 hold 0",
		"p A succeeded 50 1T10:00:00| p A succeeded 40 1T10:00:00":  "A: 1 hold 40",
		"p A succeeded 50 1T10:00:41| p A succeeded 50 1T10:00":     "A: 1 hold 50",
		"p A succeeded 50 1T10:00:00, p A refunded -20 2T10:00:00":  "A: 1 hold 30",
		"p A succeeded 50 1T10:00:00| r A refunded -20 2T10:00:00":  "A: 1 hold 30",
		"p A succeeded 50 1T10:00:00, p A disputed -50 2T10:00:00":  "A: 1 hold 0",
		"p A refunded -5 1T10:00:00, p A refunded -20 2T10:00:00":   "A fragment: 1 hold -25",
		"p A succeeded 50 1T10:00:00, p A refunded 20 2T10:00:00":   unclear + "succeeded EUR 50.00 at 2026-03-01 10:00 UTC in 0.csv, refunded EUR 20.00",
		"p A succeeded 50 1T10:00:00, p A failed 50 2T10:00:00":     unclear,
		"p A succeeded 50 1, p A succeeded 50 1":                    unclear,

		// The same days, exported again in another zone.
		"p A succeeded 50 1T10:00:00, q B succeeded 5 3T10:00:00| p A succeeded 50 1T11:00:00, q B succeeded 5 3T11:00:00": "A: 1 hold 50, B: 1 hold 5",
	} {
		if got := holdings(resume(t, open(t, filesOf(shortRows(head, rows)...), ""), nil).Payments); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", rows, got, want)
		}
	}
}

func TestTheRemediesForRowsThatCannotBeToldApart(t *testing.T) {
	t.Parallel()
	read := func(rows, config string) string {
		return holdings(resume(t, open(t, filesOf(shortRows(head, rows)...), config), nil).Payments)
	}
	equal(t, read("p A succeeded 50 1, p A succeeded 50 1", `columns: {payment_id: ""}`), "A: 2 hold 100")
	equal(t, read("p A succeeded 50 1, p A refunded 20 2", "columns: {type: status}\ntypes: {succeeded: capture, refunded: refund}"), "A: 1 hold 30")
	equal(t, read("p A succeeded 50 1, p A succeeded -20 2", "columns: {type: status}\ntypes: {succeeded: capture}"), "A: 1 hold 30")
}

// However rows are dealt over overlapping exports, and whichever of those is new, each counts once.
func TestAnySplitOfAnExportHoldsTheSame(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(r *rapid.T) {
		header, sale, back := head, "succeeded", "refunded"
		if rapid.Bool().Draw(r, "ledger") {
			header, sale, back = ledgerHead, "charge", "refund"
		}
		config := rapid.SampledFrom([]string{"", `columns: {payment_id: ""}`}).Draw(r, "config")
		days, held := make([]string, 5), map[string]int{}
		for day := range days {
			days[day] = fmt.Sprintf("z%d,Z%[1]d,%s,1,EUR,2026-03-1%[1]d 00:00:00\n", day, sale)
			for hour := range rapid.IntRange(0, 3).Draw(r, "rows") {
				order, kind, amount := rapid.SampledFrom([]string{"A", "B"}).Draw(r, "order"), sale, 50
				if held[order] >= 10 && rapid.Bool().Draw(r, "refund") {
					kind, amount = back, -10
				}
				held[order] += amount
				days[day] += fmt.Sprintf("id%s,%[1]s,%s,%d,EUR,2026-03-1%d 1%d:00:00\n", order, kind, amount, day, hour)
			}
		}
		cut := rapid.IntRange(1, 4).Draw(r, "cut")
		overlap := rapid.IntRange(0, cut).Draw(r, "overlap")
		exports := rapid.Permutation([]string{strings.Join(days[:cut], ""), strings.Join(days[overlap:], "")}).Draw(r, "exports")
		files := filesOf("a", header+exports[0], "empty", header)
		p := open(t, files, config)
		cursor := resume(t, p, nil).Cursor
		save(files, "b", header+exports[1])
		resume(t, p, cursor)
		for order, want := range held {
			answer := must(p.Lookup(t.Context(), []reconcile.Query{{Keys: reconcile.Keys{OrderRefs: []string{order}}}}))
			if got := holdings(answer.Payments); !strings.HasSuffix(got, fmt.Sprint(" hold ", want)) || strings.Contains(got, ",") {
				r.Fatalf("order %s holds %d, but got %s", order, want, got)
			}
		}
	})
}

func TestAlikeRowsWithoutIDsAreThatManyPayments(t *testing.T) {
	t.Parallel()
	const rows = "_ A succeeded 50 1, _ A failed 50 1, _ A succeeded 50 1| _ A refunded 50 1, _ A succeeded 50 1, _ A failed 50 1"
	equal(t, holdings(resume(t, open(t, filesOf(shortRows(head, rows)...), `columns: {payment_id: ""}`), nil).Payments), "A: 3 hold 50")
	const joined = "order_id,status,amount,currency,created_at\nA,succeeded,50,EUR,2026-03-01\n"
	equal(t, holdings(resume(t, open(t, filesOf("a", joined+joined), ""), nil).Payments), "A: 1 hold 50")
}
