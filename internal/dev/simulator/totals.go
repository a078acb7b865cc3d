package simulator

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"
)

// Totals count what happened in some simulations.
type Totals struct {
	Seeds, Sales, Runs int
	// OnPostgres, WithQvard, WithBank and Quiet count seeds.
	OnPostgres, WithQvard, WithBank, Quiet int
	// AllClears are the outputs that said so, and LookUps the answers of `payrecon order` that were compared with a run.
	AllClears, LookUps int
	// Fixes reached the shop. Those Outdated were right when re-read, and no longer on arrival.
	// Those Misled were re-read from a stalled copy of the orders.
	Fixes, Outdated, Misled int
	// Repeats are summaries that Slack got twice, because a run could not record that it had posted.
	Repeats int

	Planted, Found map[string]int // by kind
	Disturbances   map[string]int // only those that happened
	Lies           map[string]int // nights, statements, or seeds for a lie that is told by scenarios
	Kills          map[string]int // by step
}

func NewTotals() Totals {
	return Totals{Planted: map[string]int{}, Found: map[string]int{}, Disturbances: map[string]int{}, Lies: map[string]int{}, Kills: map[string]int{}}
}

func (t *Totals) Add(more Totals) {
	t.Seeds += more.Seeds
	t.Sales += more.Sales
	t.Runs += more.Runs
	t.OnPostgres += more.OnPostgres
	t.WithQvard += more.WithQvard
	t.WithBank += more.WithBank
	t.Quiet += more.Quiet
	t.AllClears += more.AllClears
	t.LookUps += more.LookUps
	t.Fixes += more.Fixes
	t.Outdated += more.Outdated
	t.Misled += more.Misled
	t.Repeats += more.Repeats
	add := func(to, from map[string]int) {
		for name, n := range from {
			to[name] += n
		}
	}
	add(t.Planted, more.Planted)
	add(t.Found, more.Found)
	add(t.Disturbances, more.Disturbances)
	add(t.Lies, more.Lies)
	add(t.Kills, more.Kills)
}

func (t *Totals) Print(to io.Writer) error {
	w := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%d seeds (%d on PostgreSQL, %d with Qvard, %d with a bank, %d quiet), %d sales, %d runs\n",
		t.Seeds, t.OnPostgres, t.WithQvard, t.WithBank, t.Quiet, t.Sales, t.Runs)
	fmt.Fprintf(w, "%d fixes arrived: %d were outdated by a change after their re-read, and %d rested on a stalled shop\n", t.Fixes, t.Outdated, t.Misled)
	fmt.Fprintf(w, "%d summaries were posted twice\n", t.Repeats)
	fmt.Fprintf(w, "%d outputs said \"All clear\"; %d answers of `order` were compared with a run\n", t.AllClears, t.LookUps)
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
	table("Lie\tTimes", t.Lies)
	table("Killed\tTimes", t.Kills)
	return w.Flush()
}
