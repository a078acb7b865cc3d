package simulator

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"
)

// Totals count what happened in some lives.
type Totals struct {
	Seeds, Sales, Runs int
	// OnPostgres and WithQvard count seeds.
	OnPostgres, WithQvard int
	// Fixes reached the shop. Those Overtaken were right when re-read, and no longer on arrival.
	Fixes, Overtaken int
	// Repeats are summaries that Slack got twice, because a run could not record that it had posted.
	Repeats int

	Planted, Found map[string]int // by kind
	Disturbances   map[string]int // only those that struck
	Kills          map[string]int // by step
}

func NewTotals() Totals {
	return Totals{Planted: map[string]int{}, Found: map[string]int{}, Disturbances: map[string]int{}, Kills: map[string]int{}}
}

func (t *Totals) Add(more Totals) {
	t.Seeds = t.Seeds + more.Seeds
	t.Sales = t.Sales + more.Sales
	t.Runs = t.Runs + more.Runs
	t.OnPostgres, t.WithQvard = t.OnPostgres+more.OnPostgres, t.WithQvard+more.WithQvard
	t.Fixes = t.Fixes + more.Fixes
	t.Overtaken = t.Overtaken + more.Overtaken
	t.Repeats = t.Repeats + more.Repeats
	add := func(to, from map[string]int) {
		for name, n := range from {
			to[name] += n
		}
	}
	add(t.Planted, more.Planted)
	add(t.Found, more.Found)
	add(t.Disturbances, more.Disturbances)
	add(t.Kills, more.Kills)
}

func (t *Totals) Print(to io.Writer) error {
	w := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%d seeds (%d on PostgreSQL, %d with Qvard), %d sales, %d runs\n", t.Seeds, t.OnPostgres, t.WithQvard, t.Sales, t.Runs)
	fmt.Fprintf(w, "%d fixes arrived, %d of them overtaken by a change after their re-read; %d summaries were posted twice\n", t.Fixes, t.Overtaken, t.Repeats)
	table := func(heading string, columns ...map[string]int) {
		fmt.Fprint(w, "\n", heading)
		for _, name := range slices.Sorted(maps.Keys(columns[0])) {
			fmt.Fprint(w, "\n", name)
			for _, column := range columns {
				fmt.Fprint(w, "\t", column[name])
			}
		}
		fmt.Fprint(w, "\nall")
		for _, column := range columns {
			sum := 0
			for _, n := range column {
				sum += n
			}
			fmt.Fprint(w, "\t", sum)
		}
		fmt.Fprintln(w)
	}
	table("Fault\tPlanted\tFound", t.Planted, t.Found)
	table("Disturbance\tTimes", t.Disturbances)
	table("Killed\tTimes", t.Kills)
	return w.Flush()
}
