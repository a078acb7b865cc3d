package sources

import (
	"errors"
	"fmt"
	"net/http"
	"time"
)

const (
	downloadTimeout  = 15 * time.Minute
	maxDownloadBytes = 1 << 30
	maxRedirects     = 5
)

// redirectFollower follows the redirects of a download. http.Client would pass a header such as X-API-Key to any host, and quote signed
// addresses in its errors.
type redirectFollower struct{ http.RoundTripper }

func (f redirectFollower) RoundTrip(first *http.Request) (*http.Response, error) {
	request, atHome := first, true
	for range maxRedirects + 1 {
		reply, err := f.RoundTripper.RoundTrip(request)
		if err != nil {
			return nil, err
		}
		if reply.StatusCode/100 == 2 || atHome && reply.StatusCode/100 != 3 {
			return reply, nil
		}
		_ = reply.Body.Close()
		if reply.StatusCode/100 != 3 {
			// Not a StatusError: that host's 403 or 404 says nothing of our credential, or of whether the file exists.
			return nil, fmt.Errorf("redirected to %s, which answered HTTP %d", request.URL.Host, reply.StatusCode)
		}
		next, err := reply.Location()
		if err != nil || !isSecure(next) || isLoopback(next) && !isLoopback(first.URL) {
			return nil, &classifiedError{err: errors.New("redirected to an address that is missing, unencrypted or on this machine")}
		}
		request = (&http.Request{Method: http.MethodGet, URL: next, Header: http.Header{"User-Agent": {userAgent}}}).WithContext(first.Context())
		atHome = next.Scheme == first.URL.Scheme && next.Host == first.URL.Host
		if atHome {
			request.Header = first.Header
		}
	}
	return nil, &classifiedError{err: fmt.Errorf("redirected more than %d times", maxRedirects)}
}
