package paypal

import (
	"bufio"
	"bytes"
	_ "embed"
	"errors"
	"net/http"
	"net/textproto"
	"testing"
	"time"

	"payrecon/internal/sandbox/fakepaypal"
	"payrecon/sources"
)

// PayPal publishes no test vector, so testdata/sign.sh made these.
var (
	//go:embed testdata/certificate.pem
	vectorCertificate []byte
	//go:embed testdata/webhook.txt
	vectorRequest []byte
)

func TestSignatureMadeByOpenSSL(t *testing.T) {
	const webhookID = "7TV40318KD952061B"
	api := http.NewServeMux()
	api.Handle("POST /v1/oauth2/token", fakepaypal.New(fakepaypal.Options{}))
	api.HandleFunc("GET /v1/notifications/certs/CERT-0a1b2c3d-4e5f6a7b-8c9d0e1f", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(vectorCertificate)
	})
	scheme := schemeAt(t, api)
	header, headerErr := textproto.NewReader(bufio.NewReader(bytes.NewReader(vectorRequest))).ReadMIMEHeader()
	sent, timeErr := time.Parse(time.RFC3339, header.Get("Paypal-Transmission-Time"))
	if err := errors.Join(headerErr, timeErr); err != nil {
		t.Fatal(err)
	}
	_, body, _ := bytes.Cut(vectorRequest, []byte("\n\n"))
	verify := func(body []byte) error {
		return scheme.Verify(t.Context(), sources.Notification{Header: http.Header(header), Body: body}, webhookID, sent)
	}
	if err := verify(body); err != nil {
		t.Error(err)
	}
	if err := verify(bytes.Replace(body, []byte("  "), []byte(" "), 1)); !errors.Is(err, sources.ErrBadSignature) {
		t.Errorf("a body with one space less: got %v, want ErrBadSignature", err)
	}
	header.Set("Paypal-Transmission-Id", "another")
	if err := verify(body); !errors.Is(err, sources.ErrBadSignature) {
		t.Errorf("another transmission: got %v, want ErrBadSignature", err)
	}
}
