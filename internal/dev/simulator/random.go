package simulator

import (
	"math/rand/v2"
	"time"

	"github.com/cespare/xxhash/v2"
)

// random belongs to one sale or one run, so that its choices do not depend on how goroutines interleave.
type random struct{ *rand.Rand }

func newRandom(seed uint64, owner string) random {
	return random{rand.New(rand.NewPCG(seed, xxhash.Sum64String(owner)))}
}

func (d random) fork() random     { return random{rand.New(rand.NewPCG(d.Uint64(), d.Uint64()))} }
func (d random) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d random) between(least, most time.Duration) time.Duration {
	return least + time.Duration(d.Int64N(int64(most-least)))
}

func pick[T any](d random, choices ...T) T { return choices[d.IntN(len(choices))] }
