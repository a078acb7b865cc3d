package reconcile

import (
	"cmp"
	"context"
	"time"

	"payrecon/reconcile/internal/times"
	"payrecon/reconcile/internal/words"
)

// Payer is a Provider that shows what it paid into the shop's bank. It is called only when payouts are configured.
// The engine remembers each payout and what it carried, so a provider need not return an old one again.
type Payer interface {
	// Payouts returns those created or changed in the window, or an error. It may return more.
	Payouts(ctx context.Context, request PayoutRequest) (PayoutListing, error)
}

type PayoutRequest struct {
	// The cursor and the checkpoint are not those of the payments. The window is empty when only IDs are wanted.
	ListRequest
	// IDs are wanted whatever their age, from a provider that can look payouts up. It skips those that cannot be its own.
	IDs []string
	// Itemized reports whether a payout's items were read before, and may be left out. It is safe for concurrent use.
	Itemized func(id string) bool
}

type PayoutListing struct {
	Payouts []Payout
	// Covered is the span whose payouts are all known, as in a Listing. It is empty if this account, as it is
	// set up, shows none; Notes then say what would change that.
	Covered Window
	Cursor  []byte
	// LookedUp is set when an id that was asked for and not returned is certainly not this provider's.
	LookedUp bool
	// None is set when the account's files turn out to hold no payouts. It then counts as an account that is no Payer.
	None  bool
	Notes []string
}

// Payout is one transfer to the bank. Its JSON form is stored.
type Payout struct {
	Provider string   `json:"provider"` // the account's name; sources leave it blank
	ID       string   `json:"id"`
	AltIDs   []string `json:"alt_ids,omitempty"` // what else the books may call it, such as the bank's reference
	// Status is Pending, Succeeded, Failed or Canceled.
	Status    Status    `json:"status,omitzero"`
	RawStatus string    `json:"raw_status,omitempty"`
	Currency  Currency  `json:"currency"`
	Amount    Amount    `json:"amount"`  // negative if the provider drew money from the bank
	PaidAt    time.Time `json:"paid_at"` // when it reached the bank or is expected to, or else when it was sent
	Link      string    `json:"link,omitempty"`

	// Items are all that the payout is made of, in its currency, or nil if the provider does not say.
	// Amount must not be derived from them, or the proof could not fail; if it has to be, set Derived.
	Items   []PayoutItem `json:"-"`
	Derived bool         `json:"derived,omitzero"`
	// MayLackRows is set if Amount is derived from files that do not cover all the time in which its rows may lie.
	MayLackRows bool `json:"may_lack_rows,omitzero"`
	// Breakdown sums the items. Sources leave it nil.
	Breakdown *Breakdown `json:"breakdown,omitempty"`

	// Received are the bank's lines that it reached, usually one. Booked sums the books' entries. Sources leave both nil.
	Received []Receipt `json:"received,omitempty"`
	Booked   Sums      `json:"-"`
}

// IDs are all that the books may call it.
func (p *Payout) IDs() []string { return append([]string{p.ID}, p.AltIDs...) }

// Sent is what reaches the bank.
func (p *Payout) Sent() Amount {
	if p.Status == Succeeded || p.Status == Pending {
		return p.Amount
	}
	return Amount{}
}

// Unproven is the payout less what its items add up to.
func (p *Payout) Unproven() Amount {
	if p.Breakdown == nil {
		return Amount{}
	}
	return p.Amount.Sub(p.Breakdown.Net())
}

// Describe is such as "Payout po_1 of EUR 10.00 failed".
func (p *Payout) Describe() string {
	text := "Payout " + p.ID + " of " + Money{p.Currency, p.Amount}.String()
	switch p.Status {
	case Succeeded:
		return text + " was paid on " + words.Date(p.PaidAt)
	case Pending:
		return text + ", due on " + words.Date(p.PaidAt) + ", has not arrived"
	case Failed:
		return text + " failed"
	}
	return text + " is " + cmp.Or(p.RawStatus, p.Status.String())
}

// Carriage is the part of a payout that came from one payment, after refunds and fees.
type Carriage struct {
	PaymentID string
	Net       Amount
	Payout    Payout
}

// PayoutItem adds Gross minus Fee to its payout, so a refund's Gross is negative.
type PayoutItem struct {
	Type       ItemType
	PaymentID  string // as the provider's payments have it, as an ID or one of the AltIDs; also for a refund or a dispute
	Gross, Fee Amount
}

type ItemType string

const (
	PaymentItem    ItemType = "payment"
	RefundItem     ItemType = "refund"
	DisputeItem    ItemType = "dispute"
	FeeItem        ItemType = "fee"
	AdjustmentItem ItemType = "adjustment" // reserves, corrections, a balance carried over
)

// Breakdown proves a payout: Payments - Refunds - Disputes - Fees + Adjustments should be its amount.
type Breakdown struct {
	Payments    Amount `json:"payments"`
	Refunds     Amount `json:"refunds"`
	Disputes    Amount `json:"disputes"`
	Fees        Amount `json:"fees"`
	Adjustments Amount `json:"adjustments"`
}

func (b *Breakdown) Gross() Amount {
	return b.Payments.Sub(b.Refunds).Sub(b.Disputes).Add(b.Adjustments)
}
func (b *Breakdown) Net() Amount { return b.Gross().Sub(b.Fees) }

// SumItems is the breakdown that the items add up to.
func SumItems(items []PayoutItem) *Breakdown {
	var b Breakdown
	for _, item := range items {
		b.Fees = b.Fees.Add(item.Fee)
		switch item.Type {
		case PaymentItem:
			b.Payments = b.Payments.Add(item.Gross)
		case RefundItem:
			b.Refunds = b.Refunds.Sub(item.Gross)
		case DisputeItem:
			b.Disputes = b.Disputes.Sub(item.Gross)
		case FeeItem:
			b.Fees = b.Fees.Sub(item.Gross)
		default:
			b.Adjustments = b.Adjustments.Add(item.Gross)
		}
	}
	return &b
}

// Books reads the shop's side of payouts.
type Books interface {
	// Entries returns every row, and the spans that they are complete for, in order: all time, unless they come from files.
	Entries(ctx context.Context) ([]Entry, []Window, error)
}

// AllTime is the span of books that are read live.
var AllTime = Window{To: times.Never}

// Entry is a payout as the books have it. The entries of one id are summed. Its JSON form is stored with cases.
type Entry struct {
	ID       string    `json:"id"`
	Currency Currency  `json:"currency,omitempty"`
	Amount   Amount    `json:"amount"`
	PaidAt   time.Time `json:"paid_at,omitzero"`
	Provider string    `json:"provider,omitempty"`
	Excluded bool      `json:"excluded,omitzero"` // from a provider that is not configured
	Invalid  string    `json:"invalid,omitempty"`
}
