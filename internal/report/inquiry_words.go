package report

import (
	"slices"

	"payrecon/reconcile"
)

// InquiryHeadline is what must be read before the verdicts, or in their place. It is blank for a plain answer.
func InquiryHeadline(q *reconcile.Inquiry) string {
	key := clipID(q.Key)
	switch {
	case !q.Complete():
		return "INCOMPLETE: could not check " + key + ". This does not mean that there is no payment."
	case !q.Checked():
		return "Could not check " + key + " fully. This does not mean that there is no payment."
	case !q.Found:
		return "Not found: no order and no payment has the id " + key
	case len(q.Groups) > 1:
		return key + " leads to " + Number(len(q.Groups)) + " records"
	}
	return ""
}

// DossierName says what a verdict is about, such as "Order 1042".
func DossierName(q *reconcile.Inquiry, d *reconcile.Dossier) string {
	switch {
	case d.Topic == reconcile.SubscriptionTopic:
		return "Subscription " + clipID(d.ID)
	case d.Topic == reconcile.PayoutTopic:
		return "Payout " + clipID(d.ID)
	case len(d.Orders) > 0:
		return "Order " + clipID(d.Orders[0].ID)
	case len(d.Payments) > 0:
		return "Payment " + clipID(d.Payments[0].ID)
	}
	return "Key " + clipID(q.Key)
}

// Answered is one of support's questions with its reply.
type Answered struct {
	Question string
	Reply    reconcile.Reply
}

// Replies has the questions that apply to a dossier.
func Replies(d *reconcile.Dossier) []Answered {
	replies := []Answered{{"Customer charged", d.Charged}, {"Safe to ship", d.SafeToShip}}
	if d.Topic == reconcile.SubscriptionTopic {
		replies[1].Question = "Access paid for"
	}
	return slices.DeleteFunc(replies, func(a Answered) bool { return a.Reply == "" })
}
