package fakestripe

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

var noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

func atNoon() time.Time { return noon }

// reply is a decoded answer, read by paths such as "data.0.id".
type reply struct {
	status int
	body   json.RawMessage
}

func (r reply) at(path string) string {
	value := r.body
	for step := range strings.SplitSeq(path, ".") {
		var fields map[string]json.RawMessage
		var items []json.RawMessage
		var index int
		switch {
		case json.Unmarshal(value, &items) == nil && json.Unmarshal([]byte(step), &index) == nil && index < len(items):
			value = items[index]
		case json.Unmarshal(value, &fields) == nil && fields[step] != nil:
			value = fields[step]
		default:
			return "absent"
		}
	}
	return strings.Trim(string(value), `"`)
}

// column returns one field of each listed object.
func (r reply) column(field string) string {
	var list struct{ Data []json.RawMessage }
	_ = json.Unmarshal(r.body, &list)
	values := make([]string, len(list.Data))
	for i, item := range list.Data {
		values[i] = reply{body: item}.at(field)
	}
	return strings.Join(values, " ")
}

// want checks assertions of the form path=value.
func (r reply) want(t *testing.T, assertions ...string) {
	t.Helper()
	for _, assertion := range assertions {
		if path, want, _ := strings.Cut(assertion, "="); r.at(path) != want {
			t.Errorf("%s is %s, want %s, in %s", path, r.at(path), want, r.body)
		}
	}
}

func call(s *Server, method, target, key, account string) reply {
	request, recorder := httptest.NewRequest(method, target, nil), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+key)
	request.Header.Set("Stripe-Account", account)
	s.ServeHTTP(recorder, request)
	return reply{recorder.Code, recorder.Body.Bytes()}
}

func get(s *Server, path string) reply { return call(s, http.MethodGet, "/v1/"+path, LiveKey, "") }

func same[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestKeysAndAccountsSeeOnlyTheirOwn(t *testing.T) {
	s := New(Options{Now: atNoon})
	s.Pay(noon, 1, "eur")
	s.TestMode().Pay(noon, 2, "eur")
	s.Connected("acct_1").Pay(noon, 3, "eur")
	list := func(key, account string) reply { return call(s, http.MethodGet, "/v1/payment_intents", key, account) }

	list(LiveKey, "").want(t, "data.0.amount=1", "data.0.livemode=true", "data.1=absent")
	list(TestKey, "").want(t, "data.0.amount=2", "data.0.livemode=false", "data.1=absent")
	list(LiveKey, "acct_1").want(t, "data.0.amount=3", "data.1=absent")
	list(LiveKey, "acct_2").want(t, "error.code=account_invalid")
	call(s, http.MethodGet, "/v1/events", LiveKey, "acct_1").want(t, "data.0.account=acct_1")

	refused := list("sk_live_wrong1234", "")
	same(t, "status", refused.status, http.StatusUnauthorized)
	refused.want(t, "error.message=Invalid API Key provided: sk_live_*****1234")
}
