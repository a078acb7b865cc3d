package fakeprzelewy24

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

type object = map[string]any

const method = 154 // BLIK

func (a *Account) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Date", a.options.Now().UTC().Format(http.TimeFormat))
	a.routes.ServeHTTP(w, r)
}

func (a *Account) route() {
	a.routes = http.NewServeMux()
	for _, route := range []struct {
		pattern  string
		disabled bool
		answer   func(*http.Request) (int, object)
	}{
		{"GET /api/v1/transaction/by/sessionId/{id}", false, a.transaction},
		{"PUT /api/v1/transaction/verify", false, a.verify},
		{"GET /api/v1/refund/by/orderId/{id}", a.options.NoRefunds, a.refundsOf},
		{"GET /api/v1/report/history", a.options.NoHistory, a.history},
		{"GET /api/v1/report/history/{token}", a.options.NoHistory, a.nextPage},
		{"GET /api/v1/report/batch/details", a.options.NoBatchDetails, a.batchDetails},
		{"GET /api/v1/report/batch/details/{token}", a.options.NoBatchDetails, a.nextPage},
	} {
		a.routes.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) {
			status, body := failure(http.StatusUnauthorized, "Incorrect authentication")
			if user, key, _ := r.BasicAuth(); user == strconv.Itoa(PosID) && key == APIKey && !route.disabled {
				a.mu.Lock()
				status, body = route.answer(r)
				a.mu.Unlock()
			}
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(body)
		})
	}
}

func failure(status int, message string) (int, object) {
	if status == http.StatusNotFound {
		return status, object{"error": message, "responseCode": 0}
	}
	return status, object{"error": message, "code": status}
}

func found(data object) (int, object) { return http.StatusOK, object{"data": data, "responseCode": 0} }

func (a *Account) format(at time.Time, layout string) string {
	if at.IsZero() {
		return ""
	}
	return at.In(a.zone).Format(layout)
}

const minuteLayout = "200601021504"

func (a *Account) transaction(r *http.Request) (int, object) {
	t := a.bySession[r.PathValue("id")]
	if t == nil {
		return failure(http.StatusNotFound, "Transaction not found")
	}
	return found(object{
		"statement": "p24-A12-B34-C56", "orderId": t.OrderID, "sessionId": t.sessionID, "status": t.status, "amount": t.amount,
		"currency": t.currency, "date": a.format(t.registered, minuteLayout), "dateOfTransaction": a.format(t.paid, minuteLayout),
		"clientEmail": "buyer@shop.example", "paymentMethod": method, "batchId": t.batchID, "fee": strconv.FormatInt(t.fee(), 10),
	})
}

func (a *Account) refundsOf(r *http.Request) (int, object) {
	t := a.byOrderID[r.PathValue("id")]
	if t == nil || len(t.refunds) == 0 {
		return failure(http.StatusNotFound, "Transaction not found")
	}
	var refunds []object
	for _, each := range t.refunds {
		refunds = append(refunds, object{
			"batchId": each.batchID, "requestId": fmt.Sprint("request-", each.id), "date": a.format(each.at, minuteLayout),
			"status": each.status, "amount": each.amount,
		})
	}
	return found(object{"orderId": t.OrderID, "sessionId": t.sessionID, "amount": t.amount, "currency": t.currency, "refunds": refunds})
}

func (a *Account) verify(r *http.Request) (int, object) {
	var asked struct {
		MerchantID, PosID, Amount, OrderID int64
		SessionID, Currency, Sign          string
	}
	err := json.NewDecoder(r.Body).Decode(&asked)
	t := a.byOrderID[strconv.FormatInt(asked.OrderID, 10)]
	if err != nil || t == nil || t.status != Unverified && t.status != Verified || asked.MerchantID != PosID || asked.PosID != PosID ||
		asked.SessionID != t.sessionID || asked.Amount != t.amount || asked.Currency != t.currency ||
		asked.Sign != Sign(fmt.Sprintf(`"sessionId":%q,"orderId":%d,"amount":%d,"currency":%q`, t.sessionID, t.OrderID, t.amount, t.currency), CRC) {
		return failure(http.StatusBadRequest, "Invalid input data")
	}
	if t.status == Unverified {
		t.status = Verified
		t.verified = a.options.Now()
	}
	return found(object{"status": "success"})
}
