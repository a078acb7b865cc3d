package cases

import (
	"cmp"
	"strings"
	"testing"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/internal/recordtest"
)

var run = Run{Number: 5, Now: recordtest.Now}

func aCase(kind reconcile.Kind, stake int64, edits ...func(*reconcile.Case)) *reconcile.Case {
	c := &reconcile.Case{State: reconcile.CaseOpen, Stake: stake, Digest: stake}
	c.Kind = kind
	c.OrderIDs = []string{"7"}
	c.Action = reconcile.Review
	c.Explanation = strings.Repeat("!", int(stake))
	for _, edit := range edits {
		edit(c)
	}
	return c
}

func accepted(c *reconcile.Case) { c.State = reconcile.CaseAccepted }
func tried(c *reconcile.Case)    { c.Attempts = 1 }

func story(c *reconcile.Case) string {
	text := string(c.State)
	for _, e := range c.Unsaved {
		text += " " + string(e.Type)
	}
	if c.Stale {
		text += ", stale"
	}
	return text
}

func TestWhatARunDoesToACase(t *testing.T) {
	const short = reconcile.AmountMismatch
	finds := func(found *reconcile.Case) check.Assessment {
		return check.Assessment{Verdict: check.Verdict{Standing: reconcile.Mismatched, Kind: found.Kind}, Found: found}
	}
	agrees := check.Assessment{Verdict: check.Verdict{Standing: reconcile.Matched}}
	applied := check.Assessment{Verdict: agrees.Verdict, Applied: true}
	blind := func(a check.Assessment) check.Assessment {
		a.Blind = true
		return a
	}
	for name, c := range map[string]struct {
		old        *reconcile.Case
		assessment check.Assessment
		overtaken  bool
		want       string
		opens      bool
	}{
		"found as it was":               {old: aCase(short, 1), assessment: finds(aCase(short, 1)), want: "open"},
		"found with other amounts":      {old: aCase(short, 1), assessment: finds(aCase(short, 2)), want: "open changed"},
		"accepted, and the same":        {old: aCase(short, 1, accepted), assessment: finds(aCase(short, 1)), want: "accepted"},
		"accepted, and other amounts":   {old: aCase(short, 1, accepted), assessment: finds(aCase(short, 2)), want: "open reopened"},
		"now of another kind":           {old: aCase(short, 1), assessment: finds(aCase(reconcile.DisputeKind, 1)), want: "closed cleared", opens: true},
		"the same, with a source down":  {old: aCase(short, 1), assessment: blind(finds(aCase(reconcile.DisputeKind, 1))), want: "open", opens: true},
		"now ignored":                   {old: aCase(short, 1), assessment: finds(aCase(short, 1, func(c *reconcile.Case) { c.Action = reconcile.Ignore })), want: "closed cleared"},
		"agrees":                        {old: aCase(short, 1), assessment: applied, want: "closed cleared"},
		"agrees, with a source down":    {old: aCase(short, 1), assessment: blind(agrees), want: "open"},
		"agrees after a fix":            {old: aCase(reconcile.MissedCompletion, 1, tried), assessment: applied, want: "closed fixed"},
		"agrees by a refund, not a fix": {old: aCase(reconcile.MissedCompletion, 1, tried), assessment: agrees, want: "closed cleared"},
		"fixed, with more to do":        {old: aCase(reconcile.MissedCompletion, 1, tried, func(c *reconcile.Case) { c.FollowUp = "ship" }), assessment: applied, want: "open changed"},
		"changed, too recent to judge":  {old: aCase(short, 1), assessment: check.Assessment{Verdict: check.InFlight(short, "")}, overtaken: true, want: "open, stale"},
	} {
		c.assessment.Cases = []*reconcile.Case{c.old}
		if c.overtaken {
			c.assessment.Overtaken = c.assessment.Cases
		}
		_, unknown := run.Update([]check.Assessment{c.assessment})
		if got := story(c.old); got != c.want || (len(unknown) > 0) != c.opens || c.old.Dirty != (c.want != "open" && c.want != "accepted") {
			t.Errorf("%s: %s, dirty %v, and %d to open; want %s", name, got, c.old.Dirty, len(unknown), c.want)
		}
	}
}

