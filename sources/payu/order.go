package payu

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"payrecon/reconcile"
	"payrecon/sources"
)

const completed = "COMPLETED"

// PENDING is Created because an order stays so while the buyer is at the bank, and for days after they left.
// REJECTED is Authorized because the buyer's money is held, and PayU's own plugins still offer to collect or return it.
var statuses = map[string]reconcile.Status{
	"NEW": reconcile.Created, "PENDING": reconcile.Created, "WAITING_FOR_CONFIRMATION": reconcile.Authorized,
	completed: reconcile.Succeeded, "CANCELED": reconcile.Canceled, "REJECTED": reconcile.Authorized,
}

var refundStatuses = map[string]reconcile.Status{"PENDING": reconcile.Pending, "FINALIZED": reconcile.Succeeded, "CANCELED": reconcile.Failed}

type order struct {
	OrderID     string `json:"orderId"`
	ExtOrderID  string `json:"extOrderId"`
	PosID       string `json:"merchantPosId"`
	Status      string `json:"status"`
	TotalAmount string `json:"totalAmount"`
	Currency    string `json:"currencyCode"`
	Created     string `json:"orderCreateDate"`
	Buyer       struct {
		ExtCustomerID string `json:"extCustomerId"`
	} `json:"buyer,omitzero"`
	PayMethod struct {
		Type string `json:"type"`
	} `json:"payMethod,omitzero"`
}

type property struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// retrieved is an order as PayU answered for it.
type retrieved struct {
	order
	raw        json.RawMessage
	properties []property
}

// transID is the id that statements use, or blank.
func (r *retrieved) transID() string {
	for _, p := range r.properties {
		if p.Name == "PAYMENT_ID" {
			return p.Value
		}
	}
	return ""
}

type refund struct {
	RefundID string `json:"refundId"`
	Status   string `json:"status"`
	Amount   string `json:"amount"`
	Created  string `json:"creationDateTime"`
	Changed  string `json:"statusDatetime"`
}

func explain(body []byte) (code, message string) {
	var failure struct {
		Status struct {
			Code        string `json:"statusCode"`
			Description string `json:"statusDesc"`
		} `json:"status"`
		OAuthCode        string `json:"error"`
		OAuthDescription string `json:"error_description"`
	}
	_ = json.Unmarshal(body, &failure) // any other body has no message
	code = cmp.Or(failure.Status.Code, failure.OAuthCode)
	return code, cmp.Or(failure.Status.Description, failure.OAuthDescription, code)
}

// isAbsent tells PayU's own "not found" from a proxy's, which proves nothing.
func isAbsent(err error) bool {
	code, _ := sources.NotFound(err)
	return code == "DATA_NOT_FOUND"
}

const ordersPath = "/api/v2_1/orders/"

// order is nil if this point of sale has no such order.
func (p *Provider) order(ctx context.Context, orderID string) (*retrieved, error) {
	var reply struct {
		Orders     []json.RawMessage `json:"orders"`
		Properties []property        `json:"properties"`
	}
	err := p.client.Read(ctx, sources.Request{Path: ordersPath + orderID, Endpoint: "orders"}, &reply)
	if isAbsent(err) {
		return nil, nil // not found is no error
	} else if err != nil {
		return nil, err
	}
	for _, raw := range reply.Orders {
		found := &retrieved{raw: raw, properties: reply.Properties}
		switch err := json.Unmarshal(raw, &found.order); {
		case err != nil:
			return nil, fmt.Errorf("read order %s: %w", orderID, err)
		case found.OrderID != orderID:
		case found.PosID != "" && found.PosID != p.settings.PosID:
			return nil, nil // it counts under the account of its own point of sale
		default:
			return found, nil
		}
	}
	return nil, fmt.Errorf("read order %s: the reply does not hold it", orderID)
}

func (p *Provider) refunds(ctx context.Context, orderID string) ([]refund, error) {
	var reply struct {
		Refunds []refund `json:"refunds"`
	}
	err := p.client.ReadWith(ctx, sources.Request{Path: ordersPath + orderID + "/refunds", Endpoint: "refunds"}, func(body []byte) error {
		// The specification shows a bare array, and clients report an object.
		if bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")) {
			return json.Unmarshal(body, &reply.Refunds)
		}
		return json.Unmarshal(body, &reply)
	})
	switch {
	case isAbsent(err):
		return nil, nil
	case err == nil && reply.Refunds == nil:
		return nil, fmt.Errorf("read the refunds of order %s: the reply has no list", orderID)
	}
	return reply.Refunds, err
}

// payment goes by the statements' id where there are any, so that both readings of it are one payment.
func (p *Provider) payment(o *retrieved, refunds []refund) *reconcile.Payment {
	out := &reconcile.Payment{
		ID: o.OrderID, OrderRef: p.settings.OrderIDSeparator.OrderRef(o.ExtOrderID),
		CustomerID: o.Buyer.ExtCustomerID, Status: statuses[o.Status], RawStatus: o.Status,
	}
	if transID := o.transID(); transID != "" && p.statements != nil {
		out.ID, out.AltIDs = transID, []string{o.OrderID}
	} else if transID != "" {
		out.AltIDs = []string{transID}
	}
	check := func(ok bool, field, text, reason string) bool {
		if !ok && out.Invalid == "" {
			out.Invalid = fmt.Sprintf("%s %q: %s", field, text, reason)
		}
		return ok
	}
	// PayU counts every currency in hundredths.
	amount := func(field, text string) reconcile.Amount {
		hundredths, err := strconv.ParseInt(text, 10, 64)
		if !check(err == nil, field, text, "not a number of hundredths") {
			return reconcile.Amount{}
		}
		return reconcile.MinorUnits(hundredths, 2)
	}
	date := func(field, text string) time.Time {
		at, err := time.Parse(time.RFC3339, text)
		// Clients report a refund's time in milliseconds.
		if millis, notNumber := strconv.ParseInt(text, 10, 64); notNumber == nil {
			at = time.UnixMilli(millis)
			err = nil
		}
		if check(err == nil || text == "", field, text, "not a time") && at.After(out.ChangedAt) {
			out.ChangedAt = at.UTC()
		}
		return at.UTC()
	}

	var err error
	out.Currency, err = reconcile.ParseCurrency(o.Currency)
	check(err == nil, "currencyCode", o.Currency, "not an ISO 4217 code")
	check(out.Status != reconcile.Unknown, "status", o.Status, "not known")
	out.Amount = amount("totalAmount", o.TotalAmount)
	out.CreatedAt = date("orderCreateDate", o.Created)
	for _, r := range refunds {
		refund := reconcile.Refund{ID: r.RefundID, Status: refundStatuses[r.Status], Amount: amount("refund amount", r.Amount).Abs()}
		refund.At = date("refund time", cmp.Or(r.Changed, r.Created))
		if refund.Status == reconcile.Succeeded {
			out.Refunded = out.Refunded.Add(refund.Amount)
		}
		if check(refund.Status != reconcile.Unknown, "refund status", r.Status, "not known") {
			out.Refunds = append(out.Refunds, refund)
		}
	}
	if o.Status == completed {
		out.Captured = out.Amount
		out.MayBePartial = o.PayMethod.Type == "CARD_TOKEN"
		out.Status = out.PaidStatus()
	}
	return out
}
