package report

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"payrecon/reconcile"
)

// Trial is what another rule table would have decided of past cases.
type Trial struct {
	Runs    int    `json:"runs"`
	LastRun string `json:"last_run"`
	Cases   int    `json:"cases"`
	// Ignored counts the last run's differences that a rule ignored. They are no cases, so they cannot be tried.
	Ignored int              `json:"ignored_not_tried"`
	Changes []RuleDifference `json:"changes"`
}

// RuleDifference sets a table's decision beside the one that was made, both before the guards on fixes.
type RuleDifference struct {
	Case     string             `json:"case"`
	Kind     reconcile.Kind     `json:"kind"`
	OrderID  string             `json:"order_id"`
	Currency reconcile.Currency `json:"currency"`
	AtRisk   string             `json:"at_risk"`
	Was      reconcile.Decision `json:"was"`
	WouldBe  reconcile.Decision `json:"would_be"`

	atRisk reconcile.Amount
}

// Add counts a case, and keeps it if it would be treated differently. A different rule with the same decision does not count as a
// difference.
func (t *Trial) Add(f *reconcile.Finding, would reconcile.Decision) {
	was := f.Decision
	was.Action, t.Cases = f.Asked.Answer, t.Cases+1
	sameTeams := slices.Equal(slices.Sorted(slices.Values(was.Teams)), slices.Sorted(slices.Values(would.Teams)))
	if was.Action != would.Action || was.Severity != would.Severity || !sameTeams {
		was.Teams, would.Teams = orEmpty(was.Teams), orEmpty(would.Teams)
		t.Changes = append(t.Changes, RuleDifference{f.Case, f.Kind, f.OrderID(), f.Currency, f.Currency.Format(f.AtRisk), was, would, f.AtRisk})
	}
}

func (t Trial) JSON(w io.Writer) error {
	t.Changes = orEmpty(t.Changes)
	return writeIndented(w, t)
}

// Text groups the cases that would change alike, the largest group first.
func (t Trial) Text(w io.Writer) error {
	var p textPage
	p.line(english.Sprintf("%d of %s would be classified differently (%s, the last %s).", len(t.Changes), Count(t.Cases, "case"), Count(t.Runs, "run"), t.LastRun))
	decision := func(d reconcile.Decision) string {
		return Join(", ", string(d.Action), string(d.Severity), strings.Join(d.Teams, " and ")) + " (rule " + d.Rule + ")"
	}
	groups := map[[2]string][]RuleDifference{}
	var keys [][2]string
	for _, c := range t.Changes {
		key := [2]string{decision(c.Was), decision(c.WouldBe)}
		groups[key] = append(groups[key], c)
		if len(groups[key]) == 1 {
			keys = append(keys, key)
		}
	}
	slices.SortStableFunc(keys, func(a, b [2]string) int { return cmp.Compare(len(groups[b]), len(groups[a])) })
	for _, key := range keys {
		var atRisk reconcile.Sums
		for _, c := range groups[key] {
			atRisk.Add(c.Currency, c.atRisk)
		}
		p.heading(Join(", ", Count(len(groups[key]), "case"), sumsText(atRisk)))
		p.line("  was       " + key[0])
		p.line("  would be  " + key[1])
		for _, line := range Cut(groups[key], maxListed, func(c RuleDifference) string {
			return Join(" · ", c.Case, Label(c.Kind), Join(" ", string(c.Currency), c.AtRisk), clipID(c.OrderID))
		}) {
			p.line("    " + line)
		}
	}
	if t.Ignored > 0 {
		p.heading("Not tried: the last run's " + Count(t.Ignored, "ignored difference") + ", of which no case is kept. A dry run judges those too.")
	}
	_, err := p.WriteTo(w)
	return err
}
