package statement

import (
	"slices"
	"strings"
	"time"

	"payrecon/reconcile"
)

// ledger gathers the movements of the files that are loaded, by payment.
type ledger struct {
	index     map[string]int32
	accounts  []account
	movements []movement
	parents   map[string]int32 // the accounts of movements that name their parent, by their own id
	labels    map[label]*label
	lastLabel *label // most rows have the label of the row before, which saves a look-up in the map
	linked    bool
	exports   map[int]*export // by the rank of the file

	file        *File
	export      *export
	table, next int // the number of the current table, and of the one after its last section
	mark        int // where the current table's movements begin
}

// account has the ids and the order of one payment, to which its movements are booked.
type account struct{ id, altID, orderRef, customerID string }

// label is what many movements have in common.
type label struct {
	word, method, invalid         string
	currency                      reconcile.Currency
	effect                        Effect
	status                        reconcile.Status
	typing                        typing
	debit, ownID, alias, storable bool
	signed                        bool // of a layout whose signs show the way that the money went
	hasID, lacksSeconds           bool
}

type movement struct {
	*label
	id              string
	amount          reconcile.Amount
	at, availableAt int64
	// named is the account that the row names, and account the one that it belongs to, or noAccount.
	named, account int32
	// table numbers the movement's table. Tables of files that were saved later have higher numbers.
	table int
}

const (
	noAccount = -1
	// tableBits is how many bits of a table's number count within its file.
	tableBits = 24
)

func (m *movement) time() time.Time { return time.Unix(m.at, 0).UTC() }
func (m *movement) fileRank() int   { return m.table >> tableBits }

func newLedger() *ledger {
	return &ledger{index: map[string]int32{}, parents: map[string]int32{}, labels: map[label]*label{}, exports: map[int]*export{}}
}

func (l *ledger) begin(file *File, again bool) {
	if again {
		l.movements = l.movements[:l.mark]
		return
	}
	if file != l.file {
		l.file = file
		l.export = newExport(file)
		l.exports[file.rank] = l.export
		l.next = file.rank << tableBits
	}
	l.table = l.next
	l.mark = len(l.movements)
}

func (l *ledger) accountOf(id string) int32 {
	i, ok := l.index[id]
	if !ok {
		i = int32(len(l.accounts)) //nolint:gosec // memory runs out long before
		l.accounts = append(l.accounts, account{id: strings.Clone(id)})
		l.index[l.accounts[i].id] = i
	}
	return i
}

func (l *ledger) add(row *Row) {
	i := l.accountOf(row.ID)
	// A refund's row may carry a reference of its own, so the capture's comes first.
	keep := func(kept *string, text string) {
		if text != "" && text != *kept && (*kept == "" || row.Effect == Capture) {
			*kept = strings.Clone(text)
		}
	}
	a := &l.accounts[i]
	keep(&a.orderRef, row.OrderRef)
	keep(&a.customerID, row.CustomerID)
	if len(row.AltIDs) > 0 {
		keep(&a.altID, row.AltIDs[0])
	}
	m := movement{
		label: l.labelOf(row), id: strings.Clone(row.MovementID), amount: row.Amount,
		at: row.CreatedAt.Unix(), availableAt: row.AvailableAt.Unix(), named: i, table: l.table + row.section,
	}
	l.movements = append(l.movements, m)
	l.export.noteRow(row.CreatedAt)
	l.next = m.table + 1
	l.linked = false
	if row.ofParent {
		l.parents[m.id] = i
	}
}

func (l *ledger) labelOf(row *Row) *label {
	key := label{
		word: row.RawStatus, method: row.Method, invalid: row.Invalid, currency: row.Currency, effect: row.Effect, status: row.Status,
		typing: row.typing, debit: row.Debit, ownID: row.ownID, alias: row.ofParent, storable: row.storable,
		signed: row.header.Signs != SignsByRule, hasID: row.MovementID != "", lacksSeconds: row.lacksSeconds(),
	}
	if l.lastLabel != nil && *l.lastLabel == key {
		return l.lastLabel
	}
	if shared, ok := l.labels[key]; ok {
		l.lastLabel = shared
		return shared
	}
	// Layout.Adjust may have taken any of these from a cell.
	own := key
	own.word = strings.Clone(key.word)
	own.method = strings.Clone(key.method)
	own.invalid = strings.Clone(key.invalid)
	own.currency = reconcile.Currency(strings.Clone(string(key.currency)))
	l.labels[own] = &own
	return &own
}

// addRelatedKeys adds to the keys all those of each chosen movement, so that the files with the rest of its payment can be found.
func (l *ledger) addRelatedKeys(keys *keySet, chosen func(*movement, []uint64) bool) {
	var own []uint64
	for i := range l.movements {
		m := &l.movements[i]
		a := &l.accounts[m.named]
		own = appendKeys(own[:0], a.orderRef, a.id, a.altID)
		if m.alias {
			own = append(own, idKey(m.id))
		}
		if chosen(m, own) {
			keys.add(own...)
		}
	}
}

// payments folds the payments that are wanted. Each is given with all its movements, duplicates too.
func (l *ledger) payments(exported time.Time, wanted func(*account, []movement) bool) *reconcile.Payments {
	l.link()
	batch := &reconcile.Payments{SavedAt: exported}
	f := folder{exported: exported, exports: l.exports}
	for start, end := 0, 0; start < len(l.movements); start = end {
		for end < len(l.movements) && l.movements[end].account == l.movements[start].account {
			end++
		}
		own := l.movements[start:end]
		if own[0].account == noAccount {
			continue
		}
		a := &l.accounts[own[0].account]
		// Folding may rename movements, and the ledger is asked more than once.
		switch {
		case !wanted(a, own):
		case isTypeID(a.id):
			batch.Add(f.sumUp(a, f.copyOf(own), l.concerned(own)))
		default:
			p := f.fold(a, f.copyOf(own))
			p.AltIDs = l.otherIDs(f.altIDs[:0], a, own)
			f.altIDs = p.AltIDs
			batch.Add(p)
		}
	}
	return batch
}

// otherIDs include those of refunds that were tied to the payment by their order, under which a case may know them.
func (l *ledger) otherIDs(ids []string, a *account, own []movement) []string {
	if a.altID != "" {
		ids = append(ids, a.altID)
	}
	for _, m := range own {
		if id := l.accounts[m.named].id; m.ownID && m.named != m.account && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
		if m.storable && !slices.Contains(ids, m.id) {
			ids = append(ids, m.id)
		}
	}
	return ids
}
