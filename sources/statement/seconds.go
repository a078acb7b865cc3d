package statement

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"payrecon/reconcile"
)

// A spreadsheet that saves an export again drops the seconds of its times. Rows without an id of their own are known by their time,
// so those that another export also holds get their seconds back from it before any rows are compared.

// minuteKey is the same for a row with and without its seconds.
type minuteKey struct {
	effect Effect
	// name is the id that the file gives, or else the order.
	name   string
	money  reconcile.Money
	minute int64
}

func minuteOf(unix int64) int64 { return unix / 60 }

// timedRow is what restoreSeconds needs to know of a row.
type timedRow[Row any] struct {
	row          Row
	key          minuteKey
	table        int
	at           int64
	status       reconcile.Status
	lacksSeconds bool
}

// restoreSeconds calls adopt for each row without seconds that has a copy with them. Rows that are alike in one table get different copies.
func restoreSeconds[Row any](rows func(yield func(timedRow[Row]) bool), adopt func(cut, exact Row)) {
	cut, exact := map[minuteKey][]timedRow[Row]{}, map[minuteKey][]timedRow[Row]{}
	for r := range rows {
		if r.lacksSeconds {
			cut[r.key] = append(cut[r.key], r)
		}
	}
	for r := range rows {
		if !r.lacksSeconds && cut[r.key] != nil {
			exact[r.key] = append(exact[r.key], r)
		}
	}
	// A try that failed and one that did not may lie in the same minute, and each must meet its like.
	byState := func(a, b timedRow[Row]) int { return cmp.Or(cmp.Compare(b.status, a.status), cmp.Compare(a.at, b.at)) }
	for key, copies := range exact {
		copies = onceAcrossTables(copies)
		slices.SortStableFunc(copies, byState)
		slices.SortStableFunc(cut[key], byState)
		taken := map[int]int{} // by table
		for _, r := range cut[key] {
			if nth := taken[r.table]; nth < len(copies) {
				adopt(r.row, copies[nth].row)
			}
			taken[r.table]++
		}
	}
}

// onceAcrossTables keeps, of the rows of one time, as many as any one table has.
func onceAcrossTables[Row any](rows []timedRow[Row]) []timedRow[Row] {
	if len(rows) == 1 {
		return rows
	}
	type place struct {
		table int
		at    int64
	}
	inTable, kept := map[place]int{}, map[int64]int{}
	return slices.DeleteFunc(rows, func(r timedRow[Row]) bool {
		inTable[place{r.table, r.at}]++
		repeated := inTable[place{r.table, r.at}] <= kept[r.at]
		if !repeated {
			kept[r.at]++
		}
		return repeated
	})
}

// onlySome reports whether some of the items lack seconds, and others do not.
func onlySome[T any](items []T, lacksSeconds func(T) bool) bool {
	return slices.ContainsFunc(items, lacksSeconds) && slices.ContainsFunc(items, func(item T) bool { return !lacksSeconds(item) })
}

// lacksSeconds is asked of each row, because a spreadsheet leaves those dates alone that it cannot read.
func (r *Row) lacksSeconds() bool {
	return r.CreatedAt.Second() == 0 && strings.Count(r.Text(CreatedAt), ":")+strings.Count(r.Text(Time), ":") == 1
}

// nameInFile is the order of a row whose id was made of its time.
func nameInFile(id, order string) string {
	if madeUpID.MatchString(id) {
		return order
	}
	return id
}

func (l *ledger) restoreSeconds() {
	if !onlySome(slices.Collect(maps.Values(l.labels)), func(l *label) bool { return l.lacksSeconds }) {
		return
	}
	rows := func(yield func(timedRow[*movement]) bool) {
		for i := range l.movements {
			m := &l.movements[i]
			if m.hasID {
				continue
			}
			a := &l.accounts[m.named]
			key := minuteKey{m.effect, nameInFile(a.id, a.orderRef), reconcile.Money{Currency: m.currency, Amount: m.amount}, minuteOf(m.at)}
			if !yield(timedRow[*movement]{m, key, m.table, m.at, m.status, m.lacksSeconds}) {
				return
			}
		}
	}
	restoreSeconds(rows, func(cut, exact *movement) {
		cut.at, cut.named = exact.at, exact.named
		cut.id = "" // an earlier linking may have made one of the time
	})
}

