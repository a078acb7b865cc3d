package inbox

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"payrecon/internal/store"
	"payrecon/reconcile"
)

// nextToDeliver picks the next event of one payment to post, or nil. Those that it found stale or put off are changed.
func nextToDeliver(lane []*Event, now time.Time) (next *Event, changed []*Event) {
	pending := pendingInOrder(lane)
	for i, e := range pending {
		later := pending[i+1:]
		if by := slices.IndexFunc(lane, func(known *Event) bool { return mayHaveReachedShop(known) && wouldUndo(known, e) }); by >= 0 && !e.Forced {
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
		// A failed event does not block later ones, but is tried once more before each of them.
		case slices.ContainsFunc(later, func(behind *Event) bool { return !behind.Due.After(now) && behind.Due.After(lastTry(e)) }):
			return e, changed
		}
	}
	return nil, changed
}

// pendingInOrder are the events of one payment that have yet to be posted, the next first.
func pendingInOrder(lane []*Event) []*Event {
	pending := slices.DeleteFunc(slices.Clone(lane), func(e *Event) bool { return e.Due.IsZero() })
	slices.SortStableFunc(pending, func(a, b *Event) int { return a.ReceivedAt.Compare(b.ReceivedAt) })
	// The provider's own order is better than that of arrival, where it can be told.
	if !slices.ContainsFunc(pending, func(e *Event) bool { return e.At.IsZero() }) {
		slices.SortStableFunc(pending, func(a, b *Event) int { return a.At.Compare(b.At) })
	}
	return pending
}

// waitsFor is the event that holds a waiting one up, or nil.
func waitsFor(e *Event, lane []*Event) *Event {
	pending := pendingInOrder(lane)
	first := slices.IndexFunc(pending, func(other *Event) bool { return other.State == store.Waiting })
	if e.State != store.Waiting || first < 0 || pending[first].Number == e.Number {
		return nil
	}
	return pending[first]
}

// mayHaveReachedShop includes an event that is being repeated, and one whose answer was lost, since the shop may have applied it.
func mayHaveReachedShop(e *Event) bool {
	return e.State == store.Delivered || slices.ContainsFunc(e.History, func(a store.InboxAttempt) bool { return a.Error == "" || a.TimedOut })
}

func lastTry(e *Event) time.Time { return e.History[len(e.History)-1].At }

const (
	// checkoutCompleted is the one event on which a shop that uses Stripe's Checkout fulfils. It says "unpaid" of a hold as of
	// a debit, and the events of its intent and charge, which such a shop may ignore, do not stand in for it.
	checkoutCompleted = "checkout.session.completed"
	adyenCapture      = "CAPTURE"
)

// wouldUndo reports whether the event would undo one that the shop has. Where that is in doubt, it is delivered.
func wouldUndo(known, e *Event) bool {
	from, to := known.Status, e.Status
	timed := !known.At.IsZero() && !e.At.IsZero()
	older, newer := timed && e.At.Before(known.At), timed && e.At.After(known.At)
	switch {
	case from == reconcile.Unknown || to == reconcile.Unknown || from == to:
		return false // such as a second partial refund
	case e.Type == checkoutCompleted && !strings.HasPrefix(known.Type, "checkout.") && !reversedOrCanceled(from):
		return false
	case e.Type == adyenCapture && from.Abandoned():
		return false // only the uncaptured rest of a hold can have lapsed
	case to == reconcile.Refunded || to == reconcile.Disputed:
		return false // a refund or dispute is never out of date
	case to == reconcile.PartiallyRefunded:
		return from == reconcile.Refunded && !newer
	case to == reconcile.Succeeded && from == reconcile.Refunded:
		return true
	case to == reconcile.Succeeded && from == reconcile.PartiallyRefunded:
		return !timed || older // else a further capture, or a partial one whose released rest Stripe calls a refund
	case to == reconcile.Succeeded:
		return older && (from == reconcile.Disputed || unpaidEnd(from)) // else a won dispute, or a new attempt
	case from.Paid() && to.Abandoned():
		return !timed || older // no success follows a cancellation, so within one second the cancellation came last
	case from.Paid():
		return to != reconcile.Failed || !newer // a debit may bounce after it succeeded
	case to.Abandoned():
		return false // nothing unpaid follows it, whatever the times say
	case to == reconcile.Failed:
		return older
	case from == reconcile.Failed:
		return older || to == reconcile.Created
	case to == reconcile.Created || from.Abandoned():
		return !newer // the first step of all, or one after the last
	}
	return older && holdsMoney(from) && !holdsMoney(to)
}

// reversedOrCanceled reports whether the payment is over with no money left to fulfil an order with, or that money is contested.
func reversedOrCanceled(s reconcile.Status) bool {
	return s == reconcile.Refunded || s == reconcile.Disputed || s.Abandoned()
}

func unpaidEnd(s reconcile.Status) bool { return s == reconcile.Failed || s.Abandoned() }

func holdsMoney(s reconcile.Status) bool {
	return s == reconcile.Authorized || s == reconcile.Underpaid
}
