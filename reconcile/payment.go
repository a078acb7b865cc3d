package reconcile

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"payrecon/reconcile/internal/times"
)

// Payment is one attempt to collect money, with all that happened to it since. Its JSON form is stored with cases.
type Payment struct {
	Provider   string   `json:"provider"` // the account's name; sources leave it blank
	ID         string   `json:"id"`
	AltIDs     []string `json:"alt_ids,omitempty"` // other ids that a shop may store for it, such as a charge's
	OrderRef   string   `json:"order_ref,omitempty"`
	CustomerID string   `json:"customer_id,omitempty"`
	// Subscription is the one that billed it. Such a payment counts for an order only as far as the order lacks money.
	Subscription string `json:"subscription,omitempty"`

	// Status is Pending only while money is processing. A checkout that still waits for the buyer is Created.
	Status    Status `json:"status,omitzero"`
	RawStatus string `json:"raw_status,omitempty"` // the provider's own word
	Method    string `json:"method,omitempty"`     // lower case: card, sepa_debit, blik

	Currency Currency `json:"currency,omitempty"`
	Amount   Amount   `json:"amount,omitzero"`   // asked for or authorized
	Captured Amount   `json:"captured,omitzero"` // collected, before refunds
	Refunded Amount   `json:"refunded,omitzero"` // completed refunds only; the released part of a hold is none

	CreatedAt time.Time `json:"created_at,omitzero"`
	ChangedAt time.Time `json:"changed_at,omitzero"` // the last known change, refunds and disputes included

	// Unverified marks an Authorized payment that the buyer has paid and the shop's handler has yet to confirm.
	Unverified bool `json:"unverified,omitzero"`
	// Unmeasured marks an Underpaid payment that holds money in an amount or unit that the provider does not state.
	Unmeasured bool `json:"unmeasured,omitzero"`
	// Fragment marks a payment of which only later movements were read, and not the capture.
	Fragment bool `json:"fragment,omitzero"`
	// Excluded marks another shop's payment. It counts only if an order stores its id.
	Excluded bool `json:"excluded,omitzero"`
	// Invalid names the unreadable field and its value.
	Invalid string `json:"invalid,omitempty"`

	Details `json:"details,omitzero"`
}

// Details are what only some providers tell.
type Details struct {
	Refunds   []Refund  `json:"refunds,omitempty"`
	Disputes  []Dispute `json:"disputes,omitempty"`
	Attempts  []Attempt `json:"attempts,omitempty"`
	CaptureBy time.Time `json:"capture_by,omitzero"` // when the authorization lapses
	Link      string    `json:"link,omitempty"`      // the payment's page at the provider
	// InReview is set while the provider's fraud review of the payment is open.
	InReview bool `json:"in_review,omitzero"`
	// MayBePartial is set when Captured is the authorized amount, because the provider does not say how much of it was captured.
	MayBePartial bool `json:"may_be_partial,omitzero"`
	// Lacks is set when the provider names a record of the payment and does not return it. It completes "Payment 1 …".
	// It is true only of one reading, so it is not stored.
	Lacks string `json:"-"`
	// Captures are the parts of Captured that were collected well after CreatedAt. Only a close needs them.
	Captures []Capture `json:"-"`
	// SubmittedAt is when the buyer made the last attempt, if that was after CreatedAt. A checkout may be opened long before.
	SubmittedAt time.Time `json:"submitted_at,omitzero"`
}

// IsZero reports whether there is nothing to keep.
func (d *Details) IsZero() bool {
	return len(d.Refunds)+len(d.Disputes)+len(d.Attempts)+len(d.Captures)+len(d.Link)+len(d.Lacks) == 0 &&
		d.CaptureBy.IsZero() && d.SubmittedAt.IsZero() && !d.InReview && !d.MayBePartial
}

// Capture is money that was collected at a time, or taken back if it is negative.
type Capture struct {
	Amount Amount
	At     time.Time
}

// DateCapture says when a part of Captured was collected. It needs CreatedAt, and a listing of that time must return the payment.
// In every zone a month begins on a quarter of an hour, so the usual payment keeps nothing.
func (p *Payment) DateCapture(a Amount, at time.Time) {
	const quarter = 15 * 60
	if !a.IsZero() && at.Unix()/quarter > p.CreatedAt.Unix()/quarter {
		p.Captures = append(p.Captures, Capture{a, at})
	}
}

