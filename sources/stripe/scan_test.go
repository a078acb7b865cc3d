package stripe

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/time/rate"
)

// The clock is synctest's, so the durations are exact whatever the machine's load.
func TestScanReadsEverythingOnceNearTheRateLimit(t *testing.T) {
	const count, week = 20000, 7 * day
	for name, created := range map[string]func(r *rand.Rand) int64{
		"even":               func(r *rand.Rand) int64 { return r.Int64N(week) },
		"one hour":           func(r *rand.Rand) int64 { return 3*day + r.Int64N(hour) },
		"500 in each second": func(r *rand.Rand) int64 { return 3*day + r.Int64N(40) },
		"office hours":       func(r *rand.Rand) int64 { return r.Int64N(7)*day + r.Int64N(8*hour) },
		"a sale in a quiet week": func(r *rand.Rand) int64 {
			if r.IntN(10) == 0 {
				return r.Int64N(week)
			}
			return 2*day + r.Int64N(hour)
		},
		"a sale that fades": func(r *rand.Rand) int64 {
			if r.IntN(10) == 0 {
				return r.Int64N(week)
			}
			return 2*day + int64(r.ExpFloat64()*float64(hour))
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				random := rand.New(rand.NewPCG(1, 2))
				objects := make([]*object, count)
				for i := range objects {
					objects[i] = &object{Created: created(random)}
				}
				slices.SortFunc(objects, func(a, b *object) int { return cmp.Compare(b.Created, a.Created) })
				for i, o := range objects {
					o.ID = strconv.Itoa(i + 1)
				}
				before := func(t int64) int {
					i, _ := slices.BinarySearchFunc(objects, t-1, func(o *object, t int64) int { return cmp.Compare(t, o.Created) })
					return i
				}
				limiter, start := rate.NewLimiter(20, 1), time.Now()
				all, err := scan(t.Context(), []span{{0, week}}, func() int { return 7 }, func(ctx context.Context, c cursor) (page[*object], error) {
					time.Sleep(time.Duration(week - c.To)) // under a millisecond, to order the cursors that start together
					err := limiter.Wait(ctx)
					time.Sleep(300 * time.Millisecond)
					after, _ := strconv.Atoi(c.after)
					rest := objects[max(after, before(c.To)):before(c.From)]
					return page[*object]{Data: rest[:min(len(rest), pageSize)], HasMore: len(rest) > pageSize}, err
				})
				seen := map[*object]bool{}
				for _, o := range all {
					seen[o] = true
				}
				if err != nil || len(all) != count || len(seen) != count {
					t.Errorf("read %d objects, %d distinct: %v", len(all), len(seen), err)
				}
				if time.Since(start) > 11500*time.Millisecond {
					t.Errorf("took %v; the limit allows 10 s", time.Since(start))
				}
			})
		})
	}
}
