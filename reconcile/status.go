package reconcile

import (
	"fmt"
	"slices"
	"strings"
)

// Status is the common model that every shop's and provider's statuses are mapped to.
type Status uint8

const (
	Unknown Status = iota // unmapped; the record is invalid
	Created
	Pending // of a payment: the buyer has done their part and the money is processing
	RequiresAction
	Authorized
	Failed
	Canceled
	Expired
	Underpaid
	Succeeded
	PartiallyRefunded
	Refunded
	Disputed
	Ignored // carts and drafts
	// PaidOnHold is an order that the shop will not ship yet. It comes last because stored digests hold these numbers.
	PaidOnHold
)

var statusNames = []string{
	"unknown", "created", "pending", "requires_action", "authorized", "failed", "canceled", "expired",
	"underpaid", "succeeded", "partially_refunded", "refunded", "disputed", "ignore", "paid_on_hold",
}

// ParseStatus reads a common status in any letter case.
func ParseStatus(text string) (Status, bool) {
	i := slices.Index(statusNames, strings.ToLower(strings.TrimSpace(text)))
	return Status(max(i, 0)), i > 0
}

func (s Status) String() string                         { return statusNames[s] }
func (s Status) MarshalText() ([]byte, error)           { return s.AppendText(nil) }
func (s Status) AppendText(text []byte) ([]byte, error) { return append(text, s.String()...), nil }

func (s *Status) UnmarshalText(text []byte) error {
	status, ok := ParseStatus(string(text))
	if !ok {
		return fmt.Errorf("%q is not a common status; use one of %s", text, strings.Join(statusNames[1:], ", "))
	}
	*s = status
	return nil
}

// Paid reports whether the money was collected, whatever became of it afterwards.
func (s Status) Paid() bool { return s >= Succeeded && s <= Disputed || s == PaidOnHold }

// Abandoned reports whether no money is wanted any more.
func (s Status) Abandoned() bool { return s == Canceled || s == Expired }

// AwaitsPayment is true of an order that a fix could complete.
func (s Status) AwaitsPayment() bool {
	return !s.Paid() && !s.Abandoned() && s != Ignored && s != Unknown
}
