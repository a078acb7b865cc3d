package simulator

import (
	"math/rand/v2"
	"time"

	"github.com/cespare/xxhash/v2"
)

// dice belong to one sale or one run, so that what it rolls does not depend on how goroutines interleave.
type dice struct{ *rand.Rand }

func newDice(seed uint64, owner string) dice {
	return dice{rand.New(rand.NewPCG(seed, xxhash.Sum64String(owner)))}
}

func (d dice) fork() dice       { return dice{rand.New(rand.NewPCG(d.Uint64(), d.Uint64()))} }
func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d dice) between(least, most time.Duration) time.Duration {
	return least + time.Duration(d.Int64N(int64(most-least)))
}

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }
