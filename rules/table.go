// Package rules is the table that decides what happens to each finding: fix it, review it or ignore it.
package rules

import (
	"cmp"
	"slices"

	"payrecon/reconcile"
)

// DefaultOrigin is the Origin of the built-in rows.
const DefaultOrigin = "default"

// Row is a rule as it is listed.
type Row struct {
	Name       string           `json:"name"`
	Origin     string           `json:"origin"`     // such as rules.yaml:12, or DefaultOrigin
	Conditions []string         `json:"conditions"` // in plain words; all must hold
	Action     reconcile.Action `json:"action"`
	// Severity and Teams are blank where the row leaves them to the default for the finding's kind.
	Severity reconcile.Severity `json:"severity,omitempty"`
	Teams    []string           `json:"teams,omitempty"`
}

// Table is safe for concurrent use. The Teams of its decisions are shared, and must not be changed.
type Table struct {
	rules  []*rule
	byKind map[reconcile.Kind][]candidate
}

type candidate struct {
	rule     *rule
	decision reconcile.Decision
}

// A kind that the table does not know goes to a person rather than nowhere.
var unknownKind = reconcile.Decision{
	Rule: "unknown_kind", Action: reconcile.Review, Severity: reconcile.High, Teams: []string{"engineering"},
}

func newTable(own, defaults []*rule) *Table {
	usual := map[reconcile.Kind]*rule{}
	for _, r := range defaults {
		for _, kind := range r.kinds {
			usual[kind] = r
		}
	}
	t := &Table{rules: slices.Concat(own, defaults), byKind: map[reconcile.Kind][]candidate{}}
	for _, r := range t.rules {
		for _, kind := range r.kinds {
			teams := r.Teams
			if teams == nil {
				teams = usual[kind].Teams
			}
			t.byKind[kind] = append(t.byKind[kind], candidate{r, reconcile.Decision{
				Rule: r.Name, Action: r.Action, Severity: cmp.Or(r.Severity, usual[kind].Severity), Teams: teams,
			}})
		}
	}
	return t
}

// Classify returns the decision of the first row that matches.
func (t *Table) Classify(m reconcile.Mismatch) reconcile.Decision {
	for _, c := range t.byKind[m.Kind] {
		if c.rule.unmet(m) == nil {
			return c.decision
		}
	}
	return unknownKind
}

// Rows lists the table in the order in which it is tried.
func (t *Table) Rows() []Row {
	rows := make([]Row, len(t.rules))
	for i, r := range t.rules {
		rows[i] = r.row()
	}
	return rows
}

// Explanation says how the table came to a decision.
type Explanation struct {
	Decision reconcile.Decision `json:"decision"`
	Fired    Row                `json:"fired"`
	Skipped  []Skipped          `json:"skipped"` // every row before the one that fired
}

// Skipped is a row that did not match, with the first of its conditions that failed.
type Skipped struct {
	Row
	Reason string `json:"reason"`
}

// Explain is Classify with its reasons.
func (t *Table) Explain(m reconcile.Mismatch) Explanation {
	e := Explanation{Decision: t.Classify(m), Skipped: []Skipped{}}
	for _, r := range t.rules {
		failed := r.unmet(m)
		if failed == nil {
			e.Fired = r.row()
			break
		}
		e.Skipped = append(e.Skipped, Skipped{r.row(), failed.reason(m)})
	}
	return e
}
