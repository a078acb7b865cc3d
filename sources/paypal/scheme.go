package paypal

import (
	"cmp"
	"context"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"hash/crc32"
	"net/http"
	"path"
	"regexp"
	"strings"
	"sync"
	"time"

	"payrecon/internal/secret"
	"payrecon/reconcile"
	"payrecon/sources"
)

const (
	certificatesPath = "/v1/notifications/certs"
	// PayPal retries for 3 days, and does not say that a retry is signed anew.
	maxSignatureAge = 4 * day
)

var certificateURL = regexp.MustCompile(`^https://api(?:-m)?\.(?:sandbox\.)?paypal\.com` + certificatesPath + `/(CERT-[0-9A-Za-z-]{1,80})$`)

type scheme struct {
	client       *sources.Client
	places       []Place
	certificates sync.Map // by name; only those that PayPal has served
}

func (p *Provider) Scheme() sources.Scheme { return p.scheme }

func (*scheme) Sign(sources.Notification, secret.Value, time.Time) (sources.Notification, error) {
	return sources.Notification{}, sources.ErrCannotSign
}

func (*scheme) Delivered(status int) bool { return status/100 == 2 }

// Verify takes the webhook's id as the key.
func (s *scheme) Verify(ctx context.Context, n sources.Notification, webhookID secret.Value, now time.Time) error {
	bad := func(why string) error { return fmt.Errorf("%w: %s", sources.ErrBadSignature, why) }
	sent := n.Header.Get("Paypal-Transmission-Time")
	at, timeErr := time.Parse(time.RFC3339, sent)
	signature, signatureErr := base64.StdEncoding.DecodeString(n.Header.Get("Paypal-Transmission-Sig"))
	named := certificateURL.FindStringSubmatch(n.Header.Get("Paypal-Cert-Url"))
	switch {
	case timeErr != nil || signatureErr != nil || len(signature) == 0 || n.Header.Get("Paypal-Auth-Algo") != "SHA256withRSA":
		return bad("a PAYPAL- header is missing or unreadable")
	case now.Sub(at).Abs() > maxSignatureAge:
		return bad("it is more than 4 days old")
	case named == nil:
		return bad("PAYPAL-CERT-URL is not the address of a certificate at PayPal")
	}
	certificate, err := s.certificate(ctx, named[1])
	if failure, ok := errors.AsType[*sources.StatusError](err); ok && failure.Status == http.StatusNotFound {
		return bad("PayPal has no such certificate at base_url")
	} else if err != nil {
		return err
	}
	if at.Before(certificate.NotBefore) || at.After(certificate.NotAfter) {
		return bad("its certificate was not valid at the time")
	}
	signed := fmt.Appendf(nil, "%s|%s|%s|%d", n.Header.Get("Paypal-Transmission-Id"), sent, strings.TrimSpace(string(webhookID)), crc32.ChecksumIEEE(n.Body))
	if certificate.CheckSignature(x509.SHA256WithRSA, signed, signature) != nil {
		return bad("it does not match the body and the webhook id in webhook.secret")
	}
	return nil
}

// certificate asks base_url, whatever host the request named. That connection is what vouches for the certificate.
func (s *scheme) certificate(ctx context.Context, name string) (*x509.Certificate, error) {
	if known, ok := s.certificates.Load(name); ok {
		return known.(*x509.Certificate), nil
	}
	text, err := s.client.ReadBytes(ctx, sources.Request{Path: certificatesPath + "/" + name, Endpoint: certificatesPath})
	if err != nil {
		return nil, err
	}
	block, _ := pem.Decode(text)
	if block == nil {
		return nil, fmt.Errorf("certificate %s: the reply is not PEM", name)
	}
	certificate, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return nil, fmt.Errorf("certificate %s: %w", name, err)
	}
	s.certificates.Store(name, certificate)
	return certificate, nil
}

type event struct {
	ID       string  `json:"id"`
	Type     string  `json:"event_type"`
	Created  instant `json:"create_time"`
	Resource struct {
		resource
		Sale     string `json:"sale_id"`
		Disputed []struct {
			ID string `json:"seller_transaction_id"`
		} `json:"disputed_transactions"`
	} `json:"resource"`
}

func (s *scheme) Read(n sources.Notification) (sources.Event, error) {
	var e event
	if err := json.Unmarshal(n.Body, &e); err != nil {
		return sources.Event{}, fmt.Errorf("not a PayPal event: %w", err)
	} else if e.ID == "" || e.Type == "" {
		return sources.Event{}, errors.New("not a PayPal event: it has no id or event_type")
	}
	about := &e.Resource
	read := sources.Event{ID: e.ID, Type: e.Type, OrderRef: about.orderRef(s.places), At: e.Created.at}
	switch subject, verb := strings.TrimSuffix(e.Type, path.Ext(e.Type)), path.Ext(e.Type); {
	case len(about.Disputed) > 0:
		read.PaymentID = about.Disputed[0].ID
	case subject == "CHECKOUT.ORDER":
		read.PaymentID = about.ID
	case subject == "PAYMENT.AUTHORIZATION":
		read.PaymentID = about.ID
		read.Status = authorizationStatuses[about.status()]
	case subject != "PAYMENT.CAPTURE" && subject != "PAYMENT.SALE":
		read.OrderRef = ""
	case verb == ".REFUNDED" || verb == ".REVERSED":
		// The resource is the refund, which does not say whether it is the whole amount.
		if up, ok := about.Links.url("up"); ok {
			read.PaymentID = path.Base(up.Path)
		}
		read.PaymentID = cmp.Or(about.Sale, read.PaymentID, about.ID)
		read.Status = reconcile.PartiallyRefunded
	default:
		read.PaymentID = about.ID
		read.Status = captureStatuses[about.status()]
	}
	return read, nil
}

func (*scheme) Sample(orderRef string, at time.Time) sources.Notification {
	ref, _ := json.Marshal(orderRef) // a text always encodes
	body := fmt.Appendf(nil, `{"id":"WH-SAMPLE-%[1]d-%[4]X","event_version":"1.0","create_time":%[2]q,"resource_type":"capture","resource_version":"2.0",`+
		`"event_type":"PAYMENT.CAPTURE.COMPLETED","resource":{"id":"SAMPLE00000000000","status":"COMPLETED","final_capture":true,`+
		`"amount":{"currency_code":"EUR","value":"1.00"},"invoice_id":%[3]s,"custom_id":%[3]s,"create_time":%[2]q,"update_time":%[2]q}}`,
		at.Unix(), stamp(at), ref, crc32.ChecksumIEEE(ref))
	return sources.Notification{Header: http.Header{"Content-Type": {"application/json"}}, Body: body}
}
