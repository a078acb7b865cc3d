package stripe

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"payrecon/reconcile"
)

const (
	reviewClosed = "review.closed"
	// closedReviewPrefix begins the memory's key for a review that has ended.
	closedReviewPrefix = "closed-review:"
)

func (r *record) reviewID() string {
	if r.charge == nil {
		return r.sale().Review
	}
	return cmp.Or(r.charge.Review, r.sale().Review)
}

// underReview returns the ids of the payments whose fraud review is open. Reading a review takes a permission of its own,
// and a payment may go on naming one that has ended, so a review counts as open until its closing event has been listed.
func (p *Provider) underReview(ctx context.Context, records []*record) (map[string]bool, error) {
	var closed []reconcile.Fact
	paymentOf := map[string]string{} // by the memory's key
	var keys []string
	for _, rec := range records {
		switch id := rec.reviewID(); {
		case id == "":
		case slices.Contains(rec.closedReviews, id):
			closed = append(closed, reconcile.Fact{Key: closedReviewPrefix + id})
		default:
			keys = append(keys, closedReviewPrefix+id)
			paymentOf[closedReviewPrefix+id] = rec.sale().ID
		}
	}
	if len(closed)+len(keys) == 0 {
		return nil, nil
	}
	if err := p.env.Memory.Remember(ctx, closed); err != nil {
		return nil, fmt.Errorf("remember closed reviews: %w", err)
	}
	closedEarlier, err := p.env.Memory.Recall(ctx, keys)
	if err != nil {
		return nil, fmt.Errorf("recall closed reviews: %w", err)
	}
	for _, fact := range closedEarlier {
		delete(paymentOf, fact.Key)
	}
	open := map[string]bool{}
	for _, id := range paymentOf {
		open[id] = true
	}
	return open, nil
}
