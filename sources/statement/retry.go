package statement

import (
	"cmp"
	"slices"
	"strconv"

	"payrecon/reconcile"
)

// reverses is the effect that e takes back, or zero.
func (e Effect) reverses() Effect {
	switch e { //nolint:exhaustive // the others end no capture or refund
	case CaptureReversal:
		return Capture
	case RefundReversal:
		return Refund
	}
	return 0
}

// separateRetries gives a new id to a capture or a refund that comes again after its reversal, so that it is no duplicate
// of the one that failed.
func separateRetries(movements []movement) {
	if !slices.ContainsFunc(movements, func(m movement) bool { return m.effect.reverses() != 0 }) {
		return
	}
	type key struct {
		Effect
		id string
	}
	histories := map[key][]*movement{}
	for i := range movements {
		m := &movements[i]
		if effect := cmp.Or(m.effect.reverses(), m.effect); m.id != "" && (effect == Capture || effect == Refund) {
			histories[key{effect, m.id}] = append(histories[key{effect, m.id}], m)
		}
	}
	for k, history := range histories {
		slices.SortStableFunc(history, func(a, b *movement) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.effect, b.effect)) })
		for start, end, attempt := 0, 1, 1; start < len(history); start, end, attempt = end, end+1, attempt+1 {
			for end < len(history) && (history[end].effect != k.Effect || history[end-1].effect == k.Effect) {
				end++
			}
			nameAttempt(history[start:end], attempt)
		}
	}
}

// nameAttempt takes the rows of one attempt and then those of its reversal. A reversal without an amount takes the last that is stated.
func nameAttempt(rows []*movement, attempt int) {
	var stated reconcile.Amount
	for _, m := range rows {
		stated = cmp.Or(m.amount, stated)
	}
	for _, m := range rows {
		if m.effect.reverses() != 0 {
			m.amount = cmp.Or(m.amount, stated)
		}
		if attempt > 1 {
			m.id += "/" + strconv.Itoa(attempt)
		}
	}
}
