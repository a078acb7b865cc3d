package reconcile

import (
	"cmp"
	"context"
	"slices"
)

// docket brings the cases up to date with a survey.
type docket struct {
	*survey
	run   int64
	cases []*Case
	// readOnly keeps every change in memory.
	readOnly bool
	// approved is set when a person asks for the fix.
	approved bool

	assessments    []assessment
	fixable        []*assessment
	repairProblems []Problem
}

// update opens, changes and closes cases, and stores them.
func (d *docket) update(ctx context.Context) error {
	d.assessments = append(d.assessAll(), d.topics.assessments...)
	d.sayWhy(ctx)
	var unknown []*assessment
	for i := range d.assessments {
		a := &d.assessments[i]
		for _, c := range a.overtaken {
			c.distrust()
		}
		switch {
		case a.standing == Matched || a.standing == Excluded:
			for _, c := range a.cases {
				d.agree(c, a)
			}
		case a.standing != Mismatched:
		case a.found.Action == Ignore:
			d.closeOthers(a, nil, "Rule "+a.found.Rule+" ignores the difference.")
		default:
			if at := slices.IndexFunc(a.cases, func(c *Case) bool { return c.Kind == a.kind }); at >= 0 {
				d.revise(a.cases[at], a)
			} else {
				unknown = append(unknown, a)
			}
			d.closeOthers(a, a.found, "It continues as "+string(a.kind)+".")
		}
	}
	if err := d.open(ctx, unknown); err != nil {
		return err
	}
	return d.save(ctx)
}

// open gives each mismatch a new case, or its old one if it was seen before.
func (d *docket) open(ctx context.Context, unknown []*assessment) error {
	// Numbered in the queue's order, new cases go to the end of every index of the store.
	sortWorstFirst(unknown, func(a *assessment) *Finding { return &a.found.Finding })
	anchors := make([]int64, len(unknown))
	for i, a := range unknown {
		anchors[i] = a.found.Anchor()
	}
	closed, err := d.Store.CasesAt(ctx, anchors, true)
	if err != nil {
		return err
	}
	type identity struct {
		kind                     Kind
		topic                    Topic
		order, provider, payment string
	}
	identify := func(c *Case) identity {
		if len(c.OrderIDs) > 0 {
			return identity{kind: c.Kind, topic: c.Topic(), order: c.OrderID()}
		}
		return identity{kind: c.Kind, provider: c.Provider, payment: first(c.PaymentIDs)}
	}
	earlier := map[identity]*Case{}
	for _, c := range closed {
		earlier[identify(c)] = c
	}
	reopened := map[int64]*Case{}
	for _, a := range unknown {
		c := a.found
		if old := earlier[identify(c)]; old != nil && reopened[old.Number] == nil {
			c.Number = old.Number
			c.Case = old.Case
			c.Repair = old.Repair
			c.FollowUp = ""
			c.record(d.now, EventReopened, c.Explanation)
			reopened[c.Number] = c
		}
		c.OpenedRun, c.dirty = d.run, true
		d.decide(c, a, c.Decision)
		d.cases = append(d.cases, c)
	}
	d.cases = slices.DeleteFunc(d.cases, func(c *Case) bool { return c.State == CaseClosed && reopened[c.Number] != nil })
	return nil
}

// revise brings an existing case in line with what was found, and makes it the assessment's case.
func (d *docket) revise(c *Case, a *assessment) {
	found := a.found
	if c.Digest != found.Digest || c.Explanation != found.Explanation || c.Provider != found.Provider {
		switch {
		case c.State == CaseAccepted && c.Stake != found.Stake:
			c.State, c.OpenedRun = CaseOpen, d.run
			c.record(d.now, EventReopened, "The amounts changed after it was accepted. "+found.Explanation)
		case c.Explanation != found.Explanation:
			c.record(d.now, EventChanged, found.Explanation)
		}
		before := c.Finding
		c.Finding = found.Finding
		c.Stake = found.Stake
		c.Digest = found.Digest
		c.Evidence = found.Evidence
		c.dirty = true
		c.Case = before.Case
		c.OpenedAt = before.OpenedAt
		c.Decision = before.Decision
		c.Outcome = before.Outcome
		c.NextStep = before.NextStep
	}
	if c.Asked != found.Asked {
		c.Asked, c.dirty = found.Asked, true
	}
	a.found = c
	d.decide(c, a, found.Decision)
}

