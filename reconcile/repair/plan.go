// Package repair decides which fixes may be sent, sends them a few at a time, and sees whether they worked.
package repair

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/cases"
	"payrecon/reconcile/internal/words"
)

const (
	maxAttempts    = 3
	attemptSpacing = time.Hour
)

// Planner applies the rule table's decisions, as far as the guards allow it. It reads and sends nothing.
type Planner struct {
	Run      cases.Run
	Accounts []reconcile.Account
	// Approved is set when a person asks for the fixes.
	Approved bool
	// RetryRefused tries again where a fix was refused before anything was sent, since the cause may have been mended.
	RetryRefused bool
}

// Plan advises every case, and returns those whose fix is due now.
func (p Planner) Plan(mismatches []cases.Mismatch) (due []cases.Mismatch) {
	for _, m := range mismatches {
		if p.advise(m) {
			due = append(due, m)
		}
	}
	return due
}

func (p Planner) advise(m cases.Mismatch) (due bool) {
	c, decision := m.Case, m.Decision
	cases.SeeApproval(c)
	approved := (p.Approved || c.Approved) && p.mayBeApproved(m)
	if approved {
		decision.Action = reconcile.AutoFix
	}
	if decision.Action != reconcile.AutoFix {
		p.Run.Advise(c, decision, cmp.Or(c.LastOutcome, reconcile.Open), p.byHand(m))
		return false
	}
	if nextStep, outcome := p.obstacle(m, approved); nextStep != "" {
		decision.Action = reconcile.Review
		p.Run.Advise(c, decision, outcome, nextStep)
		return false
	}
	if nextStep, outcome := p.postponed(m); nextStep != "" {
		p.Run.Advise(c, decision, outcome, nextStep)
		return false
	}
	// Sending sets the outcome. Until then the last one stands, which spares a write on every run.
	p.Run.Advise(c, decision, c.Outcome, c.NextStep)
	return true
}

// mayBeApproved reports whether a person's word is enough to have the case's fix sent.
func (p Planner) mayBeApproved(m cases.Mismatch) bool {
	switch c := m.Case; {
	case m.Assessment.Completion == nil:
		return false
	case c.IsLonePayment():
		return p.account(c).FixesWithoutOrder()
	}
	// Some handlers add a period each time they hear of a renewal, so only a rule turns that fix on.
	return m.Case.Kind == reconcile.MissedCompletion || m.Decision.Action == reconcile.AutoFix
}

// byHand is what a person does about a case whose fix no rule sends.
func (p Planner) byHand(m cases.Mismatch) string {
	c, a := m.Case, m.Assessment
	switch {
	case a.Hazard != "" && c.Kind == reconcile.MissedCompletion && !a.OwnAdvice && !p.account(c).IsBank():
		return lastFailure(c) + hazardAdvice(m)
	case !c.IsLonePayment() || a.Hazard != "" || !p.account(c).FixesWithoutOrder():
		return lastFailure(c) + a.Advice
	case c.Refusal != "":
		return refusalAdvice(m)
	case c.Attempts > 0:
		return noOrderYetAdvice(m)
	}
	return a.Advice + " If the shop creates orders from the payment's notification, as Medusa does, " +
		"check that the buyer has not ordered again and approve the case instead: payrecon then sends the notification once more."
}

// hazardAdvice is for a case whose fix could do harm, whoever sends it.
func hazardAdvice(m cases.Mismatch) string {
	reason := "No fix is sent, because " + m.Assessment.Hazard + ". "
	if m.Assessment.OwnAdvice {
		return reason + m.Assessment.Advice
	}
	return reason + "Check the " + string(m.Case.Topic()) + ", then complete it by hand or refund it."
}

// account is blank for a provider that is no longer configured.
func (p Planner) account(c *reconcile.Case) *reconcile.Account {
	at := slices.IndexFunc(p.Accounts, func(account reconcile.Account) bool { return account.Name == c.Provider })
	if at < 0 {
		return &reconcile.Account{Name: c.Provider}
	}
	return &p.Accounts[at]
}

