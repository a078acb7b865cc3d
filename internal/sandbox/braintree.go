package sandbox

import (
	"crypto/hmac"
	"crypto/sha1" //nolint:gosec // Braintree signs with HMAC-SHA1.
	"encoding/base64"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// BraintreeHandler returns the shop's endpoint for notifications signed with the keys.
// Only a bank debit has a completion; a card sale has none.
func (s *Shop) BraintreeHandler(publicKey, privateKey string) http.Handler {
	key := sha1.Sum([]byte(privateKey)) //nolint:gosec // Braintree derives the key so.
	return s.handler(func(_ http.Header, body []byte) (completion, error) {
		form, err := url.ParseQuery(string(body))
		if err != nil {
			return completion{}, fmt.Errorf("read the form: %w", err)
		}
		mac := hmac.New(sha1.New, key[:])
		mac.Write([]byte(form.Get("bt_payload")))
		want := fmt.Appendf(nil, "%s|%x", publicKey, mac.Sum(nil))
		if !slices.ContainsFunc(strings.Split(form.Get("bt_signature"), "&"), func(pair string) bool { return hmac.Equal([]byte(pair), want) }) {
			return completion{}, errors.New("the signature does not match")
		}
		return readBraintreePayload(form.Get("bt_payload"))
	})
}

func readBraintreePayload(payload string) (completion, error) {
	var notification struct {
		Kind    string `xml:"kind"`
		ID      string `xml:"subject>transaction>id"`
		Type    string `xml:"subject>transaction>type"`
		OrderID string `xml:"subject>transaction>order-id"`
	}
	if err := xml.NewDecoder(base64.NewDecoder(base64.StdEncoding, strings.NewReader(payload))).Decode(&notification); err != nil {
		return completion{}, fmt.Errorf("read the notification: %w", err)
	}
	if notification.Kind != "transaction_settled" || notification.Type != "sale" {
		return completion{}, nil
	}
	return completion{orderNumber: notification.OrderID, paymentID: notification.ID}, nil
}
