package orders

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/match"
)

// ErrOtherShop keeps two configurations with one name and one store from closing each other's cases.
var ErrOtherShop = errors.New("the store holds another shop's records under this name: the orders that earlier runs read are not among this configuration's. " +
	"Give each shop its own `name`; or, if it is the same shop, run once with: payrecon run --same-shop")

// identity tells one shop from another. Settings cannot: queries are edited and databases move.
// So when they change, some of the orders that earlier runs read must still be there. It is stored as JSON.
type identity struct {
	Source    uint32    `json:"source,omitzero"`
	Witnesses []witness `json:"witnesses,omitempty"`
}

// witness is a recent paid order, which a shop does not delete.
type witness struct {
	OrderID   string    `json:"order_id"`
	CreatedAt time.Time `json:"created_at"`
}

const mostWitnesses = 20

func (w witness) is(o *reconcile.Order) bool {
	return o.ID == w.OrderID && match.SameMoment(o.CreatedAt, w.CreatedAt)
}

// shopCheck is what asking for the witnesses showed.
type shopCheck struct {
	// identity has the witnesses that are still there.
	identity identity
	// changed is set when the orders' database or query is not that of the last run.
	changed bool
	// witnessesGone is set when any has gone, and allGone when there were some and none is left.
	witnessesGone, allGone bool
	halt                   *check.Halt
}

// identify returns ErrOtherShop if the settings have changed and no witness is left.
// It also asks when they have not, since a restored backup lacks the newest orders first.
func (c *Checker) identify(ctx context.Context, scope *check.Scope, known identity) (shopCheck, error) {
	result := shopCheck{identity: identity{c.Source, known.Witnesses}, changed: known.Source != c.Source}
	if len(known.Witnesses) == 0 {
		return result, nil
	}
	var keys reconcile.Keys
	for _, w := range known.Witnesses {
		keys.OrderRefs = append(keys.OrderRefs, w.OrderID)
	}
	orders, err := c.Shop.Lookup(ctx, keys)
	if err != nil {
		result.halt = shopFailure(err)
		return result, nil
	}
	result.identity.Witnesses = slices.DeleteFunc(slices.Clone(known.Witnesses), func(w witness) bool {
		for o := range orders.All {
			if w.is(o) {
				return false
			}
		}
		return true
	})
	result.witnessesGone = len(result.identity.Witnesses) < len(known.Witnesses)
	result.allGone = len(result.identity.Witnesses) == 0 && !scope.SameShop
	if result.changed && result.allGone {
		return result, ErrOtherShop
	}
	return result, nil
}

// withWitnesses keeps the newest paid orders, whose loss shows a restored backup, and the oldest,
// which a restored backup of the same shop still has.
func (id identity) withWitnesses(orders *reconcile.Orders) identity {
	all := slices.Clone(id.Witnesses)
	var o reconcile.Order
	chunks := orders.Chunks()
	for i, chunk := range chunks {
		// Orders mostly come in the order of their creation, and a million need not all be looked at.
		if i >= 2 && i < len(chunks)-2 {
			continue
		}
		for offset := range chunk.Offsets {
			orders.Read(chunk.At(offset), &o)
			if o.Status.Paid() && o.Invalid == "" && reconcile.IsKey(o.ID) {
				all = append(all, witness{o.ID, o.CreatedAt})
			}
		}
	}
	slices.SortFunc(all, func(a, b witness) int {
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.OrderID, b.OrderID))
	})
	all = slices.CompactFunc(all, func(a, b witness) bool { return a.OrderID == b.OrderID })
	if len(all) > mostWitnesses {
		all = slices.Concat(all[:mostWitnesses/4], all[len(all)-mostWitnesses*3/4:])
	}
	return identity{id.Source, all}
}
