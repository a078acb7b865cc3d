package engine

import (
	"slices"
	"testing"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
)

func TestWhichNotesAreUsual(t *testing.T) {
	t.Parallel()
	result := check.Result{
		UsualNotes:  []string{"blind spot"},
		Assessments: []check.Assessment{{ID: "7", Verdict: check.Unchecked("", "stripe", check.Unreadable, "did not answer")}},
	}
	r := &reconcile.Report{Unread: []string{"unread time"}}
	r.Notes = slices.Concat([]string{"blind spot", "no payouts", "unread time", "of a listing"}, result.UncheckedNotes())
	for name, c := range map[string]struct{ posted, want []string }{
		"the first time": {nil, []string{"blind spot", "no payouts"}},
		"again":          {r.Notes, []string{"blind spot", "no payouts", "of a listing"}},
	} {
		if got := usualNotes(r, result, []string{"no payouts"}, noteDigests(c.posted)); !slices.Equal(got, c.want) {
			t.Errorf("%s: %q are usual, want %q", name, got, c.want)
		}
	}
}
