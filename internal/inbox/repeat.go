package inbox

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"payrecon/reconcile"
)

const checkRepeatWithin = 4 * time.Second

// queueResends queues again the delivered events that the shop may still need. A resend from a provider's
// panel looks just like the provider's own retry, so the order decides which repeats are dropped.
func (r *Route) queueResends(ctx context.Context, events []*Event) error {
	ctx, cancel := context.WithTimeout(ctx, checkRepeatWithin)
	defer cancel()
	for _, e := range events {
		if !e.Duplicate {
			continue
		}
		if err := r.queueResend(ctx, e); err != nil {
			return err
		}
	}
	return nil
}

func (r *Route) queueResend(ctx context.Context, e *Event) error {
	if recent, err := r.triedRecently(ctx, e); recent || err != nil {
		return err
	}
	if needed, err := r.stillNeeded(ctx, e); !needed || err != nil {
		return err
	}
	if err := r.ExpectRepeat(ctx, e.Key); err != nil {
		return err
	}
	return r.in.Store.Add(ctx, []*Event{e})
}

// triedRecently reports whether the shop may still be applying the event's last delivery.
func (r *Route) triedRecently(ctx context.Context, e *Event) (bool, error) {
	lane := r.in.Store.Lane(r.name, cmp.Or(e.PaymentID, e.OrderRef, e.Key))
	lanes, err := r.in.Store.Lanes(ctx, []int64{lane})
	return slices.ContainsFunc(lanes[lane], func(stored *Event) bool {
		return stored.Key == e.Key && len(stored.History) > 0 && cmp.Or(e.RejectedAt, e.ReceivedAt).Sub(lastTry(stored)) < repeatAfter
	}), err
}

// stillNeeded is true only if the payment or its order shows that the event has had no effect.
// An event that an order cannot confirm, such as a partial refund, might otherwise be applied twice.
func (r *Route) stillNeeded(ctx context.Context, e *Event) (bool, error) {
	completion := e.Status == r.completed || e.Status == reconcile.Succeeded
	if completion && r.PresentStatus != nil {
		status, err := r.PresentStatus(ctx, e.Event)
		if err != nil {
			return false, fmt.Errorf("read the payment: %w", err)
		}
		if status != reconcile.Succeeded {
			return status == reconcile.Authorized, nil
		}
	}
	switch {
	case completion:
		return r.anyOrderIs(ctx, e, func(s reconcile.Status) bool { return s != reconcile.Unknown && !s.Paid() && !s.Abandoned() })
	case e.Status == reconcile.Refunded:
		return r.anyOrderIs(ctx, e, func(s reconcile.Status) bool { return s == reconcile.Succeeded })
	}
	return false, nil
}

// anyOrderIs reports whether one of the event's orders has such a status.
func (r *Route) anyOrderIs(ctx context.Context, e *Event, such func(reconcile.Status) bool) (bool, error) {
	var keys reconcile.Keys
	if reconcile.IsKey(e.OrderRef) {
		keys.OrderRefs = []string{e.OrderRef}
	}
	if reconcile.IsKey(e.PaymentID) {
		keys.PaymentIDs = []string{e.PaymentID}
	}
	if keys.Empty() {
		return false, nil
	}
	orders, err := r.in.Shop.Lookup(ctx, keys)
	if err != nil {
		return false, fmt.Errorf("read the order: %w", err)
	}
	for o := range orders.All {
		if such(o.Status) {
			return true, nil
		}
	}
	return false, nil
}
