package match

import "payrecon/reconcile"

// LastChanges has, by order id, the times of the order's newest row.
type LastChanges map[string]rowTimes

// rowTimes are in seconds, as in the stored lists.
type rowTimes struct{ created, changed int64 }

func (l LastChanges) Add(row *reconcile.Order) {
	changed := row.ChangedAt().Unix()
	if newest, seen := l[row.ID]; !seen || changed > newest.changed {
		l[row.ID] = rowTimes{row.CreatedAt.Unix(), changed}
	}
}

// LaterRows returns the stored rows of the orders that changed later than the orders now say.
func LaterRows(stored []reconcile.OrderList, orders LastChanges) (later []KnownOrder) {
	for _, list := range stored {
		for r := (knownReader{data: list.Known}); r.next(); {
			now, wanted := orders[string(r.texts[0])]
			if wanted && r.created == now.created && r.changed > now.changed {
				later = append(later, r.order())
			}
		}
	}
	return later
}
