package statement

import (
	"cmp"
	"hash/maphash"
	"slices"
	"time"

	"payrecon/reconcile"
)

// paymentTable is a table with one row per payment.
type paymentTable struct {
	file      *File
	export    *export
	bareDates bareDates
	rows      *reconcile.Payments // as they were read
	// payments are the rows once repeated ids are told apart, and rows of money that went back have met their payments.
	payments *reconcile.Payments

	ids                   keyList
	refunded              []rowHashes // of the rows that may be a refund without its sign
	first, last           time.Time
	precision             time.Duration
	derivedIDs, uniqueIDs bool
	// someLackSeconds is known only of the rows that nothing but their time tells apart.
	someLackSeconds bool
}

var quickSeed = maphash.MakeSeed()

// quickHash is for finding repeats within a run. Unlike a key it is never stored, so it may be the processor's fastest.
func quickHash(id string) uint64 { return maphash.String(quickSeed, id) }

// paymentTables gathers the tables of the files that are loaded.
type paymentTables struct {
	all       []*paymentTable
	isSettled bool
	// moneyBack has the keys of the rows that are a refund or a chargeback.
	moneyBack map[uint64]bool

	file    *File
	mark    int // where the sections of the current table begin
	section int
}

func (t *paymentTables) begin(file *File, again bool) {
	if again {
		t.all = t.all[:t.mark]
	}
	t.file = file
	t.mark = len(t.all)
	t.section = -1
	t.isSettled = false
}

func (t *paymentTables) add(row *Row) {
	if row.section != t.section {
		t.section = row.section
		t.all = append(t.all, &paymentTable{
			file: t.file, export: newExport(t.file), rows: &reconcile.Payments{SavedAt: t.file.SavedAt, File: printable(t.file.Name)},
			derivedIDs: row.header.columns[PaymentID] < 0, uniqueIDs: row.header.UniqueIDs,
		})
	}
	table := t.all[len(t.all)-1]
	table.rows.Add(&row.Payment)
	table.rows.Snapshot = table.rows.Snapshot || row.Text(UpdatedAt) == ""
	table.precision = row.reader.precision
	table.bareDates = row.reader.bareDates
	table.export.noteRow(row.ChangedAt)
	table.ids.add(quickHash(row.ID))
	if row.mayBeRefund() {
		table.refunded = append(table.refunded, rowHashes{quickHash(row.OrderRef), quickHash(row.ID)})
	}
	if row.Fragment || table.derivedIDs {
		table.someLackSeconds = table.someLackSeconds || row.lacksSeconds()
	}
	if row.Fragment {
		if t.moneyBack == nil {
			t.moneyBack = map[uint64]bool{}
		}
		for _, key := range appendKeys(nil, row.OrderRef, row.ID) {
			t.moneyBack[key] = true
		}
	}
}

// finish tells the tables of the file that was just read which times it spans.
func (t *paymentTables) finish(file *File, times reconcile.Window) {
	for _, table := range slices.Backward(t.all) {
		if table.file != file {
			return
		}
		table.rows.FileTimes = times
	}
}

// addRelatedKeys adds to the keys all those of each chosen row.
func (t *paymentTables) addRelatedKeys(keys *keySet, chosen func(*File, *reconcile.Payment, []uint64) bool) {
	var own []uint64
	for _, table := range t.all {
		for p := range table.rows.All {
			own = appendPaymentKeys(own[:0], p)
			if chosen(table.file, p, own) {
				keys.add(own...)
			}
		}
	}
}

func (t *paymentTable) emptyBatch() *reconcile.Payments {
	return &reconcile.Payments{SavedAt: t.rows.SavedAt, File: t.rows.File, FileTimes: t.rows.FileTimes, Snapshot: t.rows.Snapshot}
}

func (t *paymentTable) only(wanted func(*reconcile.Payment) bool) *reconcile.Payments {
	batch := t.emptyBatch()
	for p := range t.payments.All {
		if wanted(p) {
			batch.Add(p)
		}
	}
	return batch
}

// settled returns the tables in the order of saving, with their payments. Final says that no more will be added.
func (t *paymentTables) settled(final bool) []*paymentTable {
	if t.isSettled {
		return t.all
	}
	rows, _ := t.compare()
	revised := map[*paymentTable]map[int]*tableRow{}
	for _, row := range rows {
		if revised[row.table] == nil {
			revised[row.table] = map[int]*tableRow{}
		}
		revised[row.table][row.number] = row
	}
	for _, table := range t.all {
		table.payments = table.with(revised[table])
		if final {
			table.ids, table.refunded = nil, nil
		}
	}
	t.isSettled = true
	return t.all
}

