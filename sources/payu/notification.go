package payu

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/subtle"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"maps"
	"net/http"
	"strings"
	"time"

	"payrecon/internal/secret"
	"payrecon/reconcile"
	"payrecon/sources"
)

// Handlers read one or the other.
const (
	signatureHeader    = "OpenPayu-Signature"
	altSignatureHeader = "X-OpenPayU-Signature"
)

// algorithms are those of PayU's SDK, by their names without the dash.
var algorithms = map[string]func() hash.Hash{
	"MD5": md5.New, "SHA1": sha1.New, "SHA": sha256.New, "SHA256": sha256.New, "SHA384": sha512.New384, "SHA512": sha512.New,
}

func digest(h hash.Hash, body []byte, key secret.Value) string {
	h.Write(body)
	h.Write([]byte(key))
	return hex.EncodeToString(h.Sum(nil))
}

type scheme struct{ *Settings }

func (p *Provider) Scheme() sources.Scheme { return scheme{&p.settings} }

// Sign trims the body, as some handlers do before they check it.
func (scheme) Sign(n sources.Notification, key secret.Value, _ time.Time) (sources.Notification, error) {
	signed := sources.Notification{Header: http.Header{}, Body: bytes.TrimSpace(n.Body)}
	maps.Copy(signed.Header, n.Header)
	signature := "sender=checkout;signature=" + digest(algorithms["MD5"](), signed.Body, key) + ";algorithm=MD5;content=DOCUMENT"
	signed.Header.Set(signatureHeader, signature)
	signed.Header.Set(altSignatureHeader, signature)
	return signed, nil
}

func (scheme) Verify(_ context.Context, n sources.Notification, key secret.Value, _ time.Time) error {
	var signature, algorithm string
	for pair := range strings.SplitSeq(cmp.Or(n.Header.Get(signatureHeader), n.Header.Get(altSignatureHeader)), ";") {
		switch name, value, _ := strings.Cut(strings.TrimSpace(pair), "="); name {
		case "signature":
			signature = value
		case "algorithm":
			algorithm = strings.ToUpper(strings.ReplaceAll(value, "-", ""))
		}
	}
	newHash, known := algorithms[algorithm]
	if !known || key == "" || subtle.ConstantTimeCompare([]byte(signature), []byte(digest(newHash(), n.Body, key))) != 1 {
		return sources.ErrBadSignature
	}
	return nil
}

func (s scheme) Read(n sources.Notification) (sources.Event, error) {
	var body struct {
		Order    order  `json:"order"`
		Received string `json:"localReceiptDateTime"`
		// The notification of a refund.
		OrderID    string `json:"orderId"`
		ExtOrderID string `json:"extOrderId"`
		Refund     refund `json:"refund"`
	}
	if err := json.Unmarshal(n.Body, &body); err != nil {
		return sources.Event{}, fmt.Errorf("not a PayU notification: %w", err)
	}
	event := sources.Event{
		PaymentID: cmp.Or(body.Order.OrderID, body.OrderID),
		OrderRef:  s.OrderIDSeparator.OrderRef(cmp.Or(body.Order.ExtOrderID, body.ExtOrderID)),
	}
	switch {
	case body.Order.OrderID != "":
		event.Type, event.Status = "order."+body.Order.Status, statuses[body.Order.Status]
		event.ID = event.PaymentID + ":" + body.Order.Status
		if at, err := time.Parse(time.RFC3339, body.Received); err == nil {
			event.At = at.UTC()
		}
	case body.OrderID != "":
		event.Type, event.ID = "refund."+body.Refund.Status, event.PaymentID+":"+body.Refund.RefundID+":"+body.Refund.Status
		if refundStatuses[body.Refund.Status] == reconcile.Succeeded {
			event.Status = reconcile.PartiallyRefunded
		}
	default:
		return sources.Event{}, errors.New("not a PayU notification: it has no orderId")
	}
	return event, nil
}

func (scheme) Delivered(status int) bool { return status == http.StatusOK }

func (s scheme) Sample(orderRef string, at time.Time) sources.Notification {
	o := order{
		OrderID: fmt.Sprintf("PAYRECON%08XGUEST000P01", crc32.ChecksumIEEE([]byte(orderRef))), ExtOrderID: orderRef, PosID: s.PosID, Status: completed,
		TotalAmount: "100", Currency: "PLN", Created: at.Format("2006-01-02T15:04:05.000Z07:00"),
	}
	if s.OrderIDSeparator != "" {
		o.ExtOrderID += string(s.OrderIDSeparator) + "1"
	}
	raw, _ := json.Marshal(o) // text always encodes
	return completion(&retrieved{o, raw, []property{{"PAYMENT_ID", "1"}}})
}

// completion gives the order's creation as the time of payment, which a look-up does not tell.
func completion(o *retrieved) sources.Notification {
	body, _ := json.Marshal(struct { // raw was valid JSON when it was read
		Order      json.RawMessage `json:"order"`
		Received   string          `json:"localReceiptDateTime"`
		Properties []property      `json:"properties,omitempty"`
	}{o.raw, o.Created, o.properties})
	return sources.Notification{Header: http.Header{"Content-Type": {"application/json;charset=UTF-8"}}, Body: body}
}

func (p *Provider) Completion(ctx context.Context, fix reconcile.Fix) (sources.Notification, error) {
	orderID := idOf(&fix.Payment, orderIDShape)
	if orderID == "" {
		return sources.Notification{}, &reconcile.RefusedError{
			Reason: "only a statement shows payment " + fix.Payment.ID + ", and its notification needs PayU's orderId, which the order does not store",
		}
	}
	o, err := p.order(ctx, orderID)
	if err != nil {
		return sources.Notification{}, err
	}
	if o == nil || o.Status != completed {
		return sources.Notification{}, &reconcile.RefusedError{Reason: "PayU does not show order " + orderID + " as completed"}
	}
	return completion(o), nil
}

func (*Provider) ResendSteps() string {
	return "Find the transaction in the PayU panel and send its notification again from there, or ask PayU's support to"
}