// decide applies the rule table's decision, as far as the guards allow it.
func (d *docket) decide(c *Case, a *assessment, decision Decision) {
	// Some handlers add a period each time they hear of a renewal, so only a rule turns that fix on.
	approved := (d.approved || c.Approved) && (c.Kind == MissedCompletion || decision.Action == AutoFix)
	if approved {
		decision.Action = AutoFix
	}
	outcome := cmp.Or(c.LastOutcome, Open)
	if decision.Action != AutoFix {
		c.advise(d.now, decision, outcome, c.byHand())
		return
	}
	if obstacle, outcome := d.obstacle(c, a, approved); obstacle != "" {
		decision.Action = Review
		c.advise(d.now, decision, outcome, obstacle)
		return
	}
	// The repair sets the outcome. Until then the last one stands, which spares a write on every run.
	c.advise(d.now, decision, c.Outcome, c.NextStep)
	d.fixable = append(d.fixable, a)
}

// agree ends a case whose group now agrees.
func (d *docket) agree(c *Case, a *assessment) {
	switch {
	case a.blind:
	case c.Attempts == 0 || !a.paid:
		d.close(c, "The data now agree.")
	case c.FollowUp != "" && c.State == CaseOpen:
		if c.Digest != 0 {
			c.Digest = 0
			c.Difference = Amount{}
			c.AtRisk = Amount{}
			c.Explanation = "The " + string(c.Topic()) + " was marked paid without the shop's own handler running."
			c.record(d.now, EventChanged, c.Explanation)
		}
		c.advise(d.now, Decision{c.Rule, Review, c.Severity, c.Teams}, Open, c.FollowUp)
	default:
		c.State, c.ClosedRun, c.ClosedAt, c.Outcome, c.NextStep = CaseClosed, d.run, d.now, Fixed, "Nothing: the "+string(c.Topic())+" now reads paid."
		c.record(d.now, EventFixed, "The "+string(c.Topic())+" was read again and now agrees.")
	}
}

func (d *docket) closeOthers(a *assessment, keep *Case, why string) {
	for _, c := range a.cases {
		if c != keep && !a.blind {
			d.close(c, why)
		}
	}
}

func (d *docket) close(c *Case, why string) {
	c.State = CaseClosed
	c.ClosedRun = d.run
	c.ClosedAt = d.now
	c.NextStep = "Nothing. " + why
	c.record(d.now, EventCleared, why)
}

func (d *docket) save(ctx context.Context) error {
	var changed []*Case
	for _, c := range d.cases {
		if c.dirty {
			changed = append(changed, c)
		}
	}
	if d.readOnly || len(changed) == 0 {
		return nil
	}
	if err := d.Store.SaveCases(ctx, changed); err != nil {
		return err
	}
	for _, c := range changed {
		c.Unsaved, c.dirty = nil, false
	}
	return nil
}

// report fills in all that the survey and the cases have to say.
func (d *docket) report(report *Report) {
	d.sumUp(d.assessments, report)
	report.Problems = append(report.Problems, d.repairProblems...)
	for _, c := range d.cases {
		c.New = c.OpenedRun == d.run
		switch {
		case c.State == CaseOpen || c.State == CaseClosed && c.Outcome == Fixed:
			report.Findings = append(report.Findings, &c.Finding)
		case c.State == CaseClosed:
			report.Cleared = append(report.Cleared, &c.Finding)
		}
	}
	sortWorstFirst(report.Findings, func(f *Finding) *Finding { return f })
	for _, v := range d.views {
		for _, spot := range v.BlindSpots {
			report.Notes = append(report.Notes, v.Name+": "+spot)
		}
	}
	report.Notes = slices.Concat(report.Notes, uncheckedNotes(d.assessments), d.topics.notes)
}

// sortWorstFirst sorts small keys instead of chasing pointers, which matters on a night of 200,000 findings.
func sortWorstFirst[T any](items []T, finding func(T) *Finding) {
	type key struct {
		rank, at int
		atRisk   Amount
	}
	keys := make([]key, len(items))
	for i, item := range items {
		f := finding(item)
		keys[i] = key{slices.Index(Severities, f.Severity), i, f.AtRisk}
		if f.Outcome == Fixed {
			keys[i].rank = len(Severities)
		}
	}
	slices.SortFunc(keys, func(a, b key) int { return cmp.Or(a.rank-b.rank, b.atRisk.Cmp(a.atRisk), a.at-b.at) })
	unsorted := slices.Clone(items)
	for i, k := range keys {
		items[i] = unsorted[k.at]
	}
}
