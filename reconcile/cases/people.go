package cases

import (
	"slices"
	"strings"
	"time"

	"payrecon/reconcile"
)

// Act is who changes a case, when and why. Whether they may is the caller's to decide.
type Act struct {
	By     string
	At     time.Time
	Reason string
}

func (a Act) record(c *reconcile.Case, event reconcile.EventType, what string) {
	detail := strings.TrimSpace(what + " " + a.Reason)
	c.Unsaved = append(c.Unsaved, reconcile.Event{At: a.At, Actor: a.By, Type: event, Detail: detail})
}

func (a Act) Note(c *reconcile.Case) { a.record(c, reconcile.EventNoted, "") }

// Nobody stands for no assignee.
const Nobody = "nobody"

// Assign takes a blank name for nobody.
func (a Act) Assign(c *reconcile.Case, to string) {
	name := func(assignee string) string {
		if assignee == "" {
			return Nobody
		}
		return assignee
	}
	a.record(c, reconcile.EventAssigned, "From "+name(c.Assignee)+" to "+name(to)+".")
	c.Assignee = to
}

// Snooze writes the time into the history in the zone that it has.
func (a Act) Snooze(c *reconcile.Case, until time.Time) {
	a.record(c, reconcile.EventSnoozed, "Until "+until.Format("2006-01-02 15:04 MST")+".")
	c.SnoozedUntil = until
}

func (a Act) Approve(c *reconcile.Case) {
	a.record(c, reconcile.EventApproved, "The fix may be sent.")
	c.Approved = true
}

// Accept only proposes it if the case needs two people and this is the first. stake is the money at stake, in words.
func (a Act) Accept(c *reconcile.Case, needsTwo bool, stake string) {
	c.Approved = false
	if c.ProposedBy == "" && needsTwo {
		a.record(c, reconcile.EventProposed, stake+".")
		c.ProposedBy = a.By
		return
	}
	if c.ProposedBy != "" {
		stake += ", as " + c.ProposedBy + " proposed"
	}
	a.record(c, reconcile.EventAccepted, stake+".")
	c.State = reconcile.CaseAccepted
	c.ProposedBy = ""
	c.SnoozedUntil = time.Time{}
}

// Reopen takes back an acceptance, or else a snooze, a proposal or an approval. was is where the case stood, in words.
func (a Act) Reopen(c *reconcile.Case, was string) {
	if c.State == reconcile.CaseAccepted {
		a.record(c, reconcile.EventReopened, "")
	} else {
		a.record(c, reconcile.EventWithdrawn, "Was: "+was+".")
	}
	c.State = reconcile.CaseOpen
	c.ProposedBy = ""
	c.Approved = false
	c.SnoozedUntil = time.Time{}
}

// Decided is what people have decided of a case's amounts.
type Decided struct {
	State      reconcile.CaseState
	Revision   int64
	Approved   bool
	ProposedBy string
}

// Stored is a case as the store has it at the moment that a run saves over it. People may have changed it since the run read it.
type Stored struct {
	Decided
	Stake  int64
	AtRisk reconcile.Amount
}

const changedAfterAcceptance = "The amounts changed after it was accepted."

// After is what stands once a run has saved c. People's decisions hold while the amounts do; lapsed says which did not, if any.
func (old Stored) After(c *reconcile.Case) (next Decided, lapsed reconcile.Event) {
	sameAmounts := old.Stake == c.Stake && (old.State == reconcile.CaseAccepted || old.AtRisk == c.AtRisk)
	switch {
	case c.State == reconcile.CaseClosed:
		return Decided{State: c.State, Revision: old.Revision}, lapsed
	case old.State != reconcile.CaseClosed && old.State != "" && sameAmounts:
		return old.Decided, lapsed
	case old.State == reconcile.CaseAccepted:
		// The run says so itself, unless the case was accepted while it worked.
		if !slices.ContainsFunc(c.Unsaved, func(e reconcile.Event) bool { return e.Type == reconcile.EventReopened }) {
			lapsed = reconcile.Event{Type: reconcile.EventReopened, Detail: changedAfterAcceptance}
		}
	case old.ProposedBy != "":
		lapsed = reconcile.Event{Type: reconcile.EventWithdrawn, Detail: "The amounts changed after " + old.ProposedBy + " proposed to accept them."}
	case old.Approved:
		lapsed = reconcile.Event{Type: reconcile.EventWithdrawn, Detail: "The amounts changed after the fix was approved."}
	}
	return Decided{State: reconcile.CaseOpen, Revision: old.Revision + 1}, lapsed
}
