package fakestripe

import (
	"io"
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
	if response.ContentLength > int64(recorder.Body.Len()) {
		response.Body = io.NopCloser(io.MultiReader(response.Body, cutLine{}))
	}
	return response, nil
}

// cutLine ends a body that is shorter than its declared length, as a socket would.
type cutLine struct{}

func (cutLine) Read([]byte) (int, error) { return 0, io.ErrUnexpectedEOF }
