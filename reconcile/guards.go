package reconcile

import (
	"cmp"
	"fmt"
	"time"
)

const (
	maxAttempts    = 3
	attemptSpacing = time.Hour
)

// hazard is why completing the orders could do harm, whatever the rule table says, or blank.
// The kind has already ruled out another amount or currency.
func (s story) hazard() string {
	switch {
	case s.abandoned:
		return "an order that shares the payment is canceled"
	case s.otherCustomer != "":
		return "the payment has another customer"
	case s.paidTooEarly != "":
		return "the payment is much older than the order"
	case s.paidBack.Positive():
		return "the shop shows a refund"
	case s.waiting():
		return "more money is on its way"
	}
	for i := range s.payments {
		switch p := &s.payments[i]; {
		case p.Refunded.Positive() || len(p.Refunds) > 0:
			return "payment " + p.ID + " has a refund"
		case p.InReview:
			return "the provider's fraud review of payment " + p.ID + " is open"
		case len(p.Disputes) > 0:
			return "payment " + p.ID + " was disputed"
		}
	}
	return ""
}

// obstacle is why a case that the rule table would fix needs a person instead, or blank.
func (d *docket) obstacle(c *Case, a *assessment, approved bool) (nextStep string, outcome Outcome) {
	byHand := " " + c.byHand()
	v := d.view(c.Provider)
	_, renews := v.Fixer.(RenewalFixer)
	switch {
	case a.hazard != "":
		return "No fix is sent, because " + a.hazard + ". Check the " + string(c.Topic()) + ", then complete it by hand or refund it.", Withheld
	case v.Fixer == nil:
		return "No fix is configured for " + v.Name + "." + byHand, cmp.Or(c.LastOutcome, Open)
	case c.Kind == RenewalNotApplied && !renews:
		return "The fix of " + v.Name + " is not set up for renewals." + byHand, cmp.Or(c.LastOutcome, Open)
	case approved:
	case v.FromFiles:
		return v.Name + " is known only from files, so the fix waits for a person: check the payment in the provider's panel, " +
			"then approve the case, or run `payrecon order KEY --fix`.", cmp.Or(c.LastOutcome, Withheld)
	// Where nothing was sent, the daily sweep tries again: the cause may have been mended.
	case c.Refusal != "" && (c.Attempts > 0 || d.trustEvidence):
		return refusalAdvice(c), NotSent
	case c.Attempts >= maxAttempts:
		return v.exhaustedAdvice(c), c.LastOutcome
	}
	return "", ""
}

func refusalAdvice(c *Case) string {
	return "The fix cannot be sent: " + c.Refusal + ". " + c.byHand()
}

// byHand is what a person does about a case that no fix mends.
func (c *Case) byHand() string { return cmp.Or(c.inboxStep, nextSteps[c.Kind]) }

func (v *view) exhaustedAdvice(c *Case) string {
	return lastFailure(c) + fmt.Sprintf("The fix was sent %d times, last on %s, and the %s did not change. "+
		"Find out why %s does not apply it, or complete the %[3]s by hand.", c.Attempts, date(c.LastAttempt), c.Topic(), v.receiver())
}

func (v *view) receiver() string {
	if addressed, ok := v.Fixer.(Addressed); ok {
		return addressed.Receiver()
	}
	return "the shop's webhook handler"
}

// postponed is why a fix must wait for a later run, or blank.
func (d *docket) postponed(a *assessment) (nextStep string, outcome Outcome) {
	switch c := a.found; {
	case c.State == CaseAccepted:
		return "Nothing: the case is accepted.", Withheld
	case c.SnoozedUntil.After(d.now):
		return "Nothing until " + date(c.SnoozedUntil) + ": the case is snoozed.", Withheld
	case c.Attempts > 0 && d.now.Sub(c.LastAttempt) < attemptSpacing:
		return retryAdvice(c), c.LastOutcome
	case a.blind:
		return "A source that could bear on the order was unreadable. The next complete run sends the fix.", Withheld
	}
	return "", ""
}

func retryAdvice(c *Case) string {
	return lastFailure(c) + "The " + string(c.Topic()) + " has not changed yet. A run after " + date(c.LastAttempt.Add(attemptSpacing)) + " tries again."
}

func lastFailure(c *Case) string {
	if c.Failure == "" {
		return ""
	}
	return "The last attempt failed: " + c.Failure + ". "
}
