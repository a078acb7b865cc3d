package stripe

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// span is a range of Unix seconds that includes From and excludes To.
type span struct{ From, To int64 }

// spanOf rounds outwards, since Stripe's times are whole seconds.
func spanOf(from, to time.Time) span {
	return span{max(from.Unix(), 0), to.Add(time.Second - 1).Unix()}
}

func (s span) empty() bool           { return s.From >= s.To }
func (s span) contains(t int64) bool { return s.From <= t && t < s.To }

// split cuts the span into equal parts.
func (s span) split(parts int64) (split []span) {
	for i := range parts {
		split = append(split, span{s.From + (s.To-s.From)*i/parts, s.From + (s.To-s.From)*(i+1)/parts})
	}
	return split
}

// merged joins the spans that touch, and sorts them.
func merged(spans []span) (joined []span) {
	for _, s := range slices.SortedFunc(slices.Values(spans), func(a, b span) int { return cmp.Compare(a.From, b.From) }) {
		if last := len(joined) - 1; last >= 0 && s.From <= joined[last].To {
			joined[last].To = max(joined[last].To, s.To)
		} else if !s.empty() {
			joined = append(joined, s)
		}
	}
	return joined
}

// without returns the parts of the span that none of the others cover.
func (s span) without(others []span) (gaps []span) {
	for _, other := range merged(others) {
		gaps = append(gaps, span{s.From, min(other.From, s.To)})
		s.From = max(s.From, other.To)
	}
	return merged(append(gaps, s))
}

// cursor walks a span from its newest object to its oldest.
type cursor struct {
	span
	after string
	// pagesLeft is a guess, from how densely the last page was filled.
	pagesLeft float64
}

const (
	// maxCursors leaves room for the other lists within Stripe's limit on requests in flight.
	maxCursors = 12
	// Each slice ends in a partly empty page, so a slice has to be worth most of a full one.
	minSlicePages = 0.8
	// Slices are cut no longer than this, as the density just seen may be a burst that soon ends.
	maxSlicePages = 20
	// For the same reason, no guess counts for more than this when the work is shared out.
	maxEstimatedPages = 45
)

// scan reads spans through as many cursors at once as it takes to use the rate limit, which width tells.
// It starts with one for each span. Those with the most left go first, so that all end together and few need to be cut,
// since each cut costs a partly empty page.
func scan[T listed](ctx context.Context, spans []span, width func() int, fetch func(context.Context, cursor) (page[T], error)) (all []T, err error) {
	type result struct {
		cursor
		page[T]
		err error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	results := make(chan result)
	var waiting, running []cursor
	for _, s := range spans {
		if !s.empty() {
			waiting = append(waiting, cursor{span: s})
		}
	}
	for cursors := len(waiting); len(waiting)+len(running) > 0; {
		slices.SortStableFunc(waiting, func(a, b cursor) int { return cmp.Compare(b.pagesLeft, a.pagesLeft) })
		for ; len(waiting) > 0 && len(running) < cursors; waiting = waiting[1:] {
			c := waiting[0]
			running = append(running, c)
			go func() {
				reply, err := fetch(ctx, c)
				results <- result{c, reply, err}
			}()
		}
		r := <-results
		running = slices.DeleteFunc(running, func(c cursor) bool { return c == r.cursor })
		err = cmp.Or(err, r.err)
		if err != nil {
			cancel()
			waiting = nil
			continue
		}
		all = append(all, r.Data...)
		if r.HasMore {
			cursors = min(max(width(), 2), maxCursors)
			next := advance(r.cursor, r.Data)
			waiting = append(waiting, next.cut(next.pieces(slices.Concat(running, waiting), cursors))...)
		}
	}
	return all, err
}

// advance moves past a page. The span keeps the oldest second seen, which may hold more objects.
func advance[T listed](c cursor, items []T) cursor {
	recent := items[len(items)/2:]
	newest, oldest := recent[0].head().Created, items[len(items)-1].head().Created
	// Times are whole seconds, so a page that spans two of them may have taken no time at all.
	pageSeconds := max(float64(newest-oldest-1), 0.125) * float64(len(items)) / float64(len(recent))
	return cursor{span{c.From, min(c.To, oldest+1)}, lastID(items), float64(oldest-c.From) / pageSeconds}
}

// pieces is how many to cut the cursor into. A cursor with about the most pages left gets the idle slots,
// and one with much more than its share of the work is cut in two.
func (c cursor) pieces(others []cursor, slots int) int {
	// These did best in simulations of sales of many shapes.
	const aboutTheMost, tooManyShares = 1.2, 1.6
	own := min(c.pagesLeft, maxEstimatedPages)
	total, most := own, own
	for _, other := range others {
		left := min(other.pagesLeft, maxEstimatedPages)
		total += left
		most = max(most, left)
	}
	pieces := 1
	if fairShare := max(total/float64(slots), 1); own >= tooManyShares*fairShare {
		pieces = 2
	}
	if aboutTheMost*own >= most {
		pieces = max(pieces, slots-len(others))
	}
	return pieces
}

// cut slices the cursor from its newest end. The last slice takes all that is left.
func (c cursor) cut(pieces int) (cut []cursor) {
	pages := min(max(c.pagesLeft/float64(pieces), minSlicePages), maxSlicePages)
	for ; pieces > 1 && c.pagesLeft > pages+minSlicePages/2; pieces-- {
		edge := c.To - max(int64(float64(c.To-c.From)*pages/c.pagesLeft), 1)
		if edge <= c.From {
			break
		}
		cut = append(cut, cursor{span{edge, c.To}, c.after, pages})
		c = cursor{span{c.From, edge}, "", c.pagesLeft - pages}
	}
	return append(cut, c)
}