// Refund is Pending, Succeeded or Failed.
type Refund struct {
	ID     string    `json:"id,omitempty"`
	Status Status    `json:"status,omitzero"`
	Amount Amount    `json:"amount"`
	At     time.Time `json:"at,omitzero"`
	// Canceled is set for a Failed refund that the shop itself took back.
	Canceled bool `json:"canceled,omitzero"`
	// ReversedAt is when the money of a Failed refund came back, if it had left. Only a close needs it.
	ReversedAt time.Time `json:"-"`
}

// Attempt is one try at a payment that allows several.
type Attempt struct {
	ID     string    `json:"id,omitempty"`
	Status Status    `json:"status,omitzero"`
	Reason string    `json:"reason,omitempty"` // the decline code
	At     time.Time `json:"at,omitzero"`
}

type DisputeState string

const (
	DisputeOpen DisputeState = "open" // inquiries too, and any outcome whose effect on the money is unknown
	DisputeWon  DisputeState = "won"
	DisputeLost DisputeState = "lost"
)

type Dispute struct {
	ID        string       `json:"id,omitempty"`
	State     DisputeState `json:"state"`
	Amount    Amount       `json:"amount"` // in the payment's currency
	Reason    string       `json:"reason,omitempty"`
	At        time.Time    `json:"at,omitzero"`
	RespondBy time.Time    `json:"respond_by,omitzero"`
	// Stated is set if the provider gives the amount only in another currency. Amount is then the most that it can be.
	Stated Money `json:"stated,omitzero"`
	// Unclear is set for a DisputeOpen that has ended with an unknown effect on the money. It completes "The dispute …".
	Unclear string `json:"unclear,omitempty"`
	// ReversedAt is when the money of a DisputeWon came back, if it had been charged back. Only a close needs it.
	ReversedAt time.Time `json:"-"`
}

// Money is the amount as the provider states it, given the payment's currency.
func (d *Dispute) Money(currency Currency) Money {
	if d.Stated.Currency != "" {
		return d.Stated
	}
	return Money{currency, d.Amount}
}

// Outcome is the state in a word for people.
func (d *Dispute) Outcome() string {
	if d.Unclear != "" {
		return "ended"
	}
	return string(d.State)
}

// Net is what the provider holds for the shop: captured minus refunded minus lost disputes.
func (p *Payment) Net() Amount { return p.Captured.Sub(p.Refunded).Sub(p.InDispute(DisputeLost)) }

// PaidStatus is the status of a captured payment, by how much of it was refunded.
func (p *Payment) PaidStatus() Status {
	switch {
	case p.Refunded.IsZero():
		return Succeeded
	case p.Captured.Exceeds(p.Refunded):
		return PartiallyRefunded
	}
	return Refunded
}

// InDispute sums the disputes in a state.
func (p *Payment) InDispute(state DisputeState) (sum Amount) {
	for i := range p.Disputes {
		if p.Disputes[i].State == state {
			sum = sum.Add(p.Disputes[i].Amount)
		}
	}
	return sum
}

// Began is when the buyer paid. A debit settles, a hold is captured and a fraud review ends some time after that.
func (p *Payment) Began() time.Time { return times.Later(p.CreatedAt, p.SubmittedAt) }

func (p *Payment) LastChange() time.Time { return times.Later(p.CreatedAt, p.ChangedAt) }

// CompareState is positive if p is a later state of a payment than other.
func (p *Payment) CompareState(other *Payment) int {
	return cmp.Or(
		p.LastChange().Compare(other.LastChange()),
		p.Refunded.Cmp(other.Refunded),
		cmp.Compare(min(p.Status, Succeeded), min(other.Status, Succeeded)),
	)
}

// Contested is the money in open disputes. A file that only has the status disputes the whole payment.
func (p *Payment) Contested() (sum Amount, open bool) {
	if p.Status == Disputed && len(p.Disputes) == 0 {
		return p.Net(), true
	}
	for i := range p.Disputes {
		open = open || p.Disputes[i].State == DisputeOpen
	}
	return p.InDispute(DisputeOpen), open
}

// HasID reports whether a shop that stores the id means this payment.
func (p *Payment) HasID(id string) bool { return p.ID == id || slices.Contains(p.AltIDs, id) }

var derivedID = regexp.MustCompile(`^\d{8}-[0-9a-f]{12}(~|$)`)

// HasDerivedID reports whether the payment is a row without an id, which got one from its order, time and amount.
func (p *Payment) HasDerivedID() bool { return derivedID.MatchString(p.ID) }

// Keyed names a payment across providers.
type Keyed struct {
	Provider string `json:"provider"`
	ID       string `json:"id"`
}
