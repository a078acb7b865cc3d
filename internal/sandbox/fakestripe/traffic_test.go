package fakestripe

import (
	"errors"
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

func TestLimitsAndLatency(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const latency = 100 * time.Millisecond
		s := New(Options{Latency: latency, EndpointLimit: 2, GlobalLimit: 3})
		for i, step := range []struct {
			path   string
			status int
		}{{"charges", 200}, {"charges", 200}, {"charges", 429}, {"refunds", 200}, {"disputes", 429}} {
			get(s, step.path+"?limit=1")
			logged := s.Requests()[i]
			same(t, step.path, logged.Status, step.status)
			same(t, "request", logged.Path+"?"+logged.Query.Encode(), "/v1/"+step.path+"?limit=1")
			same(t, "latency", logged.End.Sub(logged.Start), latency)
		}
		time.Sleep(time.Second)
		same(t, "a second later", get(s, "charges").status, http.StatusOK)
	})
}

func TestHookChangesTheWorldOrTakesOver(t *testing.T) {
	s := New(Options{})
	s.SetHook(func(w http.ResponseWriter, r *http.Request) bool {
		s.Pay(noon, 7, "eur")
		return r.URL.Path == "/v1/refunds" && Fail(w, http.StatusInternalServerError)
	})
	get(s, "charges").want(t, "data.0.amount=7")
	get(s, "refunds").want(t, "error.type=api_error")
}

func TestCutOffFailsTheReadWithOrWithoutASocket(t *testing.T) {
	s := Start(Options{})
	defer s.Close()
	s.SetHook(s.CutOff)
	for _, client := range []*http.Client{{}, Direct(s)} {
		response, err := client.Get(s.URL + "/v1/charges")
		if err != nil {
			t.Fatal(err)
		}
		if _, err := io.ReadAll(response.Body); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("reading gave %v", err)
		}
		response.Body.Close()
	}
}
