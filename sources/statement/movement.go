package statement

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"payrecon/reconcile"
)

// typing says how certain the effect of a ledger's row is. The uncertain ones are decided once all rows have been read.
type typing uint8

const (
	typeKnown   typing = iota
	typeUnknown        // a person must say what it is
	// likelySale is a credit to a wallet, of an unknown type, that names an order. It is one, unless the order has another.
	likelySale
	// likelyNoSale is a debit of an unknown type. It concerns no sale, unless its id is that of a payment.
	likelyNoSale
	// typeUntied is a refund or a dispute that names neither its payment nor its order.
	typeUntied
)

func (r *rowReader) readMovement() {
	row := &r.row
	rule := r.types.Get(row.Text(Type), r.decideType)
	row.Effect = rule.Effect
	row.Memo = rule.Memo
	row.AvailableAt = time.Time{}
	row.ofParent = false
	row.untied = false
	row.storable = false
	row.typing = typeKnown
	r.readKeys()
	row.MovementID = r.id(MovementID)
	r.readStatus()
	row.RawStatus = rule.word
	r.readSignedAmount(rule.From, r.readCurrency())
	r.followDirection(rule)
	r.followParent(rule.OfParent)
	if row.Effect == Payout {
		row.PayoutID = cmp.Or(row.PayoutID, row.ID, row.MovementID)
	}
}

func (r *rowReader) readSignedAmount(from Field, currency *currencyWord) {
	row := &r.row
	amount, given := r.amount(from, currency)
	if debit, ok := r.amount(Debit, currency); ok && amount.IsZero() {
		amount = debit.Abs().Neg()
		given = true
	}
	if !given && row.Effect >= Capture {
		r.reject(from, errBlank)
	}
	row.Amount = amount.Abs()
	// The amount that the buyer saw may be written without its sign.
	row.Debit = amount.Negative() || row.isNegative(Settled)
	if direction := row.Text(Direction); direction != "" {
		isDirection := func(word string) bool { return strings.EqualFold(word, direction) }
		if slices.ContainsFunc(r.DebitWords, isDirection) {
			row.Debit = true
		} else if !slices.ContainsFunc(r.CreditWords, isDirection) {
			r.reject(Direction, errDirection)
		}
	}
}

// isNegative looks only at the sign of an amount.
func (r *Row) isNegative(field Field) bool {
	text := r.Text(field)
	return text != "" && !isPlain(text) && strings.ContainsAny(text, "-\u2212(") && !strings.Contains(text, "E-")
}

// ifDebit and ifCredit are what an effect becomes when the money went the other way.
var (
	ifDebit  = map[Effect]Effect{Receive: Skip, Authorize: Skip, Capture: Refund, RefundReversal: Refund, ChargebackReversal: Chargeback}
	ifCredit = map[Effect]Effect{CaptureReversal: Capture, Refund: RefundReversal, Chargeback: ChargebackReversal}
)

// followDirection lets the way that the money went outrank the row's type.
func (r *rowReader) followDirection(rule *typeWord) {
	row := &r.row
	r.sawDebit = r.sawDebit || row.Debit
	switch {
	case rule.IfDebit != 0:
		if row.Debit {
			row.Effect = rule.IfDebit
		}
	case row.Amount.IsZero() || row.Debit == row.Effect.takesMoney():
	case r.Signs == SignsByRule:
		if rule.mapped && row.Effect == Capture && rule.From == Amount {
			row.Effect = Refund
		}
	case r.Signs == SignsOfWallet && (row.Effect == Capture || row.Effect == Refund):
		row.Effect = Skip // the account's own purchase, or a refund of one
	case row.Debit:
		row.Effect = cmp.Or(ifDebit[row.Effect], row.Effect)
	case r.signed:
		row.Effect = cmp.Or(ifCredit[row.Effect], row.Effect)
	default:
		// A hold is written either way even where other amounts have signs.
		r.sawUnsignedDebit = r.sawUnsignedDebit || row.Effect != Hold
		row.Debit = true
	}
}

