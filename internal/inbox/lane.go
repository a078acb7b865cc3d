package inbox

import (
	"fmt"
	"slices"
	"time"

	"payrecon/internal/store"
	"payrecon/reconcile"
)

// advance picks the next event of one payment to post, or nil. Those that it found stale or put off are changed.
func advance(lane []*Event, now time.Time) (next *Event, changed []*Event) {
	pending := slices.DeleteFunc(slices.Clone(lane), func(e *Event) bool { return e.Due.IsZero() })
	slices.SortStableFunc(pending, func(a, b *Event) int { return a.ReceivedAt.Compare(b.ReceivedAt) })
	// The provider's own order is better than that of arrival, where it can be told.
	if !slices.ContainsFunc(pending, func(e *Event) bool { return e.At.IsZero() }) {
		slices.SortStableFunc(pending, func(a, b *Event) int { return a.At.Compare(b.At) })
	}
	for i, e := range pending {
		later := pending[i+1:]
		if by := slices.IndexFunc(lane, func(known *Event) bool { return mayHave(known) && backwards(known, e) }); by >= 0 && !e.Forced {
			e.State = store.Stale
			e.Due = time.Time{}
			e.RepeatFrom = time.Time{}
			e.LastError = fmt.Sprintf("it says %s, and the shop was already sent %s, which says %s", e.Status, Ref(lane[by]), lane[by].Status)
			changed = append(changed, e)
			continue
		}
		switch {
		case !e.Due.After(now):
			return e, changed
		case e.State != store.Failed:
			for _, behind := range later {
				if behind.Due.Before(e.Due) {
					behind.Due, changed = e.Due, append(changed, behind)
				}
			}
			return nil, changed
		// A failed event holds up nothing for good, but gets a try ahead of each that would overtake it.
		case slices.ContainsFunc(later, func(behind *Event) bool { return !behind.Due.After(now) && behind.Due.After(lastTry(e)) }):
			return e, changed
		}
	}
	return nil, changed
}

// mayHave includes an event that is being repeated, and one whose answer was lost, since the shop may have applied it.
func mayHave(e *Event) bool {
	return e.State == store.Delivered || slices.ContainsFunc(e.History, func(a store.InboxAttempt) bool { return a.Error == "" || a.TimedOut })
}

func lastTry(e *Event) time.Time { return e.History[len(e.History)-1].At }

// backwards reports whether the event would undo one that the shop has. Where that is in doubt, it is delivered.
func backwards(known, e *Event) bool {
	from, to := known.Status, e.Status
	timed := !known.At.IsZero() && !e.At.IsZero()
	older, newer := timed && e.At.Before(known.At), timed && e.At.After(known.At)
	switch {
	case from == reconcile.Unknown || to == reconcile.Unknown || from == to:
		return false // such as a second partial refund
	case to == reconcile.Refunded || to == reconcile.Disputed:
		return false // money that leaves is always news
	case to == reconcile.PartiallyRefunded:
		return from == reconcile.Refunded && !newer
	case to == reconcile.Succeeded && from == reconcile.Refunded:
		return true
	case to == reconcile.Succeeded && from == reconcile.PartiallyRefunded:
		return !newer // a further capture
	case to == reconcile.Succeeded:
		return older && (from == reconcile.Disputed || unpaidEnd(from)) // else a won dispute, or a new attempt
	case from.Paid() && to.Abandoned():
		return !timed || older // no success follows a cancellation, so within one second the cancellation came last
	case from.Paid():
		return to != reconcile.Failed || !newer // a debit may bounce after it succeeded
	case unpaidEnd(to):
		return older
	case from == reconcile.Failed:
		return older || to == reconcile.Created
	}
	return progress[to] < progress[from] && !newer
}

func unpaidEnd(s reconcile.Status) bool { return s == reconcile.Failed || s.Abandoned() }

var progress = map[reconcile.Status]int{
	reconcile.Created: 0, reconcile.RequiresAction: 1, reconcile.Pending: 1, reconcile.Authorized: 2, reconcile.Underpaid: 2,
	reconcile.Canceled: 3, reconcile.Expired: 3,
}
