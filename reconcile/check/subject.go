package check

import (
	"cmp"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/compare"
)

// Subject is a subscription or a payout: one record on each side, of which either may be missing.
type Subject struct {
	Topic reconcile.Topic
	ID    string
	Sides reconcile.Sides
	Cases []*reconcile.Case
}

// Disagreement is how a subject's two sides disagree.
type Disagreement struct {
	Finding reconcile.Finding
	// Stake has the values that an acceptance rests on.
	Stake reconcile.Digest
	// Amount and Since are what the rule table is told of its size and age.
	Amount reconcile.Amount
	Since  time.Time
	// Advice is blank for the kind's usual.
	Advice string
}

// InvalidRow is the disagreement of a subject whose row in the shop cannot be read.
func InvalidRow(topic reconcile.Topic, id, fault string) *Disagreement {
	return &Disagreement{
		Finding: reconcile.Finding{
			About: topic, Unmeasured: true, Invalid: fault, Explanation: "The shop's row of " + string(topic) + " " + id + ": " + fault + ".",
		},
		Stake: reconcile.Digest(fault),
	}
}

// Assess needs the disagreement only if the verdict is a mismatch.
func (s Subject) Assess(v Verdict, d *Disagreement, rules reconcile.Classifier, now time.Time) Assessment {
	a := Assessment{Verdict: v, Topic: s.Topic, ID: s.ID, Cases: s.Cases}
	for _, c := range s.Cases {
		if v.Standing == reconcile.InFlight && MustWait(c) {
			a.Waits = append(a.Waits, Wait{Case: c, Advice: v.AdviceToWait()})
		}
	}
	if v.Standing != reconcile.Mismatched {
		return a
	}
	a.Advice = cmp.Or(d.Advice, compare.UsualAdvice(v.Kind))
	f := d.Finding
	f.Kind = v.Kind
	f.Outcome = reconcile.Open
	f.OrderIDs = []string{s.ID}
	f.NextStep = a.Advice
	f.OpenedAt = now
	f.Classify(rules, reconcile.Asked{Amount: d.Amount}, d.Since, now)
	evidence := s.Sides.Evidence()
	a.Found = &reconcile.Case{
		Finding: f, State: reconcile.CaseOpen, Evidence: evidence,
		Stake: int64(d.Stake.Amount(f.AtRisk).Sum()), Digest: int64(reconcile.Digest(evidence.Stored).Sum()),
	}
	return a
}

// Unreadable is the assessment of a subject whose provider failed.
func (s Subject) Unreadable(provider string) Assessment {
	return Assessment{Verdict: Unchecked("", provider, Unreadable, "could not be read"), Topic: s.Topic, ID: s.ID, Cases: s.Cases, Blind: true}
}

// NoLongerShown is the verdict on a subject that has gone. Providers delete neither subscriptions nor payouts, so that proves nothing.
func NoLongerShown() Verdict {
	return Unchecked("", "", Vanished, "the provider that showed it is no longer configured, or its key is another account's")
}

// Dossier starts the answer about a subject. It is nil if neither side has it.
func (s Subject) Dossier(a *Assessment) *reconcile.Dossier {
	if s.Sides.Empty() {
		return nil
	}
	return &reconcile.Dossier{Topic: s.Topic, ID: s.ID, Standing: a.Standing, Sides: s.Sides, Timeline: s.Sides.Moments()}
}

// ShareCases gives each of the subjects of one id its cases. Several providers may each have a subject of that id.
// A case that names none of their providers goes to the first.
func ShareCases(cases []*reconcile.Case, providers []string) [][]*reconcile.Case {
	shares := make([][]*reconcile.Case, len(providers))
	for _, c := range cases {
		owner := 0
		for i, provider := range providers {
			if provider == c.Provider {
				owner = i
			}
		}
		shares[owner] = append(shares[owner], c)
	}
	return shares
}

// CasesByID are CasesOf by the id of their subject.
func CasesByID(cases []*reconcile.Case, topic reconcile.Topic) map[string][]*reconcile.Case {
	byID := map[string][]*reconcile.Case{}
	for _, c := range CasesOf(cases, topic) {
		byID[c.OrderID()] = append(byID[c.OrderID()], c)
	}
	return byID
}
