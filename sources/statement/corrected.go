package statement

import (
	"slices"

	"payrecon/reconcile"
)

// lineSlot is the same for a row with an id of its own in every export, even if its amount was corrected.
type lineSlot struct {
	effect              Effect
	word, id, paymentID string
	currency            reconcile.Currency
	at                  int64
}

// slot is not ok for a row that only its time and amount tell from others. Sold has the ids of the sales.
func (l *Line) slot(sold map[string]bool) (slot lineSlot, ok bool) {
	slot = lineSlot{effect: l.Effect, word: l.Type, id: l.ID, paymentID: l.PaymentID, currency: l.Currency}
	if l.ID != "" && l.Effect >= Capture {
		return slot, !l.ofPaymentRow
	}
	// The id of a fee may be that of its payment, which can have several.
	slot.at = l.At.Unix()
	namesItself := l.ID != "" || l.Effect > Capture && !sold[l.PaymentID] && !madeUpID.MatchString(l.PaymentID)
	return slot, namesItself && !l.ofPaymentRow
}

// dropCorrected leaves each row with an id of its own to the last table that has it. The tables must be in the order of saving.
func (r *lineReader) dropCorrected() {
	if len(r.tables) == 1 {
		return
	}
	sold := map[string]bool{}
	for _, table := range r.tables {
		for _, l := range table.lines {
			if l.Effect == Capture && l.ID == "" && !l.ofPaymentRow {
				sold[l.PaymentID] = true
			}
		}
	}
	lastTable := map[lineSlot]int{}
	for i := len(r.tables) - 1; i >= 0; i-- {
		r.tables[i].lines = slices.DeleteFunc(r.tables[i].lines, func(l *Line) bool {
			slot, ok := l.slot(sold)
			if !ok {
				return false
			}
			if lastTable[slot] <= i {
				lastTable[slot] = i
			}
			return lastTable[slot] > i
		})
	}
}
