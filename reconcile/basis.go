package reconcile

import "time"

// Basis is the settings that a run worked by, as an auditor needs them. It holds no secret, and is stored as JSON.
type Basis struct {
	Shop     string      `json:"shop"`
	Zone     string      `json:"timezone"`
	Release  string      `json:"release"`
	Settings []Setting   `json:"settings"`
	Rules    []RuleBasis `json:"rules"`
}

// Setting belongs to a source, or to the whole job if that is blank.
type Setting struct {
	Source string `json:"source"`
	Name   string `json:"name"`
	Value  string `json:"value"`
}

// RuleBasis is a row of the rule table. A blank severity or no teams leave them to the kind.
type RuleBasis struct {
	Decision
	When   string `json:"when"`
	Origin string `json:"origin"`
}

// Masked is a copy in which users' texts have passed through hide.
func (b Basis) Masked(hide func(string) string) *Basis {
	settings, rules := make([]Setting, len(b.Settings)), make([]RuleBasis, len(b.Rules))
	for i, s := range b.Settings {
		settings[i] = Setting{s.Source, s.Name, hide(s.Value)}
	}
	for i, r := range b.Rules {
		r.Rule = hide(r.Rule)
		r.When = hide(r.When)
		rules[i] = r
	}
	b.Settings, b.Rules = settings, rules
	return &b
}

// CaseFlow rolls the open cases forward. Its three parts come from different records, so that it is a real check:
// Opening from the tallies of an earlier run, the changes from the cases' histories, and Closing from the cases.
type CaseFlow struct {
	FirstRun int64     `json:"-"`
	Since    time.Time `json:"since,omitzero"` // zero if it starts from an empty store
	Opening  int       `json:"opening"`
	New      int       `json:"new"`
	Reopened int       `json:"reopened"`
	Fixed    int       `json:"fixed"`
	Cleared  int       `json:"cleared"`
	Accepted int       `json:"accepted"`
	Closing  int       `json:"closing"`
}

// Unexplained is how many more cases are open than the opening and the changes lead to.
func (f *CaseFlow) Unexplained() int {
	return f.Closing - (f.Opening + f.New + f.Reopened - f.Fixed - f.Cleared - f.Accepted)
}
