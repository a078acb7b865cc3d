package fakestripe

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
)

type apiError struct {
	status  int
	Type    string `json:"type"`
	Code    string `json:"code,omitempty"`
	Param   string `json:"param,omitempty"`
	Message string `json:"message"`
}

func refuse(status int, message string) *apiError {
	return &apiError{status: status, Type: "invalid_request_error", Message: message}
}

func badParam(param, message string) *apiError {
	err := refuse(http.StatusBadRequest, message)
	err.Param = param
	return err
}

// missing is a 404 for an id in the path, and a 400 for one in a parameter.
func missing(of kind, id, param string) *apiError {
	err := badParam(param, fmt.Sprintf("No such %s: '%s'", of, id)).withCode("resource_missing")
	if param == "id" {
		err.status = http.StatusNotFound
	}
	return err
}

func (e *apiError) withCode(code string) *apiError {
	e.Code = code
	return e
}

func (e *apiError) write(w http.ResponseWriter) {
	writeJSON(w, e.status, fmt.Appendf(nil, `{"error":%s}`, marshal(e)))
}

// Fail answers with Stripe's error body for the status. It returns true, for a Hook to return.
func Fail(w http.ResponseWriter, status int) bool {
	err := refuse(status, http.StatusText(status))
	switch {
	case status == http.StatusTooManyRequests:
		err.Code = "rate_limit"
	case status >= http.StatusInternalServerError:
		err.Type = "api_error"
	}
	err.write(w)
	return true
}

// CutOff serves the request, effects included, but sends only half of the body. It returns true, for a Hook to return.
func (s *Server) CutOff(w http.ResponseWriter, r *http.Request) bool {
	whole := httptest.NewRecorder()
	s.routes.ServeHTTP(whole, r)
	writeHeader(w, whole.Code, whole.Body.Len())
	_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2])
	return true
}

func writeJSON(w http.ResponseWriter, status int, body []byte) {
	writeHeader(w, status, len(body))
	_, _ = w.Write(body) // A client that has left needs no answer.
}

func writeHeader(w http.ResponseWriter, status, length int) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(length))
	w.WriteHeader(status)
}

func marshal[T any](value T) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err) // Only this package's own plain structs come here.
	}
	return encoded
}
