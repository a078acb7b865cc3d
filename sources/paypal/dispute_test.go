package paypal

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"payrecon/internal/sandbox/fakepaypal"
	"payrecon/sources"
)

func TestDisputesArePagedAsTheLinkSays(t *testing.T) {
	t.Parallel()
	for next, wantError := range map[string]bool{"next_page_token=a%2Bb": false, "page=2&page_size=50": false, "cursor=x": false, "": true} {
		account := fakepaypal.New(fakepaypal.Options{})
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.URL.Path != disputesPath:
				account.ServeHTTP(w, r)
			case r.URL.RawQuery == next:
				fmt.Fprint(w, `{"items":[{"dispute_id":"second"}]}`)
			default:
				fmt.Fprintf(w, `{"items":[{"dispute_id":"first"}],"links":[{"rel":"next","href":"http://127.0.0.1:1%s?%s"}]}`, disputesPath, next)
			}
		}))
		t.Cleanup(server.Close)
		provider, err := open(server.URL, sources.Env{Now: time.Now})
		if err != nil {
			t.Fatal(err)
		}
		listed, err := provider.(*Provider).listDisputes(t.Context(), time.Now())
		if (err != nil) != wantError || err == nil && (len(listed) != 2 || listed[1].ID != "second") {
			t.Errorf("with the link %q: %+v, %v", next, listed, err)
		}
	}
}
