package przelewy24

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha512"
	"crypto/subtle"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"payrecon/internal/secret"
	"payrecon/reconcile"
	"payrecon/sources"
)

// The two notifications have their signed fields in the order of signing. The CRC key is set only while the signature is computed.
type (
	paymentNotice struct {
		MerchantID   int64  `json:"merchantId"`
		PosID        int64  `json:"posId"`
		SessionID    string `json:"sessionId"`
		Amount       int64  `json:"amount"`
		OriginAmount int64  `json:"originAmount"`
		Currency     string `json:"currency"`
		OrderID      int64  `json:"orderId"`
		MethodID     int64  `json:"methodId"`
		Statement    string `json:"statement"`
		CRC          string `json:"crc,omitempty"`
	}
	refundNotice struct {
		OrderID     int64  `json:"orderId"`
		SessionID   string `json:"sessionId"`
		RefundsUUID string `json:"refundsUuid"`
		MerchantID  int64  `json:"merchantId"`
		Amount      int64  `json:"amount"`
		Currency    string `json:"currency"`
		Status      int    `json:"status"`
		CRC         string `json:"crc,omitempty"`
	}
)

// notice is a notification of either kind.
type notice struct {
	paymentNotice
	RefundsUUID string `json:"refundsUuid"`
	Status      int    `json:"status"`
	Sign        string `json:"sign"`
}

func parseNotice(body []byte) (n notice, err error) {
	if err := json.Unmarshal(body, &n); err != nil {
		return n, fmt.Errorf("not a Przelewy24 notification: %w", err)
	}
	if n.SessionID == "" {
		return n, errors.New("not a Przelewy24 notification: it has no sessionId")
	}
	return n, nil
}

func (n *notice) sign(key secret.Value) string {
	payment := n.paymentNotice
	payment.CRC = string(key)
	signed := compact(payment)
	if n.RefundsUUID != "" {
		signed = compact(refundNotice{n.OrderID, n.SessionID, n.RefundsUUID, n.MerchantID, n.Amount, n.Currency, n.Status, string(key)})
	}
	sum := sha512.Sum384(signed)
	return hex.EncodeToString(sum[:])
}

// compact writes JSON as Przelewy24 hashes it: with &, < and > as they are, and no newline.
func compact[T paymentNotice | refundNotice | map[string]json.RawMessage](value T) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // these types always encode
	return bytes.TrimSpace(out.Bytes())
}

func notification(body []byte) sources.Notification {
	return sources.Notification{Header: http.Header{"Content-Type": {"application/json"}}, Body: body}
}

type scheme struct {
	*Settings
	provider *Provider
}

func (p *Provider) Scheme() sources.Scheme { return scheme{&p.settings, p} }

func (scheme) Sign(n sources.Notification, key secret.Value, _ time.Time) (sources.Notification, error) {
	parsed, err := parseNotice(n.Body)
	var fields map[string]json.RawMessage
	if err := cmp.Or(err, json.Unmarshal(n.Body, &fields)); err != nil {
		return sources.Notification{}, err
	}
	fields["sign"] = json.RawMessage(`"` + parsed.sign(key) + `"`)
	return sources.Notification{Header: n.Header.Clone(), Body: compact(fields)}, nil
}

func (scheme) Verify(_ context.Context, n sources.Notification, key secret.Value, _ time.Time) error {
	parsed, err := parseNotice(n.Body)
	if err != nil || key == "" || subtle.ConstantTimeCompare([]byte(parsed.Sign), []byte(parsed.sign(key))) != 1 {
		return sources.ErrBadSignature
	}
	return nil
}

func (s scheme) Read(n sources.Notification) (sources.Event, error) {
	parsed, err := parseNotice(n.Body)
	if err != nil {
		return sources.Event{}, err
	}
	event := sources.Event{PaymentID: parsed.SessionID, OrderRef: s.OrderIDSeparator.OrderRef(parsed.SessionID)}
	if parsed.RefundsUUID != "" {
		event.Type = "refund"
		event.ID = fmt.Sprintf("refund:%d:%s:%d", parsed.OrderID, parsed.RefundsUUID, parsed.Status)
	} else {
		// The buyer has paid, and the money stays uncollected until the handler verifies.
		event.Type = "payment"
		event.ID = fmt.Sprintf("payment:%d:%s", parsed.OrderID, parsed.SessionID)
		event.Status = reconcile.Authorized
	}
	return event, nil
}

// Delivered can only say that the handler did not refuse: Przelewy24 itself goes by the call to verify.
func (scheme) Delivered(status int) bool { return status/100 == 2 }

func (s scheme) Sample(orderRef string, _ time.Time) sources.Notification {
	return notification(compact(paymentNotice{
		MerchantID: s.MerchantID, PosID: s.PosID, SessionID: orderRef, Amount: 100, OriginAmount: 100, Currency: "PLN",
		OrderID: 1, MethodID: 1, Statement: "p24-A00-A00-A00",
	}))
}

func (p *Provider) Completion(ctx context.Context, fix reconcile.Fix) (sources.Notification, error) {
	t, err := p.transaction(ctx, sessionOf(&fix.Payment))
	switch {
	case err != nil:
		return sources.Notification{}, err
	case t == nil || t.Amount == nil || strconv.FormatInt(t.OrderID, 10) != fix.Payment.ID || !t.is(unverified, verified):
		return sources.Notification{}, &reconcile.RefusedError{Reason: "Przelewy24 does not show transaction " + fix.Payment.ID + " as its session's payment"}
	case t.is(verified) && !p.settings.Refunds:
		return sources.Notification{}, &reconcile.RefusedError{Reason: "refunds cannot be read, so the payment may have been refunded in part"}
	}
	return notification(compact(paymentNotice{
		MerchantID: p.settings.MerchantID, PosID: p.settings.PosID, SessionID: t.SessionID, Amount: *t.Amount, OriginAmount: *t.Amount,
		Currency: t.Currency, OrderID: t.OrderID, MethodID: t.Method, Statement: t.Statement,
	})), nil
}

func (*Provider) ResendSteps() string {
	return "Find the transaction in the Przelewy24 panel and ask their support to send its notification again. " +
		"Marking the order paid is not enough: the money is collected only when the transaction is verified"
}