// compare returns the rows that depend on others, as those make them. It also returns each refund's and chargeback's row once.
func (t *paymentTables) compare() (rows, moneyBack []*tableRow) {
	slices.SortStableFunc(t.all, func(a, b *paymentTable) int { return cmp.Compare(a.file.rank, b.file.rank) })
	rows = t.rowsToCompare()
	t.restoreSeconds(rows)
	byID := separatePayments(rows)
	dropOutdated(byID)
	moneyBack = distinctMoneyBack(rows)
	joinMoneyBack(byID, moneyBack)
	return rows, moneyBack
}

// tableRow is a row that must be compared with others: it shares its id, or a refund's row may refer to it.
type tableRow struct {
	reconcile.Payment
	table   *paymentTable
	number  int
	dropped bool
}

func (t *paymentTable) with(revised map[int]*tableRow) *reconcile.Payments {
	if len(revised) == 0 {
		return t.rows
	}
	batch, number := t.emptyBatch(), 0
	for p := range t.rows.All {
		if row := revised[number]; row == nil {
			batch.Add(p)
		} else if !row.dropped {
			batch.Add(&row.Payment)
		}
		number++
	}
	return batch
}

// rowsToCompare returns the rows that share an id without being plain copies of each other, and those that money went back from.
// It also returns, as invalid, those that may be either a payment or a refund.
func (t *paymentTables) rowsToCompare() (rows []*tableRow) {
	doubted := t.idsWithDifferentRows()
	refunds := t.possibleRefunds()
	minutes := t.sharedMinutes()
	if len(doubted)+len(t.moneyBack)+len(refunds)+len(minutes) == 0 {
		return nil
	}
	for _, table := range t.all {
		number := 0
		for p := range table.rows.All {
			table.noteTime(p.CreatedAt)
			repeats := doubted[quickHash(p.ID)] || len(minutes) > 0 && minutes[table.minuteKeyOf(p)]
			if repeats || t.moneyBack[idKey(p.ID)] || t.moneyBack[refKey(p.OrderRef)] || refunds[p.ID] != "" {
				row := &tableRow{Payment: *p, table: table, number: number}
				row.AltIDs = slices.Clone(p.AltIDs)
				row.Invalid = cmp.Or(row.Invalid, refunds[p.ID])
				rows = append(rows, row)
			}
			number++
		}
	}
	return rows
}

func (t *paymentTable) noteTime(at time.Time) {
	if !at.IsZero() && (t.first.IsZero() || at.Before(t.first)) {
		t.first = at
	}
	t.last = later(t.last, at)
}

type occurrence struct {
	likeness uint64
	progress progress
	table    *paymentTable
}

// plainlyFollows reports whether a row is a copy of one in another table, or its next state in an export that is surely newer.
func (o *occurrence) plainlyFollows(before *occurrence) bool {
	if o.likeness != before.likeness || o.table == before.table {
		return false
	}
	return o.progress == before.progress || o.table.export.isSurelyNewerThan(before.table.export) && !o.progress.isBehind(before.progress)
}

// repeatedIDs has the quick hashes of the ids that are in several rows.
func (t *paymentTables) repeatedIDs() map[uint64]bool {
	var ids keyList
	for _, table := range t.all {
		if !table.uniqueIDs || len(t.all) > 1 {
			ids = append(ids, table.ids...)
		}
	}
	return ids.repeated()
}

func (t *paymentTables) idsWithDifferentRows() map[uint64]bool {
	repeated := t.repeatedIDs()
	if len(repeated) == 0 {
		return nil
	}
	last, doubted := make(map[uint64]occurrence, len(repeated)), map[uint64]bool{}
	for _, table := range t.all {
		for p := range table.rows.All {
			id := quickHash(p.ID)
			if !repeated[id] {
				continue
			}
			now := occurrence{likeness(p), progressOf(p), table}
			if before, seen := last[id]; seen && !now.plainlyFollows(&before) {
				doubted[id] = true
			}
			last[id] = now
		}
	}
	return doubted
}
