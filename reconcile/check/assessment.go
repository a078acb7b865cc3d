package check

import (
	"slices"
	"time"

	"payrecon/reconcile"
)

// Cause is a kind of reason why something cannot be judged yet.
type Cause string

const (
	Unreadable Cause = "unreadable" // the source failed
	Unseen     Cause = "unseen"     // the source cannot show all that may exist
	Vanished   Cause = "vanished"   // the source no longer shows what it once did
	Outdated   Cause = "outdated"   // a file is older than a change in the shop
	Fragment   Cause = "fragment"   // a refund or dispute was read without its payment
	Backlog    Cause = "backlog"    // the run had no time left to ask
	Unmapped   Cause = "unmapped"   // the shop's word for the provider may mean a configured one
	Historic   Cause = "historic"   // one of many orders from before the first run that changed and have no payment
	Waiting    Cause = "waiting"    // time alone settles it
)

// Doubt is why something is unchecked or in flight.
type Doubt struct {
	Provider string // blank if it is no provider's
	Cause    Cause
	Reason   string
}

func (d Doubt) String() string {
	if d.Provider == "" {
		return d.Reason
	}
	return d.Provider + ": " + d.Reason
}

// Verdict is where a group, a subscription or a payout stands.
type Verdict struct {
	Standing reconcile.Standing
	Kind     reconcile.Kind // how the records disagree as they stand, whatever the standing
	Doubts   []Doubt
}

func InFlight(kind reconcile.Kind, reason string) Verdict {
	return Verdict{reconcile.InFlight, kind, []Doubt{{Cause: Waiting, Reason: reason}}}
}

func Unchecked(kind reconcile.Kind, provider string, cause Cause, reason string) Verdict {
	return Verdict{reconcile.Unchecked, kind, []Doubt{{provider, cause, reason}}}
}

// HasCause reports whether that is the first reason why it cannot be judged.
func (v *Verdict) HasCause(cause Cause) bool { return len(v.Doubts) > 0 && v.Doubts[0].Cause == cause }

// Settled reports whether nothing is wrong, and nothing left to find out.
func (v *Verdict) Settled() bool {
	return v.Standing == reconcile.Matched || v.Standing == reconcile.Excluded
}

// Assessment is all that the rest of a run needs to know about a group, a subscription or a payout.
type Assessment struct {
	Verdict
	Topic reconcile.Topic
	// ID is that of the first order, of the subscription or of the payout. A group without an order has its payment's.
	ID string
	// Differences are provider minus shop. Unread is the part of that which only a payment that was not read explains.
	Differences, Unread reconcile.Sums

	// Cases are the open and accepted ones about it.
	Cases []*reconcile.Case
	// Overtaken are those of them whose records have changed and cannot be judged yet. No later listing shows that change again.
	Overtaken []*reconcile.Case
	// Waits are for those of them whose advice must not be followed for now.
	Waits []Wait
	// Blind is set when a source that bears on it failed, so that its cases must not close.
	Blind bool
	// Applied is set when the shop shows what a fix would have told it.
	Applied bool

	// Found is the mismatch as a case. It is one of Cases if that would not change.
	Found *reconcile.Case
	// Advice is what a person does about it.
	Advice string
	// Completion is what a fix would tell the shop, and Hazard why none may be sent.
	Completion *Completion
	Hazard     string
	// OwnAdvice is set when the records speak against the usual advice for the kind, and Advice takes account of that.
	OwnAdvice bool
	// Proved is set when the payments are lines of bank statements whose balances agree. A rule may then fix it without a person.
	Proved bool
	// Reservation is why they do not count as proved, whatever the balances say.
	Reservation string
	// ShopInDoubt is a sentence on why the shop's side may be out of date. Only a person's approval then sends the fix.
	ShopInDoubt string

	// Since is when it was first left unchecked, if that is known. GivenUp is set once a person has accepted that.
	Since   time.Time
	GivenUp bool

	Dossier *reconcile.Dossier // only for a look-up
}

// Completion has one of the two.
type Completion struct {
	Order   *reconcile.Fix
	Renewal *reconcile.RenewalFix
}

// PaymentID is that of the payment which the shop has missed.
func (c *Completion) PaymentID() string {
	if c.Order != nil {
		return c.Order.Payment.ID
	}
	return c.Renewal.Paid.Payment()
}

// CaseOfKind returns nil if there is none.
func CaseOfKind(cases []*reconcile.Case, kind reconcile.Kind) *reconcile.Case {
	if i := slices.IndexFunc(cases, func(c *reconcile.Case) bool { return c.Kind == kind }); i >= 0 {
		return cases[i]
	}
	return nil
}

func HasKind(cases []*reconcile.Case, kind reconcile.Kind) bool {
	return CaseOfKind(cases, kind) != nil
}

// AllAccepted is false of no cases.
func AllAccepted(cases []*reconcile.Case) bool {
	return len(cases) > 0 && !slices.ContainsFunc(cases, func(c *reconcile.Case) bool { return c.State != reconcile.CaseAccepted })
}

// CasesOf are the cases about a topic's records that are not closed.
func CasesOf(cases []*reconcile.Case, topic reconcile.Topic) (about []*reconcile.Case) {
	for _, c := range cases {
		if c.State != reconcile.CaseClosed && c.Topic() == topic && c.Kind != reconcile.NotChecked {
			about = append(about, c)
		}
	}
	return about
}