func TestAMismatchThatReturnsGetsItsOldCase(t *testing.T) {
	closed := func(number int64, kind reconcile.Kind, provider string) *reconcile.Case {
		return aCase(kind, 1, tried, func(c *reconcile.Case) { c.Number, c.State, c.Provider = number, reconcile.CaseClosed, provider })
	}
	earlier := []*reconcile.Case{closed(1, reconcile.MissedCompletion, "eu"), closed(2, reconcile.PayoutMismatch, "eu")}
	for want, found := range map[int64]*reconcile.Case{
		1: aCase(reconcile.MissedCompletion, 1, func(c *reconcile.Case) { c.Provider = "us" }),
		2: aCase(reconcile.PayoutMismatch, 1, func(c *reconcile.Case) { c.Provider = "eu" }),
		0: aCase(reconcile.PayoutMismatch, 1, func(c *reconcile.Case) { c.Provider = "us" }),
	} {
		got := run.Open([]*check.Assessment{{Found: found}}, earlier)[0].Case
		if got.Number != want || got.Attempts != int(min(want, 1)) || got.OpenedRun != run.Number {
			t.Errorf("%s at %s is case %d with %d attempts, want %d", got.Kind, got.Provider, got.Number, got.Attempts, want)
		}
	}
}

func TestDecisionsHoldWhileTheAmountsDo(t *testing.T) {
	open := reconcile.CaseOpen
	for name, c := range map[string]struct {
		before Decided
		stake  int64
		want   Decided
		lapsed reconcile.EventType
	}{
		"accepted meanwhile":         {Decided{State: reconcile.CaseAccepted, Revision: 1}, 1, Decided{State: reconcile.CaseAccepted, Revision: 1}, ""},
		"accepted, at other amounts": {Decided{State: reconcile.CaseAccepted, Revision: 1}, 2, Decided{State: open, Revision: 2}, reconcile.EventReopened},
		"approved":                   {Decided{State: open, Revision: 1, Approved: true}, 1, Decided{State: open, Revision: 1, Approved: true}, ""},
		"approved, at other amounts": {Decided{State: open, Revision: 1, Approved: true}, 2, Decided{State: open, Revision: 2}, reconcile.EventWithdrawn},
		"proposed, at other amounts": {Decided{State: open, Revision: 1, ProposedBy: "a"}, 2, Decided{State: open, Revision: 2}, reconcile.EventWithdrawn},
		"closed, and found again":    {Decided{State: reconcile.CaseClosed, Revision: 3}, 1, Decided{State: open, Revision: 4}, ""},
	} {
		got, lapsed := Stored{Decided: c.before, Stake: 1}.After(aCase(reconcile.AmountMismatch, c.stake))
		if got != c.want || lapsed.Type != c.lapsed {
			t.Errorf("%s: %+v, and %s", name, got, cmp.Or(lapsed.Type, "no event"))
		}
	}
}

func TestAcceptingMayTakeTwo(t *testing.T) {
	c := aCase(reconcile.AmountMismatch, 1)
	Act{By: "first"}.Accept(c, true, "EUR 1.00 at stake")
	if story(c) != "open proposed" {
		t.Errorf("after one person it is %s", story(c))
	}
	Act{By: "second", Reason: "A discount."}.Accept(c, true, "EUR 1.00 at stake")
	if story(c) != "accepted proposed accepted" || c.Unsaved[1].Detail != "EUR 1.00 at stake, as first proposed. A discount." {
		t.Errorf("after two it is %s: %s", story(c), c.Unsaved[1].Detail)
	}
}
