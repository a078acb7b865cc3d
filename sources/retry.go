package sources

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

const (
	maxFailures = 5
	// Throttling is no sign of an outage, so it is retried more often than a failure.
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

// classifiedError is a failure of which it is already known whether another try can help.
type classifiedError struct {
	err   error
	retry bool
}

func (e *classifiedError) Error() string { return e.err.Error() }
func (e *classifiedError) Unwrap() error { return e.err }

// next says whether to try again after err, and how long to wait first.
func (r *retries) next(err error, retryHeader string) (wait time.Duration, again bool) {
	known, decided := errors.AsType[*classifiedError](err)
	if _, misshapen := errors.AsType[*json.UnmarshalTypeError](err); misshapen || decided && !known.retry {
		return 0, false
	}
	count, limit := &r.failures, maxFailures
	if failure, ok := errors.AsType[*StatusError](err); ok {
		if failure.Status == http.StatusTooManyRequests {
			count, limit = &r.throttles, maxThrottles
		}
		wait = failure.retryAfter()
		if !decided && !failure.temporary(retryHeader) || wait > maxRetryAfter {
			return 0, false
		}
	}
	backoff := min(firstBackoff<<*count, maxBackoff)
	*count++
	return wait + backoff/2 + rand.N(backoff/2), *count < limit
}

func (e *StatusError) temporary(retryHeader string) bool {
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

// Retry is for a request that does not go through a Client. It calls try up to so many times, and waits and gives up
// as a Client does. A reply outside 2xx is to be returned as StatusErrorOf it.
func Retry(ctx context.Context, times int, try func() error) error {
	var tries retries
	for left := times - 1; ; left-- {
		err := try()
		if err == nil {
			return nil
		}
		wait, again := tries.next(err, "")
		if !again || left == 0 || pause(ctx, wait) != nil {
			return err
		}
	}
}

func StatusErrorOf(reply *http.Response) *StatusError {
	return &StatusError{Status: reply.StatusCode, header: reply.Header}
}

func pause(ctx context.Context, wait time.Duration) error {
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
