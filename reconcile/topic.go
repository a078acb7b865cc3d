package reconcile

import "cmp"

// Topic is what a checker and its cases are about. The OrderIDs of a subscription's or a payout's finding hold its id.
type Topic string

const (
	OrderTopic        Topic = "order"
	SubscriptionTopic Topic = "subscription"
	PayoutTopic       Topic = "payout"
	// FeeTopic and BalanceTopic have the month as their id.
	FeeTopic     Topic = "fee"
	BalanceTopic Topic = "balance"
	// InboxTopic has no cases. It names the notifications that stand in for a provider's listing.
	InboxTopic Topic = "inbox"
)

func (k Kind) Topic() Topic {
	switch k {
	case RenewalNotApplied, AccessNotPaid:
		return SubscriptionTopic
	case PayoutNotRecorded, PayoutNotReceived, PayoutMismatch:
		return PayoutTopic
	case FeeOvercharge:
		return FeeTopic
	case BalanceMismatch:
		return BalanceTopic
	}
	return OrderTopic
}

// Topic also places the kinds that any topic may have.
func (f *Finding) Topic() Topic { return cmp.Or(f.About, f.Kind.Topic()) }
