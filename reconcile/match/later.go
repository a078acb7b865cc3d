package match

import "payrecon/reconcile"

// LaterRows returns the stored rows of the orders that changed later than the orders now say. orders has one row for each id.
func LaterRows(stored []reconcile.OrderList, orders map[string]reconcile.Order) (later []KnownOrder) {
	for _, list := range stored {
		for r := (knownReader{data: list.Known}); r.next(); {
			o, wanted := orders[string(r.texts[0])]
			if wanted && r.created == o.CreatedAt.Unix() && r.changed > o.ChangedAt().Unix() {
				later = append(later, r.order())
			}
		}
	}
	return later
}
