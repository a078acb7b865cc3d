package reconcile

import (
	"cmp"
	"context"
	"time"

	"payrecon/reconcile/internal/times"
)

// Biller is a Provider that runs subscriptions. It is called only when subscriptions are configured.
// Whether they are or not, it sets Payment.Subscription on the payments that it bills.
// A read returns everything asked for, or an error. Another shop's subscriptions are left out, or marked Excluded.
type Biller interface {
	// ListSubscriptions returns those that were billed, paid, refunded or ended in the window, and the time that its data reach.
	ListSubscriptions(ctx context.Context, w Window) (found []Subscription, reached time.Time, err error)
	// LookupSubscriptions returns the current state of those with the ids, and skips ids that cannot be this provider's.
	// The first run asks about every subscription of the shop, so a provider that can list them does so when
	// that takes fewer requests. More than were asked for do no harm.
	LookupSubscriptions(ctx context.Context, ids []string) ([]Subscription, error)
}

// Backdater is a Biller that returns the periods before the last paid one only when it is asked for them.
type Backdater interface {
	// SubscriptionsSince returns each subscription with all its periods since the time that is given for its id.
	SubscriptionsSince(ctx context.Context, since map[string]time.Time) ([]Subscription, error)
}

// RenewalFixer is a Fixer that can also make the shop hear about a paid period.
type RenewalFixer interface {
	PrepareRenewal(ctx context.Context, fix RenewalFix) (Delivery, error)
}

type RenewalFix struct {
	Case     string
	Access   Access
	Currency Currency
	Paid     Period // the one period that the shop lacks
}

// Subscription is the provider's side. Its JSON form is stored with cases.
type Subscription struct {
	Provider   string   `json:"provider"` // the account's name; sources leave it blank
	ID         string   `json:"id"`
	CustomerID string   `json:"customer_id,omitempty"`
	RawStatus  string   `json:"raw_status,omitempty"`
	Currency   Currency `json:"currency,omitempty"`
	// Periods hold at least the last one that is paid and not refunded, or a trial, and all after it.
	Periods []Period `json:"periods,omitempty"`
	// EndedAt is when it ended, if it has. One that is canceled from the end of its period has not ended before then.
	EndedAt time.Time `json:"ended_at,omitzero"`
	// Canceled is set once it will not renew.
	Canceled bool `json:"canceled,omitzero"`
	// Excluded marks one that is not labelled as this shop's. It counts only if the shop has its row.
	Excluded bool `json:"excluded,omitzero"`
	// Doubt, if set, is why its periods cannot be relied on. It is then unchecked.
	Doubt string `json:"doubt,omitempty"`
	Link  string `json:"link,omitempty"`
}

// Period is a span that was billed or given as a trial.
type Period struct {
	Window
	State PeriodState `json:"state"`
	// Proration marks a charge for a change of plan, which buys no time.
	Proration bool      `json:"proration,omitzero"`
	Invoice   string    `json:"invoice,omitempty"`
	PaymentID string    `json:"payment_id,omitempty"`
	Amount    Amount    `json:"amount,omitzero"`
	Returned  Amount    `json:"returned,omitzero"` // by refunds and lost disputes
	Disputed  bool      `json:"disputed,omitzero"`
	ChangedAt time.Time `json:"changed_at,omitzero"` // when it was paid, or later refunded
	DueAt     time.Time `json:"due_at,omitzero"`     // of an open invoice with terms of payment
	// Reversals counts the refunds and disputes, also those that failed or were won. It is 0 where a provider does not list them.
	Reversals int `json:"reversals,omitzero"`
}

// PeriodsThatBuyTime leaves out prorations. The subscription may be nil.
func (s *Subscription) PeriodsThatBuyTime(yield func(*Period) bool) {
	if s == nil {
		return
	}
	for i := range s.Periods {
		if p := &s.Periods[i]; !p.Proration && !yield(p) {
			return
		}
	}
}

// PaidBack reports whether all its money has gone back.
func (p *Period) PaidBack() bool { return p.Returned.Positive() && !p.Amount.Exceeds(p.Returned) }

// Payment is the id of what paid for it: an invoice of zero has no payment.
func (p *Period) Payment() string {
	return cmp.Or(p.PaymentID, p.Invoice)
}

// Charge is dated by the period's last change, unless that is a refund.
func (p *Period) Charge() Charge {
	if p.Returned.Positive() {
		return Charge{p.Amount, p.From}
	}
	return Charge{p.Amount, cmp.Or(p.ChangedAt, p.From)}
}

// Paid is false once all the money has gone back.
func (p *Period) Paid() bool { return p.State == PeriodPaid && !p.PaidBack() }

// CoveredUntil is the end of the last paid period or trial.
func (s *Subscription) CoveredUntil() (until time.Time) {
	for p := range s.PeriodsThatBuyTime {
		if p.Paid() || p.State == PeriodTrial {
			until = times.Later(until, p.To)
		}
	}
	return until
}

// Describe is such as "is paid".
func (p *Period) Describe() string {
	switch {
	case p.PaidBack():
		return "was paid back"
	case p.State == PeriodTrial:
		return "is a trial"
	}
	return "is " + string(p.State)
}

type PeriodState string

const (
	PeriodTrial      PeriodState = "trial"
	PeriodPaid       PeriodState = "paid" // also by a coupon or a credit, with an Amount of zero
	PeriodProcessing PeriodState = "processing"
	PeriodUnpaid     PeriodState = "unpaid" // due, declined or written off
)

// Subscribers reads the shop's side of subscriptions.
type Subscribers interface {
	// Accesses returns the rows with the ids, or all rows if ids is nil.
	Accesses(ctx context.Context, ids []string) ([]Access, error)
}

// Access is one row of the shop's query. Its JSON form is stored with cases.
type Access struct {
	ID         string    `json:"id"`
	Until      time.Time `json:"until,omitzero"`  // zero is no access
	Status     Status    `json:"status,omitzero"` // only Canceled and Ignored mean something
	RawStatus  string    `json:"raw_status,omitempty"`
	CustomerID string    `json:"customer_id,omitempty"`
	UpdatedAt  time.Time `json:"updated_at,omitzero"`
	Provider   string    `json:"provider,omitempty"`
	Excluded   bool      `json:"excluded,omitzero"` // billed by a provider that is not configured
	Invalid    string    `json:"invalid,omitempty"`
}
