package przelewy24

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/sources"
)

const (
	// usualDelay is the time in which nearly every transfer arrives, and a refund is carried out.
	usualDelay = 14 * 24 * time.Hour
	// shortWindow is the most that a run between the daily ones is taken to cover.
	shortWindow = 12 * time.Hour
	// zoneMargin keeps a scheduled run from skipping a payment whose time is ambiguous, or in UTC after all.
	zoneMargin = 2 * time.Hour
)

func (p *Provider) List(ctx context.Context, request reconcile.ListRequest) (reconcile.Listing, error) {
	w, now := request.Window, p.env.Now()
	if request.Resume {
		w.From = w.From.Add(-zoneMargin)
	}

	// Refunds are read up to now, since a payment is returned with all its refunds.
	refunded, wanted := map[int64]bool{}, map[int64]bool{}
	if p.settings.Refunds {
		err := readHistory(ctx, p, "refund", w.From.Add(-usualDelay), now, func(_ *historyRow[refundRow], r refundRow) {
			refunded[r.OrderID] = true
			if p.within(w, r.DateIn, r.DateOut) {
				wanted[r.OrderID] = true
			}
		})
		if err != nil {
			return reconcile.Listing{}, err
		}
	}
	changed := map[string]*transaction{}
	err := readHistory(ctx, p, "transaction", w.From.Add(-p.lookback(request)), w.To, func(row *historyRow[transaction], t transaction) {
		t.OrderID = cmp.Or(t.OrderID, t.SpecOrderID)
		t.Amount = row.Amount
		t.Currency = row.Currency
		if wanted[t.OrderID] || p.within(w, t.Registered, t.Paid, t.Verified) {
			changed[t.id()] = &t
			delete(wanted, t.OrderID)
		}
	})
	if err != nil {
		return reconcile.Listing{}, err
	}

	listed := slices.SortedFunc(maps.Values(changed), func(a, b *transaction) int { return cmp.Compare(a.id(), b.id()) })
	payments, err := sources.Each(ctx, listed, func(ctx context.Context, t *transaction) (*reconcile.Payment, error) {
		if !refunded[t.OrderID] && !t.is(returned) {
			return p.payment(t, nil), nil
		}
		refunds, err := p.refunds(ctx, t.OrderID)
		if err == nil && refunds == nil && refunded[t.OrderID] {
			err = errRefundUnknown(t.OrderID)
		}
		return p.payment(t, refunds), err
	})
	if err != nil {
		return reconcile.Listing{}, err
	}
	older, err := sources.Each(ctx, slices.Sorted(maps.Keys(wanted)), p.refundedPayment)
	if err != nil {
		return reconcile.Listing{}, err
	}
	batch, err := p.keep(ctx, append(payments, older...))
	if err != nil {
		return reconcile.Listing{}, err
	}
	var c cursor
	if json.Unmarshal(request.Cursor, &c) != nil || c.Separator != p.settings.OrderIDSeparator {
		c = cursor{request.Window.From, p.settings.OrderIDSeparator}
	}
	listing := reconcile.Listing{Payments: batch, Covered: upTo(request.Window, now), Lookup: p.lookupAfter(reconcile.Window{From: c.Since, To: w.To}, now)}
	listing.Cursor, err = json.Marshal(c)
	return listing, err
}

// lookback is how long before the window a transaction that was paid in it may have been registered. The history
// may go by either date. Frequent runs read less, because the daily run lists their windows again in full.
func (p *Provider) lookback(request reconcile.ListRequest) time.Duration {
	if request.Resume && request.Window.To.Sub(request.Window.From) < shortWindow {
		return usualDelay
	}
	return max(p.env.Horizon, usualDelay)
}

// cursor says since when the listings have followed each other, and so left a link for every transaction.
type cursor struct {
	Since     time.Time         `json:"since"`
	Separator sources.Separator `json:"separator"` // by which the links were read
}

// lookupAfter marks an order as listed if this run or earlier ones have listed all the time in which it could be paid.
func (p *Provider) lookupAfter(linked reconcile.Window, now time.Time) func(context.Context, []reconcile.Query) (reconcile.Answer, error) {
	current := now.Sub(linked.To) <= max(p.env.Settle, time.Minute)
	return func(ctx context.Context, queries []reconcile.Query) (reconcile.Answer, error) {
		queries = slices.Clone(queries)
		for i, q := range queries {
			queries[i].Listed = (q.Listed || !q.Created.Before(linked.From)) && (current || linked.To.After(q.Changed.Add(usualDelay)))
		}
		return p.Lookup(ctx, queries)
	}
}

// within reports whether one of the times is in the window. An unreadable one may belong to any.
func (p *Provider) within(w reconcile.Window, times ...string) bool {
	return slices.ContainsFunc(times, func(text string) bool {
		at, ok := p.time(text)
		return !ok || w.Contains(at)
	})
}

// upTo cuts off the future, but not the second by which a run rounds its window up.
func upTo(w reconcile.Window, now time.Time) reconcile.Window {
	if now.Add(time.Second).Before(w.To) {
		w.To = now
	}
	return w
}

// refundedPayment finds an old payment through its refunds, which alone lead from an orderId to a sessionId.
func (p *Provider) refundedPayment(ctx context.Context, orderID int64) (*reconcile.Payment, error) {
	refunds, err := p.refunds(ctx, orderID)
	if refunds == nil || refunds.SessionID == "" {
		return nil, cmp.Or(err, errRefundUnknown(orderID))
	}
	t, err := p.transaction(ctx, refunds.SessionID)
	if err != nil {
		return nil, err
	}
	// A session that was paid twice answers with only one of its payments.
	if t == nil || t.OrderID != orderID {
		t = &transaction{OrderID: orderID, SessionID: refunds.SessionID, Status: new(verified), Amount: refunds.Amount, Currency: refunds.Currency}
	}
	return p.payment(t, refunds), nil
}

func errRefundUnknown(orderID int64) error {
	return fmt.Errorf("the history lists a refund of transaction %d that the refund look-up does not know; ask Przelewy24 to enable that service", orderID)
}
