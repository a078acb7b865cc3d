package shops

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"time"

	"payrecon/internal/sandbox/fakestripe"
)

// merchantAPI adds the calls that a shop makes to the fake Stripe, which otherwise serves only payrecon's.
type merchantAPI struct {
	stripe *fakestripe.Server

	mu       sync.Mutex
	payments map[string]*fakestripe.Payment
}

func newMerchantAPI(stripe *fakestripe.Server) *merchantAPI {
	return &merchantAPI{stripe: stripe, payments: map[string]*fakestripe.Payment{}}
}

func (m *merchantAPI) handler() http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/payment_intents", m.create)
	routes.HandleFunc("GET /v1/payment_intents/{id}", func(w http.ResponseWriter, r *http.Request) { reply(w, http.StatusOK, m.intent(r.PathValue("id"))) })
	routes.HandleFunc("POST /v1/payment_intents/{id}/capture", m.capture)
	routes.HandleFunc("POST /v1/payment_intents/{id}/cancel", m.cancel)
	routes.HandleFunc("POST /v1/refunds", m.refund)
	return routes
}

// payment returns what the shop has created, for the buyer and the dashboard to act on.
func (m *merchantAPI) payment(id string) *fakestripe.Payment {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.payments[id]
}

// intent has the fields that Medusa reads.
type intent struct {
	ID       string            `json:"id"`
	Status   string            `json:"status"`
	Amount   int64             `json:"amount"`
	Received int64             `json:"amount_received"`
	Currency string            `json:"currency"`
	Metadata map[string]string `json:"metadata"`
	Methods  []string          `json:"payment_method_types"`
	Method   struct {
		Type string `json:"type"`
	} `json:"payment_method"`
}

func (m *merchantAPI) intent(id string) intent {
	request := httptest.NewRequest(http.MethodGet, "/v1/payment_intents/"+id, nil)
	request.Header.Set("Authorization", "Bearer "+fakestripe.LiveKey)
	answer := httptest.NewRecorder()
	m.stripe.ServeHTTP(answer, request)
	var in intent
	if err := json.Unmarshal(answer.Body.Bytes(), &in); err != nil || len(in.Methods) == 0 {
		panic(fmt.Sprintf("the fake has no intent %s: %s", id, answer.Body))
	}
	in.Method.Type = in.Methods[0]
	return in
}

func (m *merchantAPI) create(w http.ResponseWriter, r *http.Request) {
	amount, _ := strconv.ParseInt(r.FormValue("amount"), 10, 64)
	options := []fakestripe.Option{fakestripe.LostWebhooks()}
	for name := range r.Form {
		if key, ok := strings.CutPrefix(name, "metadata["); ok {
			options = append(options, fakestripe.Metadata(strings.TrimSuffix(key, "]"), r.FormValue(name)))
		}
	}
	if method := r.FormValue("payment_method_types[0]"); method != "" {
		options = append(options, fakestripe.Method(method))
	}
	payment := m.stripe.Create(time.Now(), amount, r.FormValue("currency"), options...)
	m.mu.Lock()
	m.payments[payment.ID()] = payment
	m.mu.Unlock()
	reply(w, http.StatusOK, m.intent(payment.ID()))
}

func (m *merchantAPI) capture(w http.ResponseWriter, r *http.Request) {
	in := m.intent(r.PathValue("id"))
	if in.Status != "requires_capture" {
		refuseState(w, in)
		return
	}
	m.payment(in.ID).Capture(time.Now(), in.Amount)
	reply(w, http.StatusOK, m.intent(in.ID))
}

func (m *merchantAPI) cancel(w http.ResponseWriter, r *http.Request) {
	in := m.intent(r.PathValue("id"))
	if in.Status == "succeeded" || in.Status == "canceled" {
		refuseState(w, in)
		return
	}
	m.payment(in.ID).Cancel(time.Now())
	reply(w, http.StatusOK, m.intent(in.ID))
}

func (m *merchantAPI) refund(w http.ResponseWriter, r *http.Request) {
	amount, _ := strconv.ParseInt(r.FormValue("amount"), 10, 64)
	payment := m.payment(r.FormValue("payment_intent")).Refund(time.Now(), amount)
	reply(w, http.StatusOK, map[string]string{"id": payment.RefundID(), "status": "succeeded"})
}

// refuseState is Stripe's answer when an intent is past the step that was asked for. Medusa reads the intent in it.
func refuseState(w http.ResponseWriter, in intent) {
	type failure struct {
		Type   string `json:"type"`
		Code   string `json:"code"`
		Intent intent `json:"payment_intent"`
	}
	reply(w, http.StatusBadRequest, map[string]failure{"error": {"invalid_request_error", "payment_intent_unexpected_state", in}})
}

func reply[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // only a shop that has hung up fails it
}
