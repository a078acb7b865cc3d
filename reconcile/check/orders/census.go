package orders

import (
	"context"
	"time"

	"payrecon/reconcile"
)

// census is how many rows a large shop has that were created in a window. The past gains no orders and should lose none,
// so another number is a cheap sign that a sweep is needed before the daily one. It is stored as JSON.
type census struct {
	Created reconcile.Window `json:"created,omitzero"`
	Rows    int              `json:"rows,omitzero"`
}

// commitDelay is how long after its time of creation a row may first be seen.
const commitDelay = time.Minute

// recount returns the next census, and whether the run must sweep. due says that it sweeps anyway.
// It comes before the orders are read, so that the next run notices a row that goes in between.
func (c *Checker) recount(ctx context.Context, last census, due bool, now time.Time) (next census, sweeps bool, err error) {
	counter, counts := c.Shop.(reconcile.Counter)
	// A shop that has only daily runs needs no census.
	if !counts || due && last.Created.Empty() {
		return last, due, nil
	}
	end := now.Add(-commitDelay).Truncate(time.Second)
	if !due && !last.Created.Empty() && !end.Before(last.Created.To) {
		rows, err := counter.Count(ctx, last.Created)
		if err != nil {
			return last, false, err
		}
		if rows == last.Rows {
			added, err := counter.Count(ctx, reconcile.Window{From: last.Created.To, To: end})
			return census{reconcile.Window{From: last.Created.From, To: end}, rows + added}, false, err
		}
	}
	next.Created = reconcile.Window{From: end.Add(-c.Settings.Horizon), To: end}
	next.Rows, err = counter.Count(ctx, next.Created)
	return next, true, err
}
