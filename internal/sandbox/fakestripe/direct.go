package fakestripe

import (
	"net/http"
	"net/http/httptest"
)

// Direct returns a client that calls the handler with no socket, whatever host a URL names.
// It suits both a Server and, as Options.Webhooks, a shop's handler.
func Direct(handler http.Handler) *http.Client {
	return &http.Client{Transport: directTransport{handler}}
}

type directTransport struct{ handler http.Handler }

func (t directTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	served := r.Clone(r.Context())
	if served.Body == nil {
		served.Body = http.NoBody
	}
	defer func() { _ = served.Body.Close() }()
	recorder := httptest.NewRecorder()
	t.handler.ServeHTTP(recorder, served)
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	response := recorder.Result()
	response.Request = r
	return response, nil
}
