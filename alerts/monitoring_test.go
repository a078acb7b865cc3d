package alerts

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

func TestAMonitorIsTriedThreeTimesUnlessItRefuses(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		statuses []int
		err      string
	}{
		"recovers":   {[]int{503, 429, 200}, ""},
		"stays down": {[]int{503, 503, 502}, "the answer was HTTP 502"},
		"refuses":    {[]int{404}, "the answer was HTTP 404"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var bodies []string
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				bodies = append(bodies, string(body))
				w.WriteHeader(c.statuses[min(len(bodies), len(c.statuses))-1])
			}))
			request, _ := http.NewRequestWithContext(t.Context(), http.MethodPut, server.URL, strings.NewReader("metrics"))
			got := ""
			if response, err := (retryingClient{}).Do(request); err != nil {
				got = err.Error()
			} else {
				_ = response.Body.Close()
			}
			server.Close()
			if got != c.err || !slices.Equal(bodies, slices.Repeat([]string{"metrics"}, len(c.statuses))) {
				t.Errorf("got the error %q after sending %q", got, bodies)
			}
		})
	}
}
