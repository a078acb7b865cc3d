package paypal

import (
	"slices"
	"time"

	"payrecon/reconcile"
)

const day = 24 * time.Hour

func between(from, to time.Time) reconcile.Window { return reconcile.Window{From: from, To: to} }

// spans are windows in order, which do not touch.
type spans []reconcile.Window

func merged(windows ...reconcile.Window) (s spans) {
	windows = slices.DeleteFunc(slices.Clone(windows), reconcile.Window.Empty)
	slices.SortFunc(windows, func(a, b reconcile.Window) int { return a.From.Compare(b.From) })
	for _, w := range windows {
		if last := len(s) - 1; last >= 0 && !w.From.After(s[last].To) {
			s[last].To = latest(s[last].To, w.To)
		} else {
			s = append(s, w)
		}
	}
	return s
}

func (s spans) with(more ...reconcile.Window) spans { return merged(slices.Concat(s, more)...) }

// gaps returns the parts of the window that no span covers.
func (s spans) gaps(w reconcile.Window) spans {
	var gaps []reconcile.Window
	for _, covered := range s {
		gaps = append(gaps, between(w.From, earliest(covered.From, w.To)))
		w.From = latest(w.From, covered.To)
	}
	return merged(append(gaps, w)...)
}

// first returns the earliest parts, up to a total length.
func (s spans) first(length time.Duration) (kept spans) {
	for _, w := range s {
		w.To = earliest(w.To, w.From.Add(length))
		if !w.Empty() {
			kept = append(kept, w)
			length -= w.To.Sub(w.From)
		}
	}
	return kept
}
