package sources

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

const (
	maxFailures = 5
	// Being throttled is no sign of an outage, so it gets more patience.
	maxThrottles  = 8
	firstBackoff  = 250 * time.Millisecond
	maxBackoff    = 4 * time.Second
	maxRetryAfter = time.Minute
)

// retries counts the failed tries of one request.
type retries struct{ failures, throttles int }

// next says whether to try again after err, and how long to wait first.
func (r *retries) next(err error, retryHeader string) (wait time.Duration, again bool) {
	if _, misshapen := errors.AsType[*json.UnmarshalTypeError](err); misshapen || errors.Is(err, errTooLarge) {
		return 0, false
	}
	count, limit := &r.failures, maxFailures
	if failure, ok := errors.AsType[*StatusError](err); ok {
		if failure.Status == http.StatusTooManyRequests {
			count, limit = &r.throttles, maxThrottles
		}
		if wait = failure.retryAfter(); !failure.passing(retryHeader) || wait > maxRetryAfter {
			return 0, false
		}
	}
	backoff := min(firstBackoff<<*count, maxBackoff)
	*count++
	return wait + backoff/2 + rand.N(backoff/2), *count < limit
}

func (e *StatusError) passing(retryHeader string) bool {
	if say, err := strconv.ParseBool(e.header.Get(retryHeader)); err == nil {
		return say
	}
	return e.Status == http.StatusTooManyRequests || e.Status == http.StatusRequestTimeout || e.Status >= 500
}

func (e *StatusError) retryAfter() time.Duration {
	value := e.header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(value); err == nil {
		return max(time.Until(at), 0)
	}
	return 0
}
