package braintree

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"payrecon/reconcile"
)

// pagesInSequence is how many pages a search may be expected to have before it is split, so that its parts are read in parallel.
const pagesInSequence = 20

// beforeFirstPayment is before Braintree's first payment.
var beforeFirstPayment = time.Date(2007, 1, 1, 0, 0, 0, 0, time.UTC)

// span is what a search is bounded by. Both ends are included.
type span struct {
	reconcile.Window
	step time.Duration // the precision of the bounds
}

func (s span) bounds() bounds {
	layout := time.RFC3339
	if s.step == day {
		layout = time.DateOnly
	}
	return bounds{s.From.UTC().Format(layout), s.To.UTC().Format(layout)}
}

// split halves the span. A span of years is cut near its end, where nearly all results are.
func (s span) split() (early, late span, err error) {
	length := s.To.Sub(s.From)
	if length > 365*day {
		length /= 8
	}
	early, late = s, s
	early.To = s.To.Add(-length / 2).Truncate(s.step)
	late.From = early.To
	if !early.To.After(s.From) {
		err = fmt.Errorf("from %s to %s: %w, and the span cannot be halved", s.bounds().Min, s.bounds().Max, errCapped)
	}
	return early, late, err
}

// rangeSearch is a search that is split until each part is below the cap.
type rangeSearch struct {
	in    *collection
	span  span
	input func(bounds) criteria
}

// byCreation returns a search that is split by the time of creation, since a whole batch settles or is disbursed at one time.
func byCreation(in *collection, from, to time.Time, filter criteria) rangeSearch {
	return rangeSearch{in, span{reconcile.Window{From: from, To: to}, time.Minute}, func(b bounds) criteria {
		input := filter
		input.CreatedAt = b
		return input
	}}
}

// searchRanges may visit a node twice, and visits several at once.
func (p *Provider) searchRanges(ctx context.Context, searches []rangeSearch, visit func(*node)) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, s := range searches {
		group.Go(func() error { return p.searchRange(ctx, s, visit) })
	}
	return group.Wait()
}

func (p *Provider) searchRange(ctx context.Context, s rangeSearch, visit func(*node)) error {
	input := s.input(s.span.bounds())
	first, err := p.search(ctx, s.in, "", input)
	if err != nil {
		return err
	}
	early, late, splitErr := s.span.split()
	if splitErr != nil || !first[0].suggestsManyPages(s.span) {
		if err := p.readPages(ctx, s.in, input, first[0], visit); !errors.Is(err, errCapped) {
			return err
		}
	}
	if splitErr != nil {
		return fmt.Errorf("search %s %w", s.in.field, splitErr)
	}
	return p.searchRanges(ctx, []rangeSearch{{s.in, early, s.input}, {s.in, late, s.input}}, visit)
}

// suggestsManyPages guesses from a first page that many follow. A wrong guess costs only time.
func (p *page) suggestsManyPages(s span) bool {
	if !*p.Info.More || len(p.Edges) == 0 {
		return false
	}
	spread := p.Edges[0].Node.CreatedAt.Sub(p.Edges[len(p.Edges)-1].Node.CreatedAt).Abs()
	return spread < s.To.Sub(s.From)/pagesInSequence
}
