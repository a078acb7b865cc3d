package bank

import (
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/times"
)

func wholeDay(start time.Time) reconcile.Window {
	return reconcile.Window{From: start, To: start.Add(times.Day)}
}

func widened(w reconcile.Window, before, after time.Duration) reconcile.Window {
	return reconcile.Window{From: w.From.Add(-before), To: w.To.Add(after)}
}

func contain(spans []reconcile.Window, at time.Time) bool {
	return slices.ContainsFunc(spans, func(span reconcile.Window) bool { return span.Contains(at) })
}

func overlap(spans []reconcile.Window, w reconcile.Window) bool {
	return slices.ContainsFunc(spans, func(span reconcile.Window) bool { return span.From.Before(w.To) && w.From.Before(span.To) })
}

// subtract returns what the spans have and the holes have not.
func subtract(spans, holes []reconcile.Window) []reconcile.Window {
	for _, hole := range holes {
		spans = reconcile.Without(spans, hole)
	}
	return spans
}

// hull reaches from the start of the first span to the end of the last.
func hull(spans []reconcile.Window) (all reconcile.Window) {
	for _, span := range spans {
		if !span.Empty() {
			all = reconcile.Window{From: times.Earlier(all.From, span.From), To: times.Later(all.To, span.To)}
		}
	}
	return all
}
