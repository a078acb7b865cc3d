package paypal

import (
	"cmp"
	"slices"
	"strings"

	"payrecon/reconcile"
)

const refundCode = "T1107"

var (
	authorizationCodes = []string{"T1300", "T1301", "T1302"}
	chargebackCodes    = []string{"T1100", "T1106", "T1116", "T1118", "T1201", "T1207", "T1208"}
	recoveryCodes      = []string{"T1201", "T1202", "T1205", "T1208"}
	// reversalCodes are those of all the rows that change a payment's net. T1201 and T1208 go either way.
	reversalCodes = slices.Compact(slices.Sorted(slices.Values(slices.Concat([]string{refundCode}, chargebackCodes, recoveryCodes))))

	rowStatuses = map[string]reconcile.Status{
		"S": reconcile.Succeeded, "F": reconcile.Succeeded, "V": reconcile.Succeeded, "P": reconcile.Pending, "D": reconcile.Failed,
	}
)

// The same codes with the other sign are about what the merchant bought.
func (r *row) isPayment() bool { return strings.HasPrefix(r.Code, "T00") && !r.Amount.debit() }
func (r *row) isAuthorization() bool {
	return slices.Contains(authorizationCodes, r.Code) && !r.Amount.debit()
}

func (r *row) isReversal() bool {
	if r.Amount.debit() {
		return r.Code == refundCode || slices.Contains(chargebackCodes, r.Code)
	}
	return slices.Contains(recoveryCodes, r.Code)
}

// ledger holds the rows that were read, each once.
type ledger struct {
	rows    map[rowKey]*row
	parents map[string]string // of the rows that stand between a payment and its reversals
}

// rowKey needs the code, as an id alone is not unique.
type rowKey struct{ id, code string }

func newLedger() *ledger { return &ledger{map[rowKey]*row{}, map[string]string{}} }

// add keeps the newer of two rows, or else the one that is no longer pending.
func (l *ledger) add(rows []row) {
	pending := func(r *row) int { return strings.Count(r.Status, "P") }
	for i := range rows {
		r, key := &rows[i], rowKey{rows[i].ID, rows[i].Code}
		if kept := l.rows[key]; kept == nil || cmp.Or(r.changed().Compare(kept.changed()), pending(kept)-pending(r)) > 0 {
			l.rows[key] = r
		}
		if r.Parent != "" && r.Parent != r.ID && (strings.HasPrefix(r.Code, "T11") || strings.HasPrefix(r.Code, "T12")) {
			l.parents[r.ID] = r.Parent
		}
	}
}

// where returns rows from the oldest to the newest.
func (l *ledger) where(wanted func(*row) bool) (rows []*row) {
	for _, r := range l.rows {
		if wanted(r) {
			rows = append(rows, r)
		}
	}
	slices.SortFunc(rows, func(a, b *row) int { return cmp.Or(a.changed().Compare(b.changed()), cmp.Compare(a.ID, b.ID)) })
	return rows
}

// paymentOf follows a reversal's parents, as a chargeback may name the hold before it.
func (l *ledger) paymentOf(r *row) string {
	const maxChain = 8 // ends a circle of references
	id := r.ID
	for range maxChain {
		id = cmp.Or(l.parents[id], id)
	}
	return id
}

func (l *ledger) reversals() map[string][]*row {
	byPayment := map[string][]*row{}
	for _, r := range l.where((*row).isReversal) {
		id := l.paymentOf(r)
		byPayment[id] = append(byPayment[id], r)
	}
	return byPayment
}
