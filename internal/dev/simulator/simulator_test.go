package simulator

import (
	"flag"
	"os"
	"runtime/debug"
	"strconv"
	"sync"
	"testing"

	"payrecon/reconcile"
)

var (
	seeds = flag.Uint64("seeds", 0, "how many full lives TestSoak plays")
	first = flag.Uint64("first", 1, "the first seed")
)

func live(t *testing.T, from, count uint64, size Size) Totals {
	var mu sync.Mutex
	totals := NewTotals()
	t.Run("seed", func(t *testing.T) {
		for seed := from; seed < from+count; seed++ {
			t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
				t.Parallel()
				Live(t, seed, size, func(life Totals) {
					mu.Lock()
					defer mu.Unlock()
					totals.Add(life)
				})
			})
		}
	})
	return totals
}

func TestAFewLives(t *testing.T) {
	totals := live(t, 1, 3, Size{Faulty: len(faults), Sound: len(soundSales)})
	for _, kind := range reconcile.Kinds {
		if totals.Found[string(kind)] == 0 {
			t.Errorf("no fault of the kind %s was found; each kind needs a story", kind)
		}
	}
}

func TestSoak(t *testing.T) {
	if *seeds == 0 {
		t.Skip("run by `make soak`")
	}
	defer debug.SetGCPercent(debug.SetGCPercent(800))
	totals := live(t, *first, *seeds, Size{Faulty: 100, Sound: 55})
	if err := totals.Print(os.Stdout); err != nil {
		t.Error(err)
	}
}
