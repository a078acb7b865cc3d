package orders

import (
	"context"

	"payrecon/reconcile"
)

const progressStep = 10_000

// Shop is a reconcile.Shop. It is safe for concurrent use.
type Shop struct {
	*query
	progress func(rows int)
}

// Open checks the settings, without any I/O. A bad one is a *sources.SettingError.
func Open(settings Settings, env Env) (*Shop, error) {
	q, err := open(settings, env, &orderShape)
	if err != nil {
		return nil, err
	}
	if env.Progress == nil {
		env.Progress = func(int) {}
	}
	return &Shop{q, env.Progress}, nil
}

// List also returns the rows that have no creation time. Where a column's times are less exact
// than the window, it returns every row that may be inside. A window that ends in the year 9999 or later has no end.
func (s *Shop) List(ctx context.Context, w reconcile.Window) (*reconcile.Orders, error) {
	return s.orders(ctx, func(cs *columns) []filter {
		return []filter{windowFilter(s.dialect, cs, newWindow(w, s.conventions.zone))}
	})
}

// Lookup with no keys only checks the connection and the query.
func (s *Shop) Lookup(ctx context.Context, keys reconcile.Keys) (*reconcile.Orders, error) {
	return s.orders(ctx, func(cs *columns) []filter { return keyFilters(s.dialect, cs, keys) })
}

func (s *Shop) orders(ctx context.Context, plan func(*columns) []filter) (orders *reconcile.Orders, err error) {
	err = s.read(ctx, plan, func(filters []filter) visitor {
		first := firstFilters{}
		orders = &reconcile.Orders{}
		return func(d *decoder, filter int) {
			if o := d.decode(); len(filters) == 1 || !first.isRepeat(o, filter) {
				orders.Add(o)
				if orders.Len()%progressStep == 0 {
					s.progress(progressStep)
				}
			}
		}
	})
	if err != nil {
		return nil, err
	}
	s.progress(orders.Len() % progressStep)
	return orders, nil
}
