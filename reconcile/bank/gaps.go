package bank

import (
	"context"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/words"
)

// Gap is a time of which a bank's lines may be lacking, although it lies within its statements.
type Gap struct {
	statement  *Statement
	days       reconcile.Window
	unreadable bool
}

// Gaps have one of all time for each bank that cannot be read.
func (r *Reading) Gaps(ctx context.Context) (gaps []Gap) {
	statements := r.Statements(ctx)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, s := range statements {
		if s.Err != nil || r.err != nil {
			gaps = append(gaps, Gap{statement: s, unreadable: true})
			continue
		}
		for _, days := range s.gaps {
			gaps = append(gaps, Gap{statement: s, days: days})
		}
	}
	return gaps
}

// MayHide reports whether it could have a payment or a refund of an order that began at a time.
func (g Gap) MayHide(currency reconcile.Currency, began time.Time) bool {
	return g.unreadable || g.days.To.After(began) && g.statement.Holds(currency)
}

// String is a sentence.
func (g Gap) String() string {
	const effect = ", so a payment or a refund may be unseen."
	if g.unreadable {
		return "The statements of " + g.statement.Bank + " cannot be read" + effect
	}
	return "The statements of " + g.statement.Bank + " have a gap from " + words.Date(g.days.From) + " to " + words.Date(g.days.To) + effect
}
