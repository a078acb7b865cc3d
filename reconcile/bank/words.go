package bank

import (
	"cmp"
	"strings"

	"payrecon/reconcile"
	"payrecon/reconcile/compare"
	"payrecon/reconcile/internal/words"
)

// advice stands in for what is usually done in a provider's panel.
var advice = map[reconcile.Kind]string{
	reconcile.MissingOrder: "Read the transfer on the statement. Then run `payrecon cases link CASE ORDER`, send the money back, " +
		"or accept the case if it is no buyer's.",
	reconcile.DuplicateCharge:    "Check that both payments are for this order. Then send one back, or link it to its own order.",
	reconcile.PaidAfterCancel:    "Send the money back to the account that it came from, or restore the order.",
	reconcile.RefundNotSent:      "Check that the buyer is owed it and that no transfer without the order's number has paid it, then transfer it.",
	reconcile.NotCaptured:        "Look among the transfers without an order, or remind the buyer.",
	reconcile.StuckPending:       "Ask the bank why the entry is still pending.",
	reconcile.PaidWithoutPayment: "Hold the goods. Look among the transfers without an order and link the right one, or else remind the buyer.",
	reconcile.MissedCompletion:   "Mark the order as paid. If a fix is configured, approving the case does that.",
}

// UnplacedDebitAdvice is for a debit that may be a refund, and belongs to no order.
const UnplacedDebitAdvice = "Read the debit on the statement. If it paid a buyer back, run `payrecon cases link CASE ORDER`; if not, accept the case."

// Advice is what a person does about a finding at a bank. Advice that the records gave in place of the usual stays as it is.
func Advice(kind reconcile.Kind, given string) string {
	if own, found := advice[kind]; found && given == compare.UsualAdvice(kind) {
		return own
	}
	return given
}

// ExplainUnplaced says what is known of a line that needs a person, and which orders it may be for. It is blank for any other line.
// It quotes nothing that the sender wrote, since explanations go to Slack.
func (s *Sorted) ExplainUnplaced(key reconcile.Keyed) (explanation string, orders []string) {
	l := s.byID[key]
	if l == nil || l.role != unplaced && l.role != withheld {
		return "", nil
	}
	moved := " arrived in "
	if !l.credit() {
		moved = " went out in "
	}
	explanation = l.money().String() + moved + l.ID + ", booked " + words.Date(l.BookedAt) + ", but " +
		cmp.Or(l.doubt, "its title names no order for certain") + "."
	if len(l.mayRefund) > 0 {
		for _, at := range l.mayRefund[max(0, len(l.mayRefund)-mostSuggestions):] {
			orders = append(orders, strings.Clone(s.orders.id(at)))
		}
		return explanation + " It may be a refund for order " + strings.Join(orders, " or ") + ".", orders
	}
	if !l.credit() {
		return explanation, nil
	}
	var likely []string
	for _, suggestion := range s.Suggest(key) {
		orders = append(orders, suggestion.Order)
		likely = append(likely, suggestion.Order+" ("+suggestion.Why+")")
	}
	if len(likely) > 0 {
		explanation += " It may be for order " + strings.Join(likely, ", or ") + "."
	}
	return explanation, orders
}
