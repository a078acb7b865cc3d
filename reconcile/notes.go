package reconcile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

const maxUncheckedNotes = 5

// uncheckedNotes says which groups were left unchecked, one line for each of the commonest reasons.
func uncheckedNotes(assessments []assessment) (notes []string) {
	keys := map[string][]string{}
	for i := range assessments {
		a := &assessments[i]
		var key string
		switch {
		case a.standing != Unchecked || a.blind || a.watch == nil && a.subject == nil:
			continue
		case a.subject != nil:
			key = a.subject.id()
		case len(a.watch.Orders) > 0:
			key = a.watch.Orders[0]
		case len(a.watch.Payments) > 0:
			key = a.watch.Payments[0].ID
		}
		keys[a.reasons[0]] = append(keys[a.reasons[0]], key)
	}
	reasons := slices.SortedFunc(maps.Keys(keys), func(a, b string) int { return cmp.Or(len(keys[b])-len(keys[a]), cmp.Compare(a, b)) })
	for _, reason := range reasons[:min(len(reasons), maxUncheckedNotes)] {
		notes = append(notes, fmt.Sprintf("%d unchecked (%s): %s", len(keys[reason]), few(keys[reason]), reason))
	}
	return notes
}
