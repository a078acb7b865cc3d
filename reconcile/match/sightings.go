package match

import (
	"slices"
	"time"

	"payrecon/reconcile"
)

// A sighting is a stored list of paid and canceled rows that were seen outside a plain run's listing. It has no fingerprints,
// since those would tell the next plain run that it need not judge the rows.

func isSighting(list reconcile.OrderList) bool {
	return len(list.Fingerprints) == 0 && len(list.Known) > 0
}

// HasFingerprints reports whether a plain run has stored any of the lists, even an empty one.
func HasFingerprints(stored []reconcile.OrderList) bool {
	return slices.ContainsFunc(stored, func(list reconcile.OrderList) bool { return !isSighting(list) })
}

// Sighting lists the paid and canceled orders that changed since a time, but for those that a stored list has just so.
// It counts the rows in the list.
func Sighting(stored []reconcile.OrderList, since time.Time, seen ...*reconcile.Orders) (list reconcile.OrderList, rows int) {
	w := knownWriter{allCanceled: true}
	for _, orders := range seen {
		if orders.Len() == 0 {
			continue
		}
		present := newPresentRows(orders)
		listed := present.concludedIn(stored)
		for o := range orders.All {
			concluded := o.Status.Paid() || o.Status.Abandoned()
			if concluded && !o.ChangedAt().Before(since) && !listed[present.place(hashKey(o.ID))] {
				w.add(o)
				rows++
			}
		}
	}
	return reconcile.OrderList{Known: w.data}, rows
}

// concludedIn reports for each row whether a list already shows it as paid, or as canceled.
func (p *presentRows) concludedIn(stored []reconcile.OrderList) []bool {
	listed := make([]bool, len(p.rows))
	for _, list := range stored {
		for r := (knownReader{data: list.Known}); r.next(); {
			if n := p.placeOf(r.texts[0]); n != None && r.concluded() && !r.differsFrom(p.rows[n].hash) {
				listed[n] = listed[n] || r.paid || p.rows[n].hash&paidBit == 0
			}
		}
	}
	return listed
}

// WithoutOldSightings leaves out those in which no row has changed since a time. A sweep drops them all, but a shop may have no plain runs.
// It reports whether that saves enough to be worth storing the rest again.
func WithoutOldSightings(stored []reconcile.OrderList, since time.Time) (kept []reconcile.OrderList, worthIt bool) {
	var keptBytes, droppedBytes int
	for _, list := range stored {
		current := !isSighting(list)
		for r := (knownReader{data: list.Known}); !current && r.next(); {
			current = r.changed >= since.Unix()
		}
		if current {
			kept = append(kept, list)
			keptBytes += len(list.Fingerprints) + len(list.Known)
		} else {
			droppedBytes += len(list.Known)
		}
	}
	return kept, droppedBytes > keptBytes
}
