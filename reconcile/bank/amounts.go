package bank

import (
	"sort"
	"time"

	"payrecon/reconcile"
)

// byAmount has lines under their amount without its sign, the oldest first.
type byAmount map[reconcile.Money][]*line

func (b byAmount) add(l *line) { b[l.money()] = append(b[l.money()], l) }

// before returns the last few lines of l's amount, up to its day and no further back than reach.
func (b byAmount) before(l *line, reach time.Duration) []*line {
	return lastBefore(b[l.money()], l, reach)
}

func lastBefore(lines []*line, l *line, reach time.Duration) []*line {
	lines = bookedSince(lines, l.BookedAt.Add(-reach))
	end := sort.Search(len(lines), func(i int) bool { return lines[i].BookedAt.After(l.BookedAt) })
	return lines[max(0, end-mostOfAPrice):end]
}

func bookedSince(lines []*line, since time.Time) []*line {
	return lines[sort.Search(len(lines), func(i int) bool { return !lines[i].BookedAt.Before(since) }):]
}
