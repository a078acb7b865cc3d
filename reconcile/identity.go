package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"
)

// ErrOtherShop keeps two configurations with one name and one store from closing each other's cases.
var ErrOtherShop = errors.New("the store holds another shop's records under this name: the orders that earlier runs read are not among this configuration's. " +
	"Give each shop its own `name`; or, if it is the same shop, run once with: payrecon run --same-shop")

// Identity tells one shop from another. Settings cannot: queries are edited and databases move.
// So when they change, some of the orders that earlier runs read must still be there.
type Identity struct {
	Source    uint32    `json:"source,omitzero"`
	Witnesses []Witness `json:"witnesses,omitempty"`
}

type Witness struct {
	OrderID   string    `json:"order_id"`
	CreatedAt time.Time `json:"created_at"`
}

const maxWitnesses = 20

// matches allows for a corrected time zone.
func (w Witness) matches(o *Order) bool {
	apart := o.CreatedAt.Sub(w.CreatedAt).Abs()
	return o.ID == w.OrderID && apart <= day && apart%(15*time.Minute) == 0
}

func (g *gathering) checkIdentity(ctx context.Context) error {
	id := &g.progress.Identity
	g.newSource = id.Source != g.Source
	if !g.newSource || len(id.Witnesses) == 0 || g.options.SameShop {
		if g.newSource {
			*id = Identity{Source: g.Source}
		}
		return nil
	}
	var keys Keys
	for _, w := range id.Witnesses {
		keys.OrderRefs = append(keys.OrderRefs, w.OrderID)
	}
	orders, err := g.Shop.Lookup(ctx, keys)
	if err != nil {
		g.shopFailed(err)
		return nil
	}
	for o := range orders.All {
		if slices.ContainsFunc(id.Witnesses, func(w Witness) bool { return w.matches(o) }) {
			id.Source = g.Source
			return nil
		}
	}
	return ErrOtherShop
}

// callWitnesses prefers the newly read, and takes only paid orders, which shops do not delete.
func (id *Identity) callWitnesses(orders *Orders) {
	var called []Witness
	call := func(w Witness) {
		if len(called) < maxWitnesses && !slices.ContainsFunc(called, func(c Witness) bool { return c.OrderID == w.OrderID }) {
			called = append(called, w)
		}
	}
	for o := range orders.All {
		if len(called) == maxWitnesses {
			break
		}
		if o.Status.Paid() && o.Invalid == "" && IsKey(o.ID) {
			call(Witness{o.ID, o.CreatedAt})
		}
	}
	for _, w := range id.Witnesses {
		call(w)
	}
	id.Witnesses = called
}
