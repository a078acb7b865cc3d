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
	// Each slice ends in a partly empty page, so a slice has to be worth a few full ones.
	minSlicePages = 1.5
	// Slices are cut no longer than this, as the density just seen may be a burst that soon ends.
	maxSlicePages = 20
)

// scan reads a span through several cursors. It starts with one, and cuts slices off the busiest
// only while too few are left to use the rate limit, which keeps partly empty pages rare.
func scan[T listed](ctx context.Context, whole span, cursors int, fetch func(context.Context, cursor) (page[T], error)) (all []T, err error) {
	type result struct {
		cursor
		page[T]
		err error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	results := make(chan result)
	active := map[cursor]bool{}
	start := func(c cursor) {
		active[c] = true
		go func() {
			reply, err := fetch(ctx, c)
			results <- result{c, reply, err}
		}()
	}
	if !whole.empty() {
		start(cursor{span: whole})
	}
	for len(active) > 0 {
		r := <-results
		delete(active, r.cursor)
		if err = cmp.Or(err, r.err); err != nil {
			cancel()
			continue
		}
		all = append(all, r.Data...)
		if !r.HasMore {
			continue
		}
		next, pieces := advance(r.cursor, r.Data), 1
		if len(active)+1 < max(cursors*2/3, 2) && next.amongBusiest(active) {
			pieces = cursors - len(active)
		}
		for _, c := range next.cut(pieces) {
			start(c)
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

func (c cursor) amongBusiest(others map[cursor]bool) bool {
	for other := range others {
		if other.pagesLeft > 2*c.pagesLeft {
			return false
		}
	}
	return true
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
