package report

import (
	"cmp"
	"slices"
	"strings"

	"payrecon/reconcile"
)

const (
	// Invalid records with the same fault are folded into one line only if there are at least this many.
	minFoldSize = 3
	maxFolds    = 3
)

// Shortlist is the part of the open findings that a person is shown.
type Shortlist struct {
	Worst []*reconcile.Finding
	// Folds are the largest sets of invalid records that have the same fault.
	Folds [][]*reconcile.Finding
	// Left counts the open findings that are in neither list.
	Left int
}

// Shorten picks at most limit open findings. New ones lead within a severity, so that old cases cannot hide them.
func Shorten(findings []*reconcile.Finding, limit int) Shortlist {
	_, open := Split(findings)
	alike := map[string][]*reconcile.Finding{}
	for _, f := range open {
		if f.Kind == reconcile.InvalidRecord && f.Invalid != "" {
			alike[f.Invalid] = append(alike[f.Invalid], f)
		}
	}
	list := Shortlist{Left: len(open)}
	for _, fold := range alike {
		if len(fold) >= minFoldSize {
			list.Folds = append(list.Folds, fold)
		}
	}
	slices.SortFunc(list.Folds, func(a, b []*reconcile.Finding) int {
		return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a[0].Invalid, b[0].Invalid))
	})
	list.Folds = list.Folds[:min(maxFolds, len(list.Folds))]
	for _, fold := range list.Folds {
		list.Left -= len(fold)
	}

	for _, severity := range reconcile.Severities {
		for _, isNew := range []bool{true, false} {
			for _, f := range open {
				if len(list.Worst) < limit && f.Severity == severity && f.New == isNew && len(alike[f.Invalid]) < minFoldSize {
					list.Worst = append(list.Worst, f)
				}
			}
		}
	}
	list.Left -= len(list.Worst)
	return list
}

// Split parts the findings that were fixed in this run from those that are open.
func Split(findings []*reconcile.Finding) (fixed, open []*reconcile.Finding) {
	for _, f := range findings {
		if f.Outcome == reconcile.Fixed {
			fixed = append(fixed, f)
		} else {
			open = append(open, f)
		}
	}
	return fixed, open
}

// Fold is the one line for many alike invalid records.
func Fold(fold []*reconcile.Finding) string {
	example := Subject(fold[0], clipID)
	if example != "" {
		example = "(such as " + example + ")"
	}
	return Join(" ", Count(len(fold), "invalid record")+":", Clip(fold[0].Invalid, 200), example)
}

// Tally counts the open findings of each kind.
func Tally(findings []*reconcile.Finding) string {
	_, open := Split(findings)
	counts := map[reconcile.Kind]int{}
	for _, f := range open {
		counts[f.Kind]++
	}
	var parts []string
	for _, kind := range reconcile.Kinds {
		if counts[kind] > 0 {
			parts = append(parts, Label(kind)+" "+Number(counts[kind]))
		}
	}
	return strings.Join(parts, ", ")
}

// Brief names a finding in one line of plain text.
func Brief(f *reconcile.Finding) string {
	return Join(" · ", Plain(f.Case), Label(f.Kind), Stake(f), Subject(f, clipID))
}

func clipID(id string) string { return Clip(id, 80) }
