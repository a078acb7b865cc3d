package sources

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// Each reads all the keys, as many at once as a Client allows, and returns the results in the keys' order.
// The first error ends it.
func Each[Key, Result any](ctx context.Context, keys []Key, read func(context.Context, Key) (Result, error)) ([]Result, error) {
	results := make([]Result, len(keys))
	readers, reading := errgroup.WithContext(ctx)
	readers.SetLimit(maxInFlight)
	for i := 0; i < len(keys) && reading.Err() == nil; i++ {
		readers.Go(func() (err error) {
			results[i], err = read(reading, keys[i])
			return err
		})
	}
	if err := readers.Wait(); err != nil {
		return nil, err
	}
	return results, ctx.Err()
}
