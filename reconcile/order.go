package reconcile

import (
	"slices"
	"strings"
	"time"

	"payrecon/reconcile/internal/times"
)

// Order is one row of the shop's query. Its JSON form is stored with cases.
type Order struct {
	ID         string `json:"id"`
	Reference  string `json:"reference,omitempty"` // another name under which providers know the order
	PaymentID  string `json:"payment_id,omitempty"`
	Provider   string `json:"provider,omitempty"` // a configured account; blank when any may have taken the money
	CustomerID string `json:"customer_id,omitempty"`

	Status    Status `json:"status,omitzero"`
	RawStatus string `json:"raw_status,omitempty"` // the shop's own word

	Currency    Currency `json:"currency,omitempty"`
	Amount      Amount   `json:"amount,omitzero"`
	Captured    Amount   `json:"captured,omitzero"`
	Refunded    Amount   `json:"refunded,omitzero"`
	HasCaptured bool     `json:"has_captured,omitzero"` // the shop records what was captured

	CreatedAt time.Time `json:"created_at,omitzero"`
	UpdatedAt time.Time `json:"updated_at,omitzero"`

	// Excluded marks an order paid some other way, such as cash on delivery. It counts only if a payment links to it.
	Excluded bool `json:"excluded,omitzero"`
	// Unmapped is set when an order is Excluded only because no setting says what its provider column means.
	Unmapped ProviderWord `json:"-"`
	// Invalid names the unreadable field and its value.
	Invalid string `json:"invalid,omitempty"`
}

// ProviderWord is the shop's word for a way to pay, in lower case, with what its spelling suggests.
type ProviderWord struct {
	Text  string
	Looks WordLooks
}

type WordLooks uint8

const (
	LooksUnfamiliar WordLooks = iota
	LooksOffline              // as cash and voucher do
	LooksConfigured           // as stripe_card and strpie do beside Stripe
)

// Collected is what the shop believes it was paid, before refunds.
func (o *Order) Collected() Amount {
	switch {
	case o.Invalid != "" || o.Status == Ignored:
		return Amount{}
	case o.HasCaptured:
		return o.Captured
	case o.Status.Paid():
		return o.Amount
	}
	return o.Refunded
}

// PaidBack is what the shop believes was refunded.
func (o *Order) PaidBack() Amount {
	switch {
	case o.Invalid != "" || o.Status == Ignored:
		return Amount{}
	case o.Status == Refunded && o.Refunded.IsZero():
		return o.Collected()
	}
	return o.Refunded
}

// Net is what the shop believes it holds.
func (o *Order) Net() Amount { return o.Collected().Sub(o.PaidBack()) }

// ChangedAt is the last change that the shop admits to.
func (o *Order) ChangedAt() time.Time { return times.Later(o.CreatedAt, o.UpdatedAt) }

// OutOfScope is true of a cart, and of an order that is paid in a way that payrecon does not check.
func (o *Order) OutOfScope() bool { return o.Excluded || o.Status == Ignored }

// MayBeMisnamed is true of an excluded order whose unmapped word may well stand for a configured provider.
func (o *Order) MayBeMisnamed() bool {
	return o.Status != Ignored && o.Unmapped.Text != "" && (o.Unmapped.Looks != LooksOffline || IsKey(o.PaymentID))
}

// SameMoney reports whether two rows differ only in their keys and times.
func (o *Order) SameMoney(p *Order) bool {
	return o.Status == p.Status && o.Currency == p.Currency && o.Amount == p.Amount &&
		o.Captured == p.Captured && o.Refunded == p.Refunded
}

var placeholders = []string{"", "0", "-", "--", "n/a", "na", "nil", "null", "none", "unknown", "undefined"}

// Query asks a provider for the order's payments.
func (o *Order) Query() Query {
	notKey := func(text string) bool { return !IsKey(text) }
	return Query{Created: o.CreatedAt, Changed: o.ChangedAt(), Keys: Keys{
		OrderRefs: slices.DeleteFunc([]string{o.ID, o.Reference}, notKey), PaymentIDs: slices.DeleteFunc([]string{o.PaymentID}, notKey),
	}}
}

// IsKey reports whether text can link records. Blanks and placeholders link nothing.
func IsKey(text string) bool {
	const longestPlaceholder = len("undefined")
	switch n := len(text); {
	case n == 0:
		return false
	case (n > 1 && text[0]-'0' <= 9 || n > longestPlaceholder && text[0]-'!' < 0x5e) && text[n-1]-'!' < 0x5e:
		return true
	}
	text = strings.TrimSpace(text)
	return !slices.ContainsFunc(placeholders, func(p string) bool { return len(p) == len(text) && strings.EqualFold(p, text) })
}