// followParent makes ID the id of the payment, for a row that has an id of its own and names its parent.
func (r *rowReader) followParent(ofParent bool) {
	row := &r.row
	parent := r.id(ParentID)
	row.hasParent = parent != ""
	row.ownID = r.RefundsByOrder && parent == "" && (row.ID == "" || r.columns[MovementID] < 0)
	if !ofParent && (parent == "" || row.Effect <= Capture) {
		return
	}
	if row.ID != parent {
		row.MovementID = cmp.Or(row.MovementID, row.ID)
	}
	row.ofParent = parent != "" && row.MovementID != ""
	row.ID = cmp.Or(parent, row.ID)
}

// NamesOnlyItself, in Layout.Adjust, says that a row's id is its own, and not that of its payment.
func (r *Row) NamesOnlyItself() {
	r.ownID = true
	r.untied = true
}

// NamesNoParent, in Layout.Adjust, says that what a row refers to is no payment, but something such as a billing agreement.
func (r *Row) NamesNoParent() { r.hasParent = false }

// finishMovement decides what Layout.Adjust has left open.
func (r *rowReader) finishMovement() {
	row := &r.row
	if row.Effect == 0 {
		r.guessEffect()
	}
	if row.typing == typeUnknown && row.Debit {
		r.lastUnknownDebit = later(r.lastUnknownDebit, row.CreatedAt)
	}
	if row.Effect.isOtherBusiness() {
		return
	}
	if row.ID == "" {
		r.identifyMovement()
	}
	if row.untied && row.Effect > Capture && !reconcile.IsKey(row.OrderRef) && r.allFiles {
		row.typing = typeUntied
	}
}

// guessEffect judges a row of an unknown type by what the row itself shows. A wallet has too many types, in too many languages,
// to list them. A named layout knows its words for refunds, so another debit is none. Of a generic file nothing is known.
func (r *rowReader) guessEffect() {
	row := &r.row
	wallet := r.Signs == SignsOfWallet
	namesOrder := reconcile.IsKey(row.OrderRef)
	// Where ids are those of payments, any id ties a row to one. In a wallet, the order may be another shop's invoice.
	namesPayment := row.hasParent || !wallet && (namesOrder || row.ID != "" && !row.ownID)
	moved := !row.Amount.IsZero() && !row.Memo
	otherDebit := row.Debit && !isGeneric(r.original)
	switch {
	case !r.allFiles:
		r.reject(Type, errUnknownType)
	case r.Signs == SignsByRule:
		row.typing = typeUnknown
	case row.Memo, (otherDebit || !moved && row.Invalid == "") && !namesPayment && (wallet || row.ID == ""):
		row.Effect = Skip
	case row.Status == reconcile.Unknown && strings.HasPrefix(row.Invalid, Status.String()+" "):
		row.Invalid = "" // a type that is not known may have statuses of its own
		row.typing = typeUnknown
	case row.Invalid != "":
		r.reject(Type, errUnknownType)
	case !namesPayment && (otherDebit || !moved):
		row.typing = likelyNoSale
	case wallet && moved && !row.Debit && namesOrder && (!row.hasParent || r.chargesFee()):
		row.Effect = Capture
		row.typing = likelySale
		row.MovementID = row.ID
	default:
		row.typing = typeUnknown
	}
}

// chargesFee tells a sale that refers to an authorization or a subscription from a conversion or a top-up that repeats an invoice number.
func (r *rowReader) chargesFee() bool {
	fee, _ := r.amount(Fee, r.readCurrency())
	return !fee.IsZero() && fee.Negative() == r.FeesAreNegative
}

// identifyMovement deals with a row that names no payment.
func (r *rowReader) identifyMovement() {
	row := &r.row
	if row.typing != typeUnknown && slices.Contains(r.original.Required, PaymentID) && !row.untied {
		r.rejectBlankID()
		return
	}
	row.untied = true
	if row.MovementID != "" {
		row.ID = row.MovementID
		return
	}
	// Rows that are alike in one export are that many movements. A try that failed shares its id with the one that did not.
	row.ID = derivedID(r.bareDates.asWritten(&row.Payment))
	if row.Effect != Capture {
		row.ID += "-" + cmp.Or(row.Effect.String(), "other")
	}
	if !row.Status.Paid() {
		return
	}
	if r.alike == nil {
		r.alike = map[string]int{}
	}
	r.alike[row.ID]++
	if nth := r.alike[row.ID]; nth > 1 {
		row.ID += repeatMark + strconv.Itoa(nth)
	}
}
