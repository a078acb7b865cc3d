package statement

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"payrecon/reconcile"
)

// In a generic file each row is a payment. But some exports give a refund a row of its own, without a minus sign.

var errNoPayment = errors.New(`not known as a payment; if each row is a movement, set columns.type and types, ` +
	`and if each is a payment, set columns.type to ""`)

// followType reads a row by its column of types. The status says only that the row took place, be it a sale or a void.
func (r *rowReader) followType() {
	row := &r.row
	row.typing = typeKnown
	effect := r.types.Get(row.Text(Type), builtInType).Effect
	if effect == Capture || progressOf(&row.Payment).hasFailed() || row.Status == reconcile.Ignored {
		return
	}
	if effect == Authorize && !row.Status.Paid() || row.Amount.Negative() && row.readAsMoneyBack() {
		return
	}
	if !row.Status.Paid() || effect != Refund && effect != Chargeback {
		row.typing = typeUnknown
		r.reject(Type, errNoPayment)
		return
	}
	row.Status = reconcile.Refunded
	if effect == Chargeback {
		row.Status = reconcile.Disputed
	}
	row.readAsMoneyBack()
}

// paymentTypes say how or what a buyer paid, and may be followed by "payment". Credit, debit and transfer alone may go either way.
var paymentTypes = byWord(map[Effect]string{
	Capture: "purchase|sales|online|recurring|subscription|one time|one off|cash|wallet|direct debit|sepa direct debit|" +
		"card|credit card|debit card|visa|mastercard|maestro|amex|american express|discover|" +
		"paypal|apple pay|google pay|ideal|bancontact|blik|klarna|sofort",
	Authorize: "authorization|authorisation|auth",
})

// builtInType has no effect for a word that is not known. A blank cell leaves it to the status.
func builtInType(word string) typeWord {
	rule, known := named(ledgerTypes, word)
	switch {
	case word == "":
		rule.Effect = Capture
	case !known:
		rule.Effect, _ = named(paymentTypes, strings.TrimSuffix(fold(word), "payment"))
	}
	return typeWord{Rule: rule}
}

// mayBeRefund reports whether nothing but its status says that a refunded row is a payment.
func (r *Row) mayBeRefund() bool {
	if r.Status != reconcile.Refunded || r.Fragment || r.header.original != generic {
		return false
	}
	_, declared := r.header.options.Columns[Refunded.String()]
	return !declared && r.Text(Refunded) == "" && r.Text(Captured) == "" && r.ChangedAt.Equal(r.CreatedAt) && reconcile.IsKey(r.OrderRef)
}

// possibleRefunds gives the reason, by id, for each such row that may be the refund of an earlier payment of its order.
func (t *paymentTables) possibleRefunds() map[string]string {
	// An order may have very many rows, and comparing each with each would take too long.
	const mostCompared = 50
	refunded := t.refundedBesideASale()
	byOrder := map[string][]reconcile.Payment{}
	t.aboutOrdersOf(slices.Collect(maps.Keys(refunded)), func(p *reconcile.Payment) {
		if len(byOrder[p.OrderRef]) < mostCompared {
			byOrder[p.OrderRef] = append(byOrder[p.OrderRef], *p)
		}
	})
	reasons := map[string]string{}
	for order, rows := range byOrder {
		for i := range rows {
			back := &rows[i]
			if !refunded[rowHashes{quickHash(order), quickHash(back.ID)}] || hadOtherStatus(rows, back) {
				continue
			}
			sale := slices.IndexFunc(rows, func(sale reconcile.Payment) bool { return mayRefund(back, &sale) && !wasRefunded(rows, sale.ID) })
			if sale >= 0 {
				reasons[back.ID] = fmt.Sprintf(`status %s: the row may be the refund of %s, or a second payment that was refunded; `+
					`if each row is a movement, set columns.type and types, and if each is a payment, set columns.refunded to ""`,
					quote(back.RawStatus), quote(rows[sale].ID))
			}
		}
	}
	return reasons
}

// mayRefund takes a row that follows at once for a buyer's second click. A file with rows for refunds has later ones too.
func mayRefund(back, sale *reconcile.Payment) bool {
	return sale.Currency == back.Currency && sale.Status == reconcile.Succeeded && !back.Amount.Exceeds(sale.Captured) &&
		back.CreatedAt.Sub(sale.CreatedAt) > time.Hour
}

func hadOtherStatus(rows []reconcile.Payment, row *reconcile.Payment) bool {
	return slices.ContainsFunc(rows, func(p reconcile.Payment) bool { return p.ID == row.ID && p.Status != row.Status })
}

func wasRefunded(rows []reconcile.Payment, id string) bool {
	return slices.ContainsFunc(rows, func(p reconcile.Payment) bool { return p.ID == id && p.Refunded.Positive() })
}

// rowHashes are the quick hashes of a row's order and id.
type rowHashes struct{ order, id uint64 }

// refundedBesideASale returns those of the refunded rows whose order also has a row that succeeded.
func (t *paymentTables) refundedBesideASale() map[rowHashes]bool {
	var refunded []rowHashes
	for _, table := range t.all {
		refunded = append(refunded, table.refunded...)
	}
	sold := map[uint64]bool{}
	t.aboutOrdersOf(refunded, func(p *reconcile.Payment) {
		if p.Status == reconcile.Succeeded {
			sold[quickHash(p.OrderRef)] = true
		}
	})
	found := map[rowHashes]bool{}
	for _, row := range refunded {
		if sold[row.order] {
			found[row] = true
		}
	}
	return found
}

// aboutOrdersOf visits all the rows of some rows' orders, and a few others. It unpacks no more, since nearly every file has refunds.
func (t *paymentTables) aboutOrdersOf(rows []rowHashes, visit func(*reconcile.Payment)) {
	if len(rows) == 0 {
		return
	}
	likely := newBitFilter(8 * len(rows))
	for _, row := range rows {
		likely.add(row.order)
	}
	var p reconcile.Payment
	for _, table := range t.all {
		for _, chunk := range table.rows.Chunks() {
			for offset := range chunk.Offsets {
				if record := chunk.At(offset); likely.mayHave(quickHash(record.Ref())) {
					table.rows.Read(record, &p)
					visit(&p)
				}
			}
		}
	}
}
