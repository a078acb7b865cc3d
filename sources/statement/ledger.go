package statement

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"payrecon/reconcile"
)

// ledger gathers the movements of all files, by payment.
type ledger struct {
	index     map[string]int
	accounts  []account
	movements []movement
	parents   map[string]int // the accounts of movements that name their parent, by their own id
	labels    map[label]*label
	tables    []*File
	mark      int // where the current table's movements begin
}

// account is what a payment's rows say of the payment as a whole.
type account struct{ id, altID, orderRef, customerID string }

// label is what many movements have in common.
type label struct {
	word, method, invalid string
	currency              reconcile.Currency
	effect                Effect
	status                reconcile.Status
}

type movement struct {
	*label
	id             string
	amount         reconcile.Amount
	at             int64
	account, table int
}

func (m *movement) time() time.Time { return time.Unix(m.at, 0).UTC() }

func newLedger() *ledger {
	return &ledger{index: map[string]int{}, parents: map[string]int{}, labels: map[label]*label{}}
}

func (l *ledger) begin(file *File, again bool) {
	if again {
		l.movements = l.movements[:l.mark]
		return
	}
	l.tables = append(l.tables, file)
	l.mark = len(l.movements)
}

func (l *ledger) add(row *Row) {
	i, ok := l.index[row.ID]
	if !ok {
		i = len(l.accounts)
		l.accounts = append(l.accounts, account{id: strings.Clone(row.ID)})
		l.index[l.accounts[i].id] = i
	}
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
	m := movement{l.labelOf(row), strings.Clone(row.MovementID), row.Amount, row.CreatedAt.Unix(), i, len(l.tables) - 1}
	l.movements = append(l.movements, m)
	if row.ofParent {
		l.parents[m.id] = i
	}
}

func (l *ledger) labelOf(row *Row) *label {
	key := label{row.RawStatus, row.Method, row.Invalid, row.Currency, row.Effect, row.Status}
	if shared, ok := l.labels[key]; ok {
		return shared
	}
	// Layout.Adjust may have taken any of these from a cell.
	own := label{
		strings.Clone(key.word), strings.Clone(key.method), strings.Clone(key.invalid),
		reconcile.Currency(strings.Clone(string(key.currency))), key.effect, key.status,
	}
	l.labels[own] = &own
	return &own
}

// close follows references to earlier movements through to their payments, and groups the movements.
func (l *ledger) close() {
	const maxChain = 8 // ends a circle of references
	for i := range l.movements {
		m := &l.movements[i]
		for range min(maxChain, len(l.parents)) {
			parent, ok := l.parents[l.accounts[m.account].id]
			if !ok {
				break
			}
			m.account = parent
		}
	}
	slices.SortFunc(l.movements, func(a, b movement) int { return cmp.Compare(a.account, b.account) })
	l.index, l.parents = nil, nil
}

// payments folds the payments that are wanted. Each is given with all its movements, duplicates too.
func (l *ledger) payments(wanted func(*account, []movement) bool) []*reconcile.Payments {
	batch := new(reconcile.Payments)
	var f folder
	for start, end := 0, 0; start < len(l.movements); start = end {
		for end < len(l.movements) && l.movements[end].account == l.movements[start].account {
			end++
		}
		if a, own := &l.accounts[l.movements[start].account], l.movements[start:end]; wanted(a, own) {
			batch.Add(f.fold(a, own))
		}
	}
	if batch.Len() == 0 {
		return nil
	}
	for _, file := range l.tables {
		batch.SavedAt = later(batch.SavedAt, file.SavedAt)
	}
	return []*reconcile.Payments{batch}
}
