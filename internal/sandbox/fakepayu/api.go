package fakepayu

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	tokenSeconds = 43199
	timeLayout   = "2006-01-02T15:04:05.000-07:00"
)

type object = map[string]any

var success = object{"statusCode": "SUCCESS", "statusDesc": "Request processing successful"}

func (a *Account) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Date", a.now().UTC().Format(http.TimeFormat))
	a.routes.ServeHTTP(w, r)
}

func (a *Account) route() {
	a.routes = http.NewServeMux()
	for pattern, answer := range map[string]func(*http.Request) (int, any){
		"POST /pl/standard/user/oauth/authorize": a.token,
		"GET /api/v2_1/orders/{id}":              a.authorized(a.order),
		"GET /api/v2_1/orders/{id}/refunds":      a.authorized(a.refunds),
		"GET /api/v2_1/payouts/{id}":             a.authorized(a.payout),
	} {
		a.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			a.mu.Lock()
			status, body := answer(r)
			a.mu.Unlock()
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(body)
		})
	}
}

func (a *Account) token(r *http.Request) (int, any) {
	if r.PostFormValue("grant_type") != "client_credentials" || r.PostFormValue("client_id") != PosID || r.PostFormValue("client_secret") != ClientSecret {
		return http.StatusUnauthorized, object{"error": "invalid_client", "error_description": "Bad client credentials"}
	}
	token := "3e5cac39-" + a.nextID()
	a.tokens[token] = a.now().Add(tokenSeconds * time.Second)
	return http.StatusOK, object{"access_token": token, "token_type": "bearer", "expires_in": tokenSeconds, "grant_type": "client_credentials"}
}

// authorized answers 404 where find gives nil.
func (a *Account) authorized(find func(id string) any) func(*http.Request) (int, any) {
	failure := func(code, description string) object {
		return object{"status": object{"statusCode": code, "statusDesc": description}}
	}
	return func(r *http.Request) (int, any) {
		if !a.now().Before(a.tokens[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]) {
			return http.StatusUnauthorized, failure("UNAUTHORIZED", "Invalid access token")
		}
		if r.Header.Get("Content-Type") != "application/json" {
			return http.StatusBadRequest, failure("ERROR_SYNTAX", "Content-Type is required")
		}
		if found := find(r.PathValue("id")); found != nil {
			return http.StatusOK, found
		}
		return http.StatusNotFound, failure("DATA_NOT_FOUND", "Could not find data for given criteria.")
	}
}

func (a *Account) order(id string) any {
	o := a.orders[id]
	if o == nil {
		return nil
	}
	amount := strconv.FormatInt(o.amount, 10)
	reply := object{"status": success, "orders": []object{{
		"orderId": o.ID, "extOrderId": o.extOrderID, "orderCreateDate": o.created.In(a.zone).Format(timeLayout),
		"notifyUrl": "https://shop.example/webhooks/payu", "customerIp": "192.0.2.1", "merchantPosId": PosID, "description": "Order",
		"currencyCode": o.currency, "totalAmount": amount, "status": o.status, "payMethod": object{"type": o.method, "amount": amount},
		"products": []object{{"name": "Goods", "unitPrice": amount, "quantity": "1"}},
	}}}
	if o.TransID != "" {
		reply["properties"] = []object{{"name": "PAYMENT_ID", "value": o.TransID}}
	}
	return reply
}

func (a *Account) refunds(id string) any {
	o := a.orders[id]
	if o == nil {
		return nil
	}
	refunds := []object{}
	for _, r := range o.refunds {
		at := r.at.In(a.zone).Format(timeLayout)
		refunds = append(refunds, object{
			"refundId": r.id, "amount": strconv.FormatInt(r.amount, 10), "currencyCode": o.currency,
			"creationDateTime": at, "statusDatetime": at, "status": r.status,
		})
	}
	return refunds
}

func (a *Account) payout(id string) any {
	p := a.payouts[id]
	if p == nil {
		return nil
	}
	return object{"status": success, "payout": object{"payoutId": p.ID, "amount": p.amount, "status": p.status}}
}
