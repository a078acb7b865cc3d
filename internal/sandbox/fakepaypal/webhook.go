package fakepaypal

import (
	"bytes"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"sync"
	"time"
)

const (
	// WebhookID is that of the webhook which SetWebhook makes.
	WebhookID       = "8PT597110X687430LKGECATA"
	certificatePath = "/v1/notifications/certs/CERT-fake0000-fake0000-fake0000"
	eventLife       = 30 * day
)

type event struct {
	id, eventType string
	at            time.Time
	resource      object
}

func (a *Account) raise(at time.Time, eventType string, resource object) {
	a.events = append(a.events, event{"WH-" + a.newID() + "-" + a.newID(), eventType, at, resource})
}

func (e event) render() object {
	return object{"id": e.id, "event_version": "1.0", "event_type": e.eventType, "create_time": stamp(e.at), "resource": e.resource}
}

// SetWebhook subscribes the address to the event types, or to all.
func (a *Account) SetWebhook(url string, eventTypes ...string) {
	defer a.lock()()
	if len(eventTypes) == 0 {
		eventTypes = []string{"*"}
	}
	var types []object
	for _, name := range eventTypes {
		types = append(types, object{"name": name})
	}
	a.webhookURL = url
	a.objects["/v1/notifications/webhooks/"+WebhookID] = func() object { return object{"id": WebhookID, "url": url, "event_types": types} }
}

func (a *Account) listWebhooks(*http.Request) reply {
	webhooks := []object{}
	if render := a.objects["/v1/notifications/webhooks/"+WebhookID]; render != nil {
		webhooks = append(webhooks, render())
	}
	return ok(object{"webhooks": webhooks})
}

// Resends returns what was resent, each as the event's type and its resource's id.
func (a *Account) Resends() []string {
	defer a.lock()()
	return slices.Clone(a.resends)
}

func (a *Account) listEvents(r *http.Request) reply {
	query := r.URL.Query()
	found := slices.DeleteFunc(slices.Clone(a.events), func(e event) bool {
		return a.options.Now().Sub(e.at) > eventLife ||
			e.at.Before(moment(query, "start_time")) || query.Has("end_time") && e.at.After(moment(query, "end_time")) ||
			query.Has("event_type") && e.eventType != query.Get("event_type") ||
			query.Has("transaction_id") && e.resource["id"] != query.Get("transaction_id")
	})
	page, links := pageOf(r, found, "page", number(query, "page_size", 10), event.render)
	return ok(object{"events": page, "count": len(page), "links": links})
}

func (a *Account) resend(r *http.Request) reply {
	var request struct {
		IDs []string `json:"webhook_ids"`
	}
	if json.NewDecoder(r.Body).Decode(&request) != nil || r.Header.Get("Content-Type") != "application/json" {
		return invalid("The request is not JSON.")
	}
	i := slices.IndexFunc(a.events, func(e event) bool { return e.id == r.PathValue("id") })
	if i < 0 || a.webhookURL == "" || !slices.Equal(request.IDs, []string{WebhookID}) {
		return failure(http.StatusNotFound, "INVALID_RESOURCE_ID", "Resource id is invalid")
	}
	e, url := a.events[i], a.webhookURL
	a.resends = append(a.resends, fmt.Sprint(e.eventType, " ", e.resource["id"]))
	return reply{http.StatusAccepted, e.render(), func() {
		body := must(json.Marshal(e.render()))
		post := must(http.NewRequestWithContext(r.Context(), http.MethodPost, url, bytes.NewReader(body)))
		post.Header = Sign(WebhookID, a.options.Now(), body)
		if answer, err := http.DefaultClient.Do(post); err == nil {
			_ = answer.Body.Close()
		}
	}}
}

// signer's key is short, because it is made in every process and guards nothing.
var signer = sync.OnceValues(func() (*rsa.PrivateKey, *x509.Certificate) {
	key := must(rsa.GenerateKey(rand.Reader, 1024))
	template := &x509.Certificate{NotBefore: time.Unix(0, 0), NotAfter: time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)}
	return key, must(x509.ParseCertificate(must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))))
})

// Certificate is the one that every fake account signs with.
func Certificate() *x509.Certificate {
	_, certificate := signer()
	return certificate
}

func serveCertificate(w http.ResponseWriter, _ *http.Request) {
	_ = pem.Encode(w, &pem.Block{Type: "CERTIFICATE", Bytes: Certificate().Raw})
}

// Sign returns the headers of a delivery to the webhook.
func Sign(webhookID string, at time.Time, body []byte) http.Header {
	key, _ := signer()
	transmission := rand.Text()
	digest := sha256.Sum256(fmt.Appendf(nil, "%s|%s|%s|%d", transmission, stamp(at), webhookID, crc32.ChecksumIEEE(body)))
	return http.Header{
		"Content-Type": {"application/json"}, "Paypal-Transmission-Id": {transmission}, "Paypal-Transmission-Time": {stamp(at)},
		"Paypal-Auth-Algo": {"SHA256withRSA"}, "Paypal-Cert-Url": {"https://api.paypal.com" + certificatePath},
		"Paypal-Transmission-Sig": {base64.StdEncoding.EncodeToString(must(rsa.SignPKCS1v15(nil, key, crypto.SHA256, digest[:])))},
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
