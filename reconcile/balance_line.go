package reconcile

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// Balancer is a Provider that shows what changed the shop's balance with it. It is asked only about whole months.
type Balancer interface {
	Balance(ctx context.Context, request BalanceRequest) (BalanceListing, error)
}

type BalanceRequest struct {
	Month Window
	// OpeningKnown is set when an earlier close gives the opening balance, so that no history need be read for it.
	OpeningKnown bool
}

type BalanceListing struct {
	// Lines are those of the month, in any order.
	Lines []BalanceLine
	// NotItemized is set when the account, as it is set up, shows no such lines. Unproved says what would change that.
	NotItemized bool
	// Openings and Closings lack the currencies of which the provider says nothing. Neither may be derived from
	// the other and the lines, or the proof could not fail.
	Openings map[Currency]Opening
	Closings map[Currency]Amount
	// Unproved says why a closing is lacking, and Incomplete why lines may be.
	Unproved, Incomplete string
}

// Opening is a balance at the start of a month.
type Opening struct {
	Amount Amount
	From   Origin
}

// Origin is where an opening balance comes from.
type Origin string

const (
	FromProvider    Origin = "provider"     // it states it
	FromHistory     Origin = "history"      // the sum of all that the account ever booked before
	FromLastMonth   Origin = "last_month"   // the closing of its close
	FromClosing     Origin = "closing"      // worked back from the provider's closing balance
	FromEarlierRows Origin = "earlier_rows" // the sum of what files have, which need not begin with an empty balance
	FromNothing     Origin = "unknown"      // the amount is no balance, and is not shown
)

// LineType is the term of the roll-forward that a line's gross belongs to.
type LineType string

const (
	PaymentLine    LineType = "payment"
	RefundLine     LineType = "refund"
	DisputeLine    LineType = "dispute"
	FeeLine        LineType = "fee"
	ConversionLine LineType = "conversion"
	AdjustmentLine LineType = "adjustment"
	PayoutLine     LineType = "payout"
	// ArrivalLine is a payout as the bank booked it. It changes no provider's balance.
	ArrivalLine LineType = "arrival"
)

// LineTypes are in the order in which they are shown.
var LineTypes = []LineType{PaymentLine, RefundLine, DisputeLine, FeeLine, ConversionLine, AdjustmentLine, PayoutLine, ArrivalLine}

// IsTrade reports whether such money comes from a buyer or goes back to one.
func (t LineType) IsTrade() bool { return t == PaymentLine || t == RefundLine || t == DisputeLine }

// BalanceLine adds Gross less Fee to a provider's balance in Currency. Its JSON form is stored.
type BalanceLine struct {
	Provider string    `json:"provider"`     // sources leave it blank
	ID       string    `json:"id,omitempty"` // the line's own, if it has one
	Type     LineType  `json:"type"`
	At       time.Time `json:"at"`
	Currency Currency  `json:"currency"`
	// Gross is negative for money that left. A Fee that was charged is positive.
	Gross Amount `json:"gross"`
	Fee   Amount `json:"fee"`
	// Charged is Gross in the buyer's currency. It is set only where that is another.
	Charged Money `json:"charged,omitzero"`
	// PaymentID may be any id of the payment. PayoutID names the payout that carried the line, or that the line is.
	PaymentID string `json:"payment_id,omitempty"`
	PayoutID  string `json:"payout_id,omitempty"`

	// Sources leave the rest blank. OrderID is a subscription's for a renewal, and Case is set only without one.
	OrderID  string `json:"order_id,omitempty"`
	Case     string `json:"case,omitempty"`
	BankLine string `json:"bank_line,omitempty"`
}

func (l *BalanceLine) Net() Amount { return l.Gross.Sub(l.Fee) }

// LacksOrder reports whether it is a buyer's money that no order accounts for.
func (l *BalanceLine) LacksOrder() bool { return l.Type.IsTrade() && l.OrderID == "" }

// IsSameArrival reports whether both are about one payout's share of one bank line.
func (l *BalanceLine) IsSameArrival(other BalanceLine) bool {
	return l.Type == ArrivalLine && other.Type == ArrivalLine && l.Provider == other.Provider && l.ID == other.ID && l.PayoutID == other.PayoutID
}

// SortLines puts them in the order of time, and in one that does not depend on how they were read.
func SortLines(lines []BalanceLine) {
	slices.SortFunc(lines, func(a, b BalanceLine) int {
		if byTime := a.At.Compare(b.At); byTime != 0 {
			return byTime
		}
		return cmp.Or(cmp.Compare(a.Provider, b.Provider), slices.Index(LineTypes, a.Type)-slices.Index(LineTypes, b.Type),
			cmp.Compare(a.ID, b.ID), cmp.Compare(a.PaymentID, b.PaymentID), cmp.Compare(a.Currency, b.Currency),
			a.Gross.Cmp(b.Gross), a.Fee.Cmp(b.Fee), cmp.Compare(a.OrderID, b.OrderID))
	})
}