// obstacle is why a case that the rule table would fix needs a person instead, or blank.
func (p Planner) obstacle(m cases.Mismatch, approved bool) (nextStep string, outcome reconcile.Outcome) {
	c, a := m.Case, m.Assessment
	if a.Hazard != "" {
		return hazardAdvice(m), reconcile.Withheld
	}
	account := p.account(c)
	_, renews := account.Fixer.(reconcile.RenewalFixer)
	switch {
	case account.Fixer == nil:
		return "No fix is configured for " + account.Name + ". " + a.Advice, cmp.Or(c.LastOutcome, reconcile.Open)
	case c.Kind == reconcile.RenewalNotApplied && !renews:
		return "The fix of " + account.Name + " is not set up for renewals. " + a.Advice, cmp.Or(c.LastOutcome, reconcile.Open)
	case approved:
	case a.ShopInDoubt != "":
		return a.ShopInDoubt + " The fix waits until it does. If the order is really unpaid, approve the case, or run `payrecon order KEY --fix`.",
			cmp.Or(c.LastOutcome, reconcile.Withheld)
	case a.Reservation != "":
		return a.Reservation + ", so the fix waits for a person: check it on the statement, " +
			"then approve the case, or run `payrecon order KEY --fix`.", cmp.Or(c.LastOutcome, reconcile.Withheld)
	case account.IsBank() && !a.Proved:
		return "The balances do not prove the statement of this transfer, so the fix waits for a person: check it at the bank, " +
			"then approve the case, or run `payrecon order KEY --fix`.", cmp.Or(c.LastOutcome, reconcile.Withheld)
	case account.Provider.Abilities().FromFiles && !a.Proved:
		return account.Name + " is known only from files, so the fix waits for a person: check the payment in the provider's panel, also for a fraud review, " +
			"then approve the case, or run `payrecon order KEY --fix`.", cmp.Or(c.LastOutcome, reconcile.Withheld)
	case c.Refusal != "" && (c.Attempts > 0 || !p.RetryRefused):
		return refusalAdvice(m), reconcile.NotSent
	case c.Attempts >= maxAttempts:
		return exhaustedAdvice(c, account), c.LastOutcome
	}
	return "", ""
}

// postponed is why a fix must wait for a later run, or blank.
func (p Planner) postponed(m cases.Mismatch) (nextStep string, outcome reconcile.Outcome) {
	switch c := m.Case; {
	case c.State == reconcile.CaseAccepted:
		return "Nothing: the case is accepted.", reconcile.Withheld
	case c.SnoozedUntil.After(p.Run.Now):
		return "Nothing until " + words.Date(c.SnoozedUntil) + ": the case is snoozed.", reconcile.Withheld
	case c.Attempts > 0 && p.Run.Now.Sub(c.LastAttempt) < attemptSpacing:
		return retryAdvice(c), c.LastOutcome
	case m.Assessment.Blind:
		return "A source that could bear on the order was unreadable. The next complete run sends the fix.", reconcile.Withheld
	}
	return "", ""
}

func refusalAdvice(m cases.Mismatch) string {
	return "The fix cannot be sent: " + m.Case.Refusal + ". " + m.Assessment.Advice
}

func exhaustedAdvice(c *reconcile.Case, account *reconcile.Account) string {
	return lastFailure(c) + fmt.Sprintf("The fix was sent %d times, last on %s, and the %s did not change. "+
		"Find out why %s does not apply it, or complete the %[3]s by hand.", c.Attempts, words.Date(c.LastAttempt), c.Topic(), receiver(account))
}

// noOrderYetAdvice warns that the order may still come, so that nobody creates a second one or refunds it.
func noOrderYetAdvice(m cases.Mismatch) string {
	return lastFailure(m.Case) + "The payment's notification was sent again on " + words.Date(m.Case.LastAttempt) +
		", and no order has appeared yet. Look for it in the shop before you act. " + m.Assessment.Advice
}

func retryAdvice(c *reconcile.Case) string {
	return lastFailure(c) + "The " + string(c.Topic()) + " has not changed yet. A run after " + words.Date(c.LastAttempt.Add(attemptSpacing)) + " tries again."
}

// needsApproval reports whether no run sends the fix by itself.
func needsApproval(m cases.Mismatch, account *reconcile.Account) bool {
	return m.Decision.Action != reconcile.AutoFix || account.Provider.Abilities().FromFiles
}

// approveAgainAdvice is for a fix whose one approved try is used up.
func approveAgainAdvice(c *reconcile.Case) string {
	return "No run sends it again unless it is approved again. Do that, or complete the " + string(c.Topic()) + " by hand."
}

func lastFailure(c *reconcile.Case) string {
	if c.Failure == "" {
		return ""
	}
	return "The last attempt failed: " + c.Failure + ". "
}

// receiver is what a person must look at when the account's fixes have no effect.
func receiver(account *reconcile.Account) string {
	if addressed, ok := account.Fixer.(reconcile.Addressed); ok {
		return addressed.Receiver()
	}
	return "the shop's webhook handler"
}
