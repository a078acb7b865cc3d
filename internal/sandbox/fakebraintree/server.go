// Package fakebraintree is a stateful Braintree on loopback, written from its GraphQL schema and its SDK's use of the XML gateway.
// It answers searches for payments and disputes, with whole nodes whatever the query selects.
package fakebraintree

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"sync"
	"time"
)

const (
	MerchantID  = "fakemerchant0000"
	PublicKey   = "fakepublickey000"
	PrivateKey  = "fake0private0key0of0the0sandbox0"
	maxPageSize = 50
)

type Options struct {
	ResultCap int              // 50,000 if zero
	Now       func() time.Time // dates the replies; the real clock if nil
}

// Server is given the time of every change. It is safe for concurrent use.
type Server struct {
	*httptest.Server
	resultCap int
	now       func() time.Time

	mu            sync.Mutex
	transactions  []*Transaction
	disputes      []*Dispute
	subscriptions []*Subscription
	unused        map[string]string // the currency of each merchant account that no sale names
	hidden        []string
	faults        []Fault
	requests      int
}

// Fault is a reply given in place of the right one.
type Fault struct {
	Status int
	Body   string
}

// Error is how GraphQL fails: under HTTP 200.
func Error(class, message string) Fault {
	return Fault{http.StatusOK, fmt.Sprintf(`{"data":null,"errors":[{"message":%q,"extensions":{"errorClass":%q}}]}`, message, class)}
}

var (
	Throttled = Error("RESOURCE_LIMIT", "Too many requests.")
	TimedOut  = Fault{http.StatusUnprocessableEntity, "<unprocessable-entity><reason>timeout</reason></unprocessable-entity>"}
)

func Start(options Options) *Server {
	if options.Now == nil {
		options.Now = time.Now
	}
	s := &Server{resultCap: cmp.Or(options.ResultCap, 50_000), now: options.Now, unused: map[string]string{}}
	mux := http.NewServeMux()
	mux.Handle("POST /graphql", s.serving("application/json", s.answer))
	mux.Handle("POST /merchants/{merchant}/{resource}/{step}", s.serving("application/xml", s.answerInXML))
	mux.Handle("GET /merchants/{merchant}/merchant_accounts/", s.serving("application/xml", s.listMerchantAccounts))
	s.Server = httptest.NewServer(mux)
	return s
}

func (s *Server) serving(contentType string, answer func(r *http.Request, authentic bool) Fault) http.HandlerFunc {
	reply := func(r *http.Request) Fault {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.requests++
		if len(s.faults) > 0 {
			fault := s.faults[0]
			s.faults = s.faults[1:]
			return fault
		}
		public, private, _ := r.BasicAuth()
		return answer(r, public == PublicKey && private == PrivateKey)
	}
	return func(w http.ResponseWriter, r *http.Request) {
		given := reply(r)
		w.Header().Set("Date", s.now().UTC().Format(http.TimeFormat))
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(given.Status)
		_, _ = w.Write([]byte(given.Body))
	}
}

// Fail answers the next requests with the faults, one each.
func (s *Server) Fail(faults ...Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = faults
}

func (s *Server) Requests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

var (
	searchField = regexp.MustCompile(`(\w+): (payments|disputes)\(input: \$(\w+), first: (\d+), after: \$(\w+)\)`)
	idField     = regexp.MustCompile(`(\w+): idFromLegacyId\(legacyId: \$(\w+), type: TRANSACTION\)`)
)

func (s *Server) answer(r *http.Request, authentic bool) Fault {
	var request struct {
		Query     string
		Variables map[string]json.RawMessage
	}
	err := json.NewDecoder(r.Body).Decode(&request)
	switch {
	case !authentic:
		return Error("AUTHENTICATION", "Authentication credentials are invalid.")
	case err != nil || r.Header.Get("Braintree-Version") == "" || r.Header.Get("Content-Type") != "application/json":
		return Error("VALIDATION", "Send JSON, with a Braintree-Version header.")
	}
	data, err := s.execute(request.Query, request.Variables)
	if err != nil {
		return Error("VALIDATION", err.Error())
	}
	body, err := json.Marshal(object{"data": data})
	if err != nil {
		return Error("INTERNAL", err.Error())
	}
	return Fault{http.StatusOK, string(body)}
}

func (s *Server) execute(query string, variables map[string]json.RawMessage) (object, error) {
	text := func(name string) (value string) {
		_ = json.Unmarshal(variables[name], &value) // an absent variable is null
		return value
	}
	data, search := object{}, object{}
	for _, field := range idField.FindAllStringSubmatch(query, -1) {
		data[field[1]] = globalID("transaction", text(field[2]))
	}
	for _, field := range searchField.FindAllStringSubmatch(query, -1) {
		var in input
		decoder := json.NewDecoder(bytes.NewReader(variables[field[3]]))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&in); err != nil {
			return nil, fmt.Errorf("variable %s: %w", field[3], err)
		}
		first, _ := strconv.Atoi(field[4])
		first = min(first, maxPageSize)
		data["search"] = search
		if field[2] == "payments" {
			search[field[1]] = connection(s.transactions, &in, s.resultCap, first, text(field[5]))
		} else {
			search[field[1]] = connection(s.disputes, &in, s.resultCap, first, text(field[5]))
		}
	}
	return data, nil
}
