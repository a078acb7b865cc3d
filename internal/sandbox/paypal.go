package sandbox

import (
	"cmp"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"net/http"

	"payrecon/internal/sandbox/fakepaypal"
)

// PayPalHandler returns the shop's endpoint for the webhook with the id, usually fakepaypal.WebhookID.
// It trusts the fake's certificate alone, and finds the order by the invoice id or the custom id.
func (s *Shop) PayPalHandler(webhookID string) http.Handler {
	return s.handler(func(header http.Header, body []byte) (completion, error) {
		signature, err := base64.StdEncoding.DecodeString(header.Get("Paypal-Transmission-Sig"))
		if err == nil {
			signed := fmt.Appendf(nil, "%s|%s|%s|%d",
				header.Get("Paypal-Transmission-Id"), header.Get("Paypal-Transmission-Time"), webhookID, crc32.ChecksumIEEE(body))
			err = fakepaypal.Certificate().CheckSignature(x509.SHA256WithRSA, signed, signature)
		}
		if err != nil {
			return completion{}, fmt.Errorf("check the signature: %w", err)
		}
		return readPayPalEvent(body)
	})
}

func readPayPalEvent(body []byte) (completion, error) {
	var event struct {
		Type     string `json:"event_type"`
		Resource struct {
			ID            string `json:"id"`
			InvoiceID     string `json:"invoice_id"`
			CustomID      string `json:"custom_id"`
			InvoiceNumber string `json:"invoice_number"`
		} `json:"resource"`
	}
	if err := json.Unmarshal(body, &event); err != nil {
		return completion{}, fmt.Errorf("read the event: %w", err)
	}
	if event.Type != "PAYMENT.CAPTURE.COMPLETED" && event.Type != "PAYMENT.SALE.COMPLETED" {
		return completion{}, nil
	}
	paid := event.Resource
	return completion{orderNumber: cmp.Or(paid.InvoiceID, paid.InvoiceNumber, paid.CustomID), paymentID: paid.ID}, nil
}
