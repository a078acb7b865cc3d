package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/words"
)

// Merge is the result of two checks as one. The first has the orders' part, if either does.
func Merge(a, b Result) Result {
	a.Assessments = append(a.Assessments, b.Assessments...)
	a.Reads = slices.Concat(a.Reads, b.Reads)
	a.Halt = cmp.Or(a.Halt, b.Halt)
	a.Notes = slices.Concat(a.Notes, b.Notes)
	a.UsualNotes = slices.Concat(a.UsualNotes, b.UsualNotes)
	a.Counts.Matched += b.Counts.Matched
	a.Counts.Subscriptions += b.Counts.Subscriptions
	a.Counts.Payouts += b.Counts.Payouts
	a.Payouts = slices.Concat(a.Payouts, b.Payouts)
	a.Movements = append(a.Movements, b.Movements...)
	a.Month.Arrivals = slices.Concat(a.Month.Arrivals, b.Month.Arrivals)
	a.Covered = slices.Concat(a.Covered, b.Covered)
	if a.States == nil {
		a.States = b.States
	} else {
		a.States = maps.Clone(a.States)
		maps.Copy(a.States, b.States)
	}
	return a
}

// Halted is the result with nothing judged, nothing to store, and no source counted as read.
func (r Result) Halted(halt *Halt, redact func(string) string) Result {
	r.Halt = halt
	r.States = nil
	r.Orders = reconcile.OrderLists{}
	r.Samples = nil
	r.Renamed = nil
	r.Reads = slices.Clone(r.Reads)
	for i := range r.Reads {
		r.Reads[i].Void = true
	}
	doubts := []Doubt{{halt.Source, Unreadable, redact(halt.Err.Error())}}
	assessments := make([]Assessment, 0, len(r.Assessments))
	for _, a := range r.Assessments {
		if a.Kind == reconcile.NotChecked {
			continue
		}
		halted := Assessment{Verdict: a.Verdict, Topic: a.Topic, ID: a.ID, Differences: a.Differences, Unread: a.Unread, Blind: true, Dossier: a.Dossier}
		if a.Standing != reconcile.Excluded {
			halted.Verdict = Verdict{reconcile.Unchecked, a.Kind, doubts}
		}
		assessments = append(assessments, halted)
	}
	r.Assessments = assessments
	return r
}

// Problems name each source that was not read completely.
func (r *Result) Problems(redact func(string) string) (problems []reconcile.Problem) {
	if r.Halt != nil {
		problems = append(problems, reconcile.Problem{Source: r.Halt.Source, Error: redact(r.Halt.Err.Error())})
	}
	for _, read := range r.Reads {
		if read.Err != nil {
			problems = append(problems, reconcile.Problem{Source: read.Source.String(), Error: redact(read.Err.Error())})
		}
		for _, lack := range read.Lacking {
			problems = append(problems, reconcile.Problem{Source: read.Source.String(), Error: redact(lack)})
		}
	}
	return problems
}

// Errors are why sources failed.
func (r *Result) Errors() (errs []error) {
	if r.Halt != nil {
		errs = append(errs, r.Halt.Err)
	}
	for _, read := range r.Reads {
		if read.Err != nil {
			errs = append(errs, read.Err)
		}
	}
	return errs
}

// Summarize counts the groups and accounts for the difference between the nets. The assessments' cases must be up to date.
// It starts from the sums made while reading and subtracts what the comparison found, so a slip in either leaves something unexplained.
func (r *Result) Summarize() (reconcile.Counts, []reconcile.Total) {
	counts := r.Counts
	explained := map[reconcile.Currency]map[reconcile.Cause]reconcile.Amount{}
	explain := func(cause reconcile.Cause, differences reconcile.Sums) {
		for _, m := range differences {
			if explained[m.Currency] == nil {
				explained[m.Currency] = map[reconcile.Cause]reconcile.Amount{}
			}
			explained[m.Currency][cause] = explained[m.Currency][cause].Add(m.Amount)
		}
	}
	for i := range r.Assessments {
		a := &r.Assessments[i]
		if cause := a.count(&counts); cause != "" {
			explain(cause, a.Differences)
			explain(reconcile.CauseUnchecked, a.Unread)
		}
	}
	currencies := slices.Clone(r.ProviderNet)
	currencies.AddAll(r.OrdersNet)
	for c := range explained {
		currencies.Add(c, reconcile.Amount{})
	}
	var totals []reconcile.Total
	for _, m := range currencies {
		c := m.Currency
		t := reconcile.Total{Currency: c, ProviderNet: r.ProviderNet.Of(c), OrdersNet: r.OrdersNet.Of(c), Explained: explained[c]}
		t.Unexplained = t.ProviderNet.Sub(t.OrdersNet)
		for _, amount := range t.Explained {
			t.Unexplained = t.Unexplained.Sub(amount)
		}
		totals = append(totals, t)
	}
	slices.SortFunc(totals, func(a, b reconcile.Total) int { return cmp.Compare(a.Currency, b.Currency) })
	return counts, totals
}

// count adds the assessment to the counts, and returns the line of the bridge that its differences belong to, if any.
func (a *Assessment) count(counts *reconcile.Counts) reconcile.Cause {
	switch {
	case a.Kind == reconcile.NotChecked || a.Standing == reconcile.Excluded:
		// The records of a not_checked case are counted one by one.
		return ""
	case a.Standing == reconcile.Matched:
		counts.Matched++
		return ""
	case a.Standing == reconcile.InFlight:
		counts.InFlight++
		return reconcile.CauseInFlight
	case a.Standing == reconcile.Unchecked && !a.GivenUp:
		counts.Unchecked++
		return reconcile.CauseUnchecked
	}
	counts.Mismatched++
	if !a.GivenUp && a.Found.Action == reconcile.Ignore {
		counts.Ignored++
		return reconcile.CauseIgnored
	}
	if c := CaseOfKind(a.Cases, a.Kind); a.GivenUp || c != nil && c.State == reconcile.CaseAccepted {
		counts.Accepted++
		return reconcile.CauseAccepted
	}
	return reconcile.Cause(a.Kind)
}

const mostUncheckedNotes = 5

// UncheckedNotes say what was left unchecked, one line for each of the commonest reasons.
func (r *Result) UncheckedNotes() (notes []string) {
	ids := map[string][]string{}
	for i := range r.Assessments {
		if a := &r.Assessments[i]; a.Standing == reconcile.Unchecked && !a.Blind && !a.GivenUp {
			reason := a.Doubts[0].String()
			ids[reason] = append(ids[reason], a.ID)
		}
	}
	reasons := slices.SortedFunc(maps.Keys(ids), func(a, b string) int { return cmp.Or(len(ids[b])-len(ids[a]), cmp.Compare(a, b)) })
	for _, reason := range reasons[:min(len(reasons), mostUncheckedNotes)] {
		notes = append(notes, fmt.Sprintf("%d unchecked (%s): %s", len(ids[reason]), words.Few(ids[reason]), reason))
	}
	return notes
}
