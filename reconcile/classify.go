package reconcile

import (
	"slices"
	"time"
)

// Kind is the way in which a group disagrees. The empty kind is agreement.
type Kind string

const (
	InvalidRecord      Kind = "invalid_record"
	MissingOrder       Kind = "missing_order"
	CurrencyMismatch   Kind = "currency_mismatch"
	DisputeKind        Kind = "dispute"
	DuplicateCharge    Kind = "duplicate_charge"
	PaidAfterCancel    Kind = "paid_after_cancel"
	RefundNotSent      Kind = "refund_not_sent"
	RefundNotRecorded  Kind = "refund_not_recorded"
	NotCaptured        Kind = "not_captured"
	StuckPending       Kind = "stuck_pending"
	PaidWithoutPayment Kind = "paid_without_payment"
	AmountMismatch     Kind = "amount_mismatch"
	MissedCompletion   Kind = "missed_completion"
	ReferenceMismatch  Kind = "reference_mismatch"

	RenewalNotApplied Kind = "renewal_not_applied"
	AccessNotPaid     Kind = "access_not_paid"
	PayoutNotRecorded Kind = "payout_not_recorded"
	PayoutNotReceived Kind = "payout_not_received"
	PayoutMismatch    Kind = "payout_mismatch"

	// FeeOvercharge is one case for all of a provider's payments in a month that cost more than expected.
	FeeOvercharge Kind = "fee_overcharge"

	// BalanceMismatch is a month whose lines do not lead to the balance that the provider states.
	BalanceMismatch Kind = "balance_mismatch"
	// NotChecked is one case for all that the same cause has kept unchecked for longer than the horizon.
	NotChecked Kind = "not_checked"
)

// Kinds lists every kind. A group gets the first that applies.
var Kinds = []Kind{
	InvalidRecord, MissingOrder, CurrencyMismatch, DisputeKind, DuplicateCharge, PaidAfterCancel, RefundNotSent,
	RefundNotRecorded, NotCaptured, StuckPending, PaidWithoutPayment, AmountMismatch, MissedCompletion, ReferenceMismatch,
	RenewalNotApplied, AccessNotPaid, PayoutNotRecorded, PayoutNotReceived, PayoutMismatch, FeeOvercharge, BalanceMismatch, NotChecked,
}

// Fixable reports whether telling the shop again can safely end the mismatch.
func (k Kind) Fixable() bool { return k == MissedCompletion || k == RenewalNotApplied }

// IsLonePayment reports whether the finding is one payment without an order, which a person may have the shop told of again.
func (f *Finding) IsLonePayment() bool {
	return f.Kind == MissingOrder && len(f.OrderIDs) == 0 && len(f.PaymentIDs) == 1 && !f.Unmeasured
}

type Action string

const (
	AutoFix Action = "auto_fix"
	Review  Action = "review"
	Ignore  Action = "ignore"
)

type Severity string

const (
	Critical Severity = "critical"
	High     Severity = "high"
	Medium   Severity = "medium"
	Low      Severity = "low"
)

// Severities lists every severity, the worst first.
var Severities = []Severity{Critical, High, Medium, Low}

// Mismatch is what a rule may ask about a finding.
type Mismatch struct {
	Kind          Kind
	Provider      string
	Currency      Currency
	Method        string
	OrderStatus   Status // Unknown without an order
	PaymentStatus Status // Unknown without a payment
	// Difference is the money at stake, never negative. It means nothing unless Measured.
	Difference Amount
	Measured   bool
	Amount     Amount        // the order's, or what the provider holds if that is more
	Age        time.Duration // since the payment last changed, or since the order was created if there is none
}

type Decision struct {
	Rule     string   `json:"rule"`
	Action   Action   `json:"action"`
	Severity Severity `json:"severity"`
	Teams    []string `json:"teams"`
}

// Classifier is the rule table: a pure function, safe for concurrent use.
type Classifier interface {
	Classify(m Mismatch) Decision
}

func (d Decision) Equal(other Decision) bool {
	return d.Rule == other.Rule && d.Action == other.Action && d.Severity == other.Severity && slices.Equal(d.Teams, other.Teams)
}
