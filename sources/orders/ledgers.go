package orders

import (
	"context"
	"strings"

	"payrecon/reconcile"
)

// Subscribers is a reconcile.Subscribers. It is safe for concurrent use.
type Subscribers struct{ *query }

// OpenSubscribers is Open for `subscriptions.query`.
func OpenSubscribers(settings Settings, env Env) (*Subscribers, error) {
	q, err := open(settings, env, &subscriptionShape)
	return &Subscribers{q}, err
}

func (s *Subscribers) Accesses(ctx context.Context, ids []string) (rows []reconcile.Access, err error) {
	plan := everyRow
	if ids != nil {
		plan = func(cs *columns) []filter { return amongFilters(s.dialect, ids, cs[subscriptionID]) }
	}
	err = s.read(ctx, plan, func([]filter) visitor {
		rows = rows[:0]
		return func(d *decoder, _ int) { rows = append(rows, d.decodeAccess()) }
	})
	return rows, err
}

// decodeAccess takes any status, since access_until alone says how long access lasts.
func (d *decoder) decodeAccess() reconcile.Access {
	d.order = reconcile.Order{}
	a := reconcile.Access{ID: d.owned(subscriptionID), RawStatus: d.owned(status), CustomerID: d.owned(customerID)}
	a.Status = *d.statusOf.Get(a.RawStatus, d.findStatus)
	if a.Status == reconcile.Unknown && strings.Contains(fold(a.RawStatus), "cancel") {
		a.Status = reconcile.Canceled
	}
	paidThrough := d.account()
	a.Provider, a.Excluded = paidThrough.name, paidThrough.excluded
	a.Until = d.time(accessUntil)
	a.UpdatedAt = d.time(updatedAt)
	a.Invalid = d.order.Invalid
	return a
}

// Books is a reconcile.Books. It is safe for concurrent use.
type Books struct{ *query }

// OpenBooks is Open for `payouts.query`.
func OpenBooks(settings Settings, env Env) (*Books, error) {
	q, err := open(settings, env, &payoutShape)
	return &Books{q}, err
}

func (b *Books) Entries(ctx context.Context) (rows []reconcile.Entry, _ []reconcile.Window, err error) {
	err = b.read(ctx, everyRow, func([]filter) visitor {
		rows = rows[:0]
		return func(d *decoder, _ int) { rows = append(rows, d.decodeEntry()) }
	})
	return rows, []reconcile.Window{reconcile.AllTime}, err
}

// decodeEntry allows a negative amount, which takes an earlier entry back.
func (d *decoder) decodeEntry() reconcile.Entry {
	d.order = reconcile.Order{}
	c := d.currency()
	e := reconcile.Entry{ID: d.owned(payoutID), Currency: c.code}
	paidBy := d.account()
	e.Provider, e.Excluded = paidBy.name, paidBy.excluded
	var hasAmount bool
	e.Amount, hasAmount = d.signedAmount(amount, c.scale)
	if !hasAmount {
		d.reject(amount, errRequired)
	}
	e.PaidAt = d.time(paidAt)
	if d.null(paidAt) {
		d.reject(paidAt, errRequired)
	}
	e.Invalid = d.order.Invalid
	return e
}

func (d *decoder) owned(f field) string { return strings.Clone(d.text(f)) }

func everyRow(*columns) []filter { return []filter{{condition: "1 = 1"}} }
