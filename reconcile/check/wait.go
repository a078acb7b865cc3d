package check

import (
	"slices"
	"strings"

	"payrecon/reconcile"
)

// Wait is what a case says while its records have moved on and cannot be judged. People may have followed its advice already.
type Wait struct {
	Case   *reconcile.Case
	Advice string
	// Latest, if set, has the explanation, payments and evidence of the same mismatch with the money that is now on its way.
	Latest *reconcile.Case
}

// MustWait reports whether a case's advice is taken back once its records have moved on.
// A dispute has a deadline, and neither correcting a value nor following up a fix moves money.
func MustWait(c *reconcile.Case) bool {
	return c.Kind != reconcile.DisputeKind && c.Kind != reconcile.InvalidRecord && !c.AwaitsFollowUp
}

// AdviceToWait is for a case whose records have changed, and gives the verdict's doubts.
func (v *Verdict) AdviceToWait() string {
	var reasons []string
	for _, doubt := range v.Doubts {
		if !slices.Contains(reasons, doubt.String()) {
			reasons = append(reasons, doubt.String())
		}
	}
	if len(reasons) == 0 {
		reasons = []string{"a source could not be read"}
	}
	return "Move no money yet. This has changed since it was found, and cannot be judged now (" + strings.Join(reasons, "; ") + "). " +
		"Wait for a later run."
}
