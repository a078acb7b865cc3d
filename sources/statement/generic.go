package statement

import (
	"strings"

	"payrecon/reconcile"
)

var generic = &Layout{
	Columns: ownNames(PaymentID, AltID, OrderID, CustomerID, Status, Method, Amount, Currency, Captured, Refunded, CreatedAt, UpdatedAt,
		Fee, Settled, SettledIn, PayoutID, PayoutAt),
	// Without these, a refund would be missed or read as a sale.
	Synonyms: map[Field][]string{
		Refunded: {"amount refunded", "refunded amount", "refund amount", "total refunded"},
		Type:     usualHeaders[Type],
	},
	Required: []Field{OrderID, Status, Amount, Currency, CreatedAt},
}

// genericLedger reads any file whose rows are movements.
var genericLedger = &Layout{
	Columns: ownNames(PaymentID, AltID, OrderID, CustomerID, Status, Method, Amount, Currency, CreatedAt,
		Fee, Settled, SettledIn, PayoutID, PayoutAt, Type, MovementID, ParentID, Direction),
	Required:   []Field{OrderID, Type, Amount, Currency, CreatedAt},
	Types:      ledgerTypes,
	Statuses:   StatusWords(map[reconcile.Status]string{reconcile.Succeeded: "paid|completed|settled"}),
	DebitWords: []string{"debit", "DR", "D", "out"}, CreditWords: []string{"credit", "CR", "C", "in"},
	Signs: SignsIfAny, RefundsByOrder: true,
}

var ledgerTypes = Rules(map[Rule]string{
	{Effect: Capture}:            "capture|charge|payment|sale",
	{Effect: CaptureReversal}:    "capture reversal",
	{Effect: Refund}:             "refund|partial refund",
	{Effect: RefundReversal}:     "refund reversal|refund failure",
	{Effect: Chargeback}:         "chargeback|dispute",
	{Effect: ChargebackReversal}: "chargeback reversal|dispute reversal",
	{Effect: Cost}:               "fee",
	{Effect: Payout}:             "payout",
})

func isGeneric(layout *Layout) bool { return layout == generic || layout == genericLedger }

func ownNames(fields ...Field) map[Field][]string {
	columns := map[Field][]string{}
	for _, field := range fields {
		columns[field] = []string{field.String()}
	}
	return columns
}

// Rules makes Layout.Types of each rule's types, parted by |.
func Rules(types map[Rule]string) map[string]Rule { return byWord(types) }

// StatusWords makes Layout.Statuses of each status's words, parted by |.
func StatusWords(words map[reconcile.Status]string) map[string]reconcile.Status { return byWord(words) }

func byWord[T comparable](lists map[T]string) map[string]T {
	meanings := map[string]T{}
	for meaning, words := range lists {
		for word := range strings.SplitSeq(words, "|") {
			meanings[strings.TrimSpace(word)] = meaning
		}
	}
	return meanings
}
