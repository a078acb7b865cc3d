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
type retries struct {
	failures, throttles int
	renewed             bool // the access token
}

// verdict is a failure of which it is already known whether another try can help.
type verdict struct {
	err   error
	retry bool
}

func (v *verdict) Error() string { return v.err.Error() }
func (v *verdict) Unwrap() error { return v.err }

// next says whether to try again after err, and how long to wait first.
func (r *retries) next(err error, retryHeader string) (wait time.Duration, again bool) {
	known, decided := errors.AsType[*verdict](err)
	if _, misshapen := errors.AsType[*json.UnmarshalTypeError](err); misshapen || decided && !known.retry {
		return 0, false
	}
	count, limit := &r.failures, maxFailures
	if failure, ok := errors.AsType[*StatusError](err); ok {
		if failure.Status == http.StatusTooManyRequests {
			count, limit = &r.throttles, maxThrottles
		}
		wait = failure.retryAfter()
		if !decided && !failure.passing(retryHeader) || wait > maxRetryAfter {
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
