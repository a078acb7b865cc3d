package braintree

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha1" //nolint:gosec // Braintree signs with HMAC-SHA1.
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strings"
	"time"

	"payrecon/internal/secret"
	"payrecon/reconcile"
	"payrecon/sources"
)

const (
	signatureField = "bt_signature"
	payloadField   = "bt_payload"
)

// scheme is a form of two fields: Base64 XML, and a list of "public key|signature" pairs. It signs no time.
type scheme struct{ publicKey string }

func (p *Provider) Scheme() sources.Scheme { return scheme{p.settings.PublicKey} }

func (s scheme) signature(payload string, privateKey secret.Value) string {
	digest := sha1.Sum([]byte(privateKey)) //nolint:gosec // Braintree derives the key so.
	mac := hmac.New(sha1.New, digest[:])
	mac.Write([]byte(payload))
	return s.publicKey + "|" + hex.EncodeToString(mac.Sum(nil))
}

func parseForm(n sources.Notification) (url.Values, error) {
	form, err := url.ParseQuery(string(n.Body))
	if err != nil || len(form[payloadField]) != 1 {
		return nil, errors.New("the body is not a form with one " + payloadField)
	}
	return form, nil
}

func (s scheme) Sign(n sources.Notification, key secret.Value, _ time.Time) (sources.Notification, error) {
	form, err := parseForm(n)
	if err != nil {
		return sources.Notification{}, err
	}
	form.Set(signatureField, s.signature(form.Get(payloadField), key))
	return sources.Notification{Header: n.Header.Clone(), Body: []byte(form.Encode())}, nil
}

func (s scheme) Verify(_ context.Context, n sources.Notification, key secret.Value, _ time.Time) error {
	form, err := parseForm(n)
	if err != nil {
		return fmt.Errorf("%w: %w", sources.ErrBadSignature, err)
	}
	// Like the SDKs, accept a payload that lost its last newline on the way.
	for _, ending := range []string{"", "\n"} {
		want := []byte(s.signature(form.Get(payloadField)+ending, key))
		for pair := range strings.SplitSeq(form.Get(signatureField), "&") {
			if hmac.Equal([]byte(pair), want) {
				return nil
			}
		}
	}
	return sources.ErrBadSignature
}

type notifiedTransaction struct {
	ID         string `xml:"id"`
	Type       string `xml:"type"`
	Status     string `xml:"status"`
	OrderID    string `xml:"order-id"`
	RefundedID string `xml:"refunded-transaction-id"`
}

func (scheme) Read(n sources.Notification) (sources.Event, error) {
	form, err := parseForm(n)
	if err != nil {
		return sources.Event{}, err
	}
	var notice struct {
		Kind        string              `xml:"kind"`
		At          time.Time           `xml:"timestamp"`
		Transaction notifiedTransaction `xml:"subject>transaction"`
		Disputed    notifiedTransaction `xml:"subject>dispute>transaction"`
	}
	document, err := base64.StdEncoding.DecodeString(form.Get(payloadField))
	if err == nil {
		err = xml.Unmarshal(document, &notice)
	}
	if err != nil || notice.Kind == "" {
		return sources.Event{}, errors.New(payloadField + " is not a notification in Base64 XML")
	}
	digest := sha256.Sum256(document)
	event := sources.Event{ID: hex.EncodeToString(digest[:16]), Type: notice.Kind, At: notice.At}
	// A refund's own status and order id are not its sale's.
	if t := notice.Transaction; t.Type == "credit" {
		event.PaymentID = t.RefundedID
		if t.Status == "settled" {
			event.Status = reconcile.PartiallyRefunded
		}
	} else {
		event.PaymentID = cmp.Or(t.ID, notice.Disputed.ID)
		event.OrderRef = cmp.Or(t.OrderID, notice.Disputed.OrderID)
		event.Status = statuses[strings.ToUpper(t.Status)]
	}
	return event, nil
}

func (scheme) Delivered(status int) bool { return status/100 == 2 }

func (scheme) Sample(orderRef string, at time.Time) sources.Notification {
	document := fmt.Sprintf(`<notification><kind>transaction_settled</kind><timestamp type="datetime">%s</timestamp>`+
		`<subject><transaction><id>payrecon</id><type>sale</type><status>settled</status><order-id>%s</order-id>`+
		`<amount>1.00</amount><currency-iso-code>USD</currency-iso-code>`+
		`<payment-instrument-type>us_bank_account</payment-instrument-type></transaction></subject></notification>`,
		at.UTC().Format(time.RFC3339), html.EscapeString(orderRef))
	form := url.Values{payloadField: {base64.StdEncoding.EncodeToString([]byte(document)) + "\n"}}
	return sources.Notification{
		Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}, Body: []byte(form.Encode()),
	}
}
