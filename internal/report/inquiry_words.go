package report

import (
	"cmp"
	"slices"
	"strings"

	"payrecon/reconcile"
)

// InquiryHeadline is what must be read before the verdicts, or in their place. It is blank for a plain answer.
func InquiryHeadline(q *reconcile.Inquiry) string {
	asked := cmp.Or(Clip(q.ReadAs, 200), clipID(q.Key), "this")
	const caution = " This does not mean that there is no payment."
	switch {
	case !q.Complete():
		return "INCOMPLETE: could not check " + asked + "." + caution
	case q.Unclear != "":
		return "Not understood." + caution + " " + q.Unclear
	case !q.Checked():
		return "Could not check " + asked + " fully." + caution
	case len(q.Candidates) > 0:
		return Number(len(q.Candidates)+q.LeftOut) + " orders or payments match " + asked + ". Ask for one by its id."
	case !q.Found && q.Key == "":
		return "Not found: no order has " + asked + ". Try an id, or an amount and a date."
	case !q.Found && q.ReadAs != "":
		return "Not found: no order and no payment matches " + asked
	case !q.Found:
		return "Not found: no order and no payment has the id " + asked
	case q.ReadAs != "":
		return "This is the one match for " + asked + ". Make sure that it is the customer's."
	case len(q.Groups) > 1:
		return asked + " leads to " + Number(len(q.Groups)) + " records"
	}
	return ""
}

// CandidateKind says where a candidate was found.
func CandidateKind(c reconcile.Candidate) string {
	if c.Provider == "" {
		return "order"
	}
	return "payment at " + c.Provider
}

// WhoActs is blank when there is a next step and it is no team's.
func WhoActs(d *reconcile.Dossier) string {
	if len(d.Teams) == 0 && d.NextStep == "" {
		return "nobody"
	}
	return strings.Join(d.Teams, ", ")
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
		replies[0].Question = "Any period paid"
		replies[1].Question = "Access paid for"
	}
	return slices.DeleteFunc(replies, func(a Answered) bool { return a.Reply == "" })
}