func (t *paymentTable) lacksSeconds() bool { return t.precision == time.Minute || t.someLackSeconds }

// minuteKeyOf leaves out the amount of a payment that has an id, since the other export may have corrected it.
func (t *paymentTable) minuteKeyOf(p *reconcile.Payment) minuteKey {
	key := minuteKey{effect: Capture, name: p.ID, minute: minuteOf(p.CreatedAt.Unix())}
	if p.Fragment {
		key.effect = Refund
	}
	if t.derivedIDs {
		key.name = p.OrderRef
	}
	if t.derivedIDs || p.Fragment {
		key.money = reconcile.Money{Currency: p.Currency, Amount: p.Amount}
	}
	return key
}

// sharedMinutes has the keys that tables without ids hold both with and without seconds.
func (t *paymentTables) sharedMinutes() map[minuteKey]bool {
	tables := slices.DeleteFunc(slices.Clone(t.all), func(table *paymentTable) bool { return !table.derivedIDs })
	if !onlySome(tables, (*paymentTable).lacksSeconds) {
		return nil
	}
	cut, shared := map[minuteKey]bool{}, map[minuteKey]bool{}
	for _, table := range tables {
		if table.lacksSeconds() {
			for p := range table.rows.All {
				cut[table.minuteKeyOf(p)] = true
			}
		}
	}
	for _, table := range slices.DeleteFunc(tables, (*paymentTable).lacksSeconds) {
		for p := range table.rows.All {
			if key := table.minuteKeyOf(p); cut[key] {
				shared[key] = true
			}
		}
	}
	return shared
}

func (t *paymentTables) restoreSeconds(compared []*tableRow) {
	if !onlySome(t.all, (*paymentTable).lacksSeconds) {
		return
	}
	numbers := map[*paymentTable]int{}
	for i, table := range t.all {
		numbers[table] = i
	}
	rows := func(yield func(timedRow[*tableRow]) bool) {
		for _, r := range compared {
			lacksSeconds := r.table.lacksSeconds() && r.CreatedAt.Second() == 0
			if !yield(timedRow[*tableRow]{r, r.table.minuteKeyOf(&r.Payment), numbers[r.table], r.CreatedAt.Unix(), r.Status, lacksSeconds}) {
				return
			}
		}
	}
	restoreSeconds(rows, func(cut, exact *tableRow) {
		cut.ID, cut.CreatedAt = exact.ID, exact.CreatedAt
		if minuteOf(cut.ChangedAt.Unix()) == minuteOf(exact.ChangedAt.Unix()) {
			cut.ChangedAt = exact.ChangedAt
		}
		cut.ChangedAt = later(cut.ChangedAt, cut.CreatedAt)
	})
}

// restoreSeconds leaves out the lines of rows that are payments, whose tables have done that.
func (r *lineReader) restoreSeconds() {
	if len(r.tables) == 1 || !r.someLackSeconds || !r.someHaveSeconds {
		return
	}
	rows := func(yield func(timedRow[*Line]) bool) {
		for i, table := range r.tables {
			for _, l := range table.lines {
				key := minuteKey{effect: l.Effect, name: l.ID, minute: minuteOf(l.At.Unix())}
				if l.ID == "" {
					key.name, key.money = nameInFile(l.PaymentID, l.OrderRef), reconcile.Money{Currency: l.Currency, Amount: l.Amount}
				}
				if !l.ofPaymentRow && !yield(timedRow[*Line]{l, key, i, l.At.Unix(), l.Status, l.lacksSeconds}) {
					return
				}
			}
		}
	}
	restoreSeconds(rows, func(cut, exact *Line) { cut.At, cut.PaymentID = exact.At, exact.PaymentID })
}
