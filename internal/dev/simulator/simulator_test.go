package simulator

import (
	"flag"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"testing"

	"payrecon/reconcile"
)

var (
	seeds = flag.Uint64("seeds", 0, "how many full simulations TestSoak runs")
	first = flag.Uint64("first", 1, "the first seed")
	shown = flag.Int("runs", 8, "how many of the last runs a failure prints")
	only  = flag.String("lie", "", "the only lie that TestSoak tells, or none")
)

func simulate(t *testing.T, seeds []uint64, options Options) Totals {
	var mu sync.Mutex
	totals := NewTotals()
	t.Run("seed", func(t *testing.T) {
		for _, seed := range seeds {
			t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
				t.Parallel()
				Simulate(t, seed, options, func(one Totals) {
					mu.Lock()
					defer mu.Unlock()
					totals.Add(one)
				})
			})
		}
	})
	return totals
}

func TestAFewSeeds(t *testing.T) {
	// Between them, these have both stores, both providers, a bank, Checkout, schedules and a quiet shop.
	totals := simulate(t, []uint64{1, 3, 6}, Options{Faulty: len(faults), Sound: len(soundSales), Lies: Lies(), RunsShown: *shown})
	if totals.AllClears == 0 || totals.LookUps == 0 {
		t.Errorf("%d outputs said \"All clear\" and %d orders were looked up, so a check was never made", totals.AllClears, totals.LookUps)
	}
	// A simulation closes no month, and is shorter than the horizon.
	outOfReach := []string{"fee_overcharge", "balance_mismatch", "not_checked"}
	for _, kind := range reconcile.Kinds {
		if totals.Found[string(kind)] == 0 && !slices.Contains(outOfReach, string(kind)) {
			t.Errorf("no fault of the kind %s was found; each kind needs a scenario", kind)
		}
	}
}

func soakOptions() Options { return Options{Faulty: 100, Sound: 55, Lies: Lies(), RunsShown: *shown} }

// In these seeds a run is cut off between storing the case of a shipped order that has gone, and dropping its watch.
func TestCaseOfALostOrderIsOpenedOnce(t *testing.T) {
	if totals := simulate(t, []uint64{583, 764}, soakOptions()); totals.Found[string(reconcile.PaidWithoutPayment)] == 0 {
		t.Error("no order was found paid without a payment")
	}
}

// In this seed a dry run stalls while a real one finishes.
func TestOvertakenDryRunMissesNothing(t *testing.T) {
	if totals := simulate(t, []uint64{405}, soakOptions()); totals.Found[string(reconcile.InvalidRecord)] == 0 {
		t.Error("no invalid record was found")
	}
}

func TestSoak(t *testing.T) {
	if *seeds == 0 {
		t.Skip("run by `make soak`")
	}
	defer debug.SetGCPercent(debug.SetGCPercent(800))
	options := soakOptions()
	if *only != "" {
		if *only != "none" && !slices.Contains(options.Lies, *only) {
			t.Fatalf("there is no lie %q; choose none or one of %q", *only, options.Lies)
		}
		options.Lies = []string{*only}
	}
	var all []uint64
	for n := range *seeds {
		all = append(all, *first+n)
	}
	totals := simulate(t, all, options)
	if err := totals.Print(os.Stdout); err != nil {
		t.Error(err)
	}
}
