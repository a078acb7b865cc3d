package statement

import (
	"cmp"
	"slices"
	"strconv"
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
// of the one that failed. A reversal without an amount takes that of the other rows with its id.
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
		stated := slices.IndexFunc(history, func(m *movement) bool { return !m.amount.IsZero() })
		attempt := 1
		for i, m := range history {
			if m.effect != k.Effect && stated >= 0 {
				m.amount = cmp.Or(m.amount, history[stated].amount)
			} else if m.effect == k.Effect && i > 0 && history[i-1].effect != k.Effect {
				attempt++
			}
			if attempt > 1 {
				m.id += "/" + strconv.Itoa(attempt)
			}
		}
	}
}
