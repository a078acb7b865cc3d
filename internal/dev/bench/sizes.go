package main

import "fmt"

// smallRows is the size at which only starting up counts.
const smallRows = 100

// work is a measurement, ready to run, of data with so many rows.
type work func(rows int) func() usage

// atThreeSizes shows what the work costs for small data, for a tenth of the rows and for all, and returns the last.
func (b *bench) atThreeSizes(what string, rows int, w work) usage {
	sizes := []int{smallRows, rows / 10, rows}
	m := b.medians(w(sizes[0]), w(sizes[1]), w(sizes[2]))
	for i, size := range sizes {
		b.show(fmt.Sprintf("%s, %d rows", what, size), m[i].String())
	}
	b.atMost("  growth in time for ten times the rows", m[2].timesAsLongAs(m[1]), 11)
	return m[2]
}

// against shows another way to do the same work, and how much longer the first takes.
func (b *bench) against(measured usage, other string, contender func() usage) {
	u := b.medians(contender)[0]
	b.show("  "+other, u.String())
	b.show("    time against that", fmt.Sprintf("%.2f", measured.timesAsLongAs(u)))
}
