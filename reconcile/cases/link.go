package cases

import (
	"slices"

	"payrecon/reconcile"
)

// Link notes the links in the case's history, and returns them as they are to be stored. what says it in words.
// The case itself stays as it is until a run has judged its records with the links.
func (a Act) Link(c *reconcile.Case, what string, links, stored []reconcile.Link) []reconcile.Link {
	a.record(c, reconcile.EventLinked, what)
	signed := make([]reconcile.Link, len(links))
	for i, l := range links {
		var replaced reconcile.Link
		if at := slices.IndexFunc(stored, func(old reconcile.Link) bool { return old.Payment == l.Payment }); at >= 0 {
			replaced = stored[at]
		}
		signed[i] = a.sign(l, replaced, c)
		if l.Payout.ID != "" && replaced.Payout.ID != "" {
			// One line may pay several payouts.
			signed[i].Earlier = slices.DeleteFunc(replaced.Parts(), func(part reconcile.Link) bool { return part.Payout == l.Payout })
		}
	}
	return signed
}

// Unlink is Link for links that are taken back. A line keeps the payouts that were linked to it in other cases.
func (a Act) Unlink(c *reconcile.Case, what string, links []reconcile.Link) []reconcile.Link {
	a.record(c, reconcile.EventUnlinked, what)
	undone := make([]reconcile.Link, len(links))
	for i, l := range links {
		undone[i] = a.sign(reconcile.Link{Payment: l.Payment}, l, c)
		if kept := slices.DeleteFunc(l.Parts(), func(part reconcile.Link) bool { return part.Case == c.Number }); len(kept) > 0 {
			undone[i] = reconcile.JoinLinks(kept)
		}
	}
	return undone
}

func (a Act) sign(l, replaced reconcile.Link, c *reconcile.Case) reconcile.Link {
	l.By = a.By
	l.At = a.At
	l.Reason = a.Reason
	l.Case = c.Number
	l.Former = slices.Compact(slices.Sorted(slices.Values(slices.Concat(replaced.Former, replaced.Orders))))
	return l
}
