package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/compare"
	"payrecon/reconcile/internal/times"
	"payrecon/reconcile/internal/words"
)

// mostOverdueIDs bounds the records that a not_checked case lists.
const mostOverdueIDs = 100

// Overdue turns what has stayed unchecked for longer than the horizon into one case for each cause. It returns the
// assessments with one more for each such case, and with GivenUp set where a person has accepted it.
// Historic orders get their case at once, since waiting would show nothing more.
// Only a continuing run in which every source answered sees all of them.
func (s *Settings) Overdue(topic reconcile.Topic, assessments []Assessment, open []*reconcile.Case, now time.Time) []Assessment {
	cases := map[string]*reconcile.Case{}
	for _, c := range open {
		if c.Kind == reconcile.NotChecked && c.Topic() == topic && c.State != reconcile.CaseClosed {
			cases[c.Cause] = c
		}
	}
	overdue := map[string][]Assessment{}
	for i := range assessments {
		a := &assessments[i]
		if a.Standing != reconcile.Unchecked || a.Since.IsZero() || now.Sub(a.Since) <= s.Horizon && !a.HasCause(Historic) {
			continue
		}
		cause := fmt.Sprintf("%s/%s/%s", topic, a.Doubts[0].Provider, a.Doubts[0].Cause)
		// An acceptance is of the records that the case had. Those that are overdue only since then open it again.
		if c := cases[cause]; c != nil && c.State == reconcile.CaseAccepted && a.Since.Unix() <= c.Asked.Since {
			a.GivenUp = true
		} else {
			overdue[cause] = append(overdue[cause], *a)
		}
	}
	for _, cause := range slices.Sorted(maps.Keys(overdue)) {
		a := s.assessOverdue(topic, cause, overdue[cause], now)
		if c := cases[cause]; c != nil {
			a.Cases = []*reconcile.Case{c}
		}
		assessments = append(assessments, a)
	}
	for _, cause := range slices.Sorted(maps.Keys(cases)) {
		if c := cases[cause]; overdue[cause] == nil && c.State == reconcile.CaseOpen {
			settled := Verdict{Standing: reconcile.Matched, Kind: reconcile.NotChecked}
			assessments = append(assessments, Assessment{Verdict: settled, Topic: topic, Cases: []*reconcile.Case{c}})
		}
	}
	return assessments
}

func (s *Settings) assessOverdue(topic reconcile.Topic, cause string, members []Assessment, now time.Time) Assessment {
	slices.SortFunc(members, func(a, b Assessment) int { return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.ID, b.ID)) })
	var (
		ids    []string
		stake  reconcile.Digest
		atRisk reconcile.Sums
	)
	for _, m := range members {
		ids = append(ids, m.ID)
		stake = stake.Text(m.ID)
		for _, difference := range m.Differences {
			if !difference.Amount.IsZero() {
				atRisk.Add(difference.Currency, difference.Amount.Abs())
				stake = stake.Text(difference.String())
			}
		}
	}
	doubt := members[0].Doubts[0]
	f := reconcile.Finding{
		Kind: reconcile.NotChecked, About: topic, Outcome: reconcile.Open, OpenedAt: now, Unmeasured: true,
		Provider: doubt.Provider, OrderIDs: ids[:min(len(ids), mostOverdueIDs)], NextStep: compare.UsualAdvice(reconcile.NotChecked),
		Explanation: fmt.Sprintf("%d could not be checked for more than %d days (%s): %s.", len(ids), s.Horizon/times.Day, words.Few(ids), doubt),
	}
	if doubt.Cause == Historic {
		f.Explanation = fmt.Sprintf("%d orders from before the first run have changed, as in a migration, and read as paid although no payment can be found (%s).",
			len(ids), words.Few(ids))
		f.NextStep = "If they were paid in a way that payrecon does not check, accept the case. Otherwise add the provider that has their payments, " +
			"or find out what marked them paid."
	}
	if len(atRisk) > 0 {
		f.Currency, f.AtRisk = atRisk[0].Currency, atRisk[0].Amount
		var sums []string
		for _, m := range atRisk {
			sums = append(sums, m.String())
		}
		f.Explanation += " The two sides differ by " + words.Few(sums) + "."
	}
	f.Classify(s.Rules, reconcile.Asked{Amount: f.AtRisk}, members[len(members)-1].Since, now)
	found := &reconcile.Case{
		Finding: f, State: reconcile.CaseOpen, Cause: cause, Evidence: reconcile.Sides{}.Evidence(),
		Stake: int64(stake.Sum()), Digest: int64(stake.Sum()),
	}
	return Assessment{
		Verdict: Verdict{Standing: reconcile.Mismatched, Kind: reconcile.NotChecked}, Topic: topic, ID: ids[0], Found: found, Advice: f.NextStep,
	}
}
