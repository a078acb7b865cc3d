package stripe

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"payrecon/internal/secret"
	"payrecon/reconcile"
	"payrecon/sources"
)

const (
	signatureHeader = "Stripe-Signature"
	// The default of Stripe's own libraries.
	signatureTolerance = 5 * time.Minute
)

type scheme struct {
	settings      *Settings
	sampleVersion string
}

func (p *Provider) Scheme() sources.Scheme { return scheme{&p.settings, apiVersion} }

func notification(body []byte) sources.Notification {
	return sources.Notification{Header: http.Header{"Content-Type": {"application/json; charset=utf-8"}}, Body: body}
}

// signature is one element of the header.
func signature(key secret.Value, seconds int64, body []byte) (string, error) {
	trimmed := strings.TrimSpace(string(key))
	if trimmed == "" || strings.HasPrefix(trimmed, "sk_") || strings.HasPrefix(trimmed, "rk_") {
		return "", sources.BadSetting("webhook.secret", "give the endpoint's signing secret (whsec_…), from the Dashboard's Webhooks page")
	}
	mac := hmac.New(sha256.New, []byte(trimmed))
	fmt.Fprintf(mac, "%d.", seconds)
	mac.Write(body)
	return "v1=" + hex.EncodeToString(mac.Sum(nil)), nil
}

func (scheme) Sign(n sources.Notification, key secret.Value, at time.Time) (sources.Notification, error) {
	signed, err := signature(key, at.Unix(), n.Body)
	if err != nil {
		return sources.Notification{}, err
	}
	header := http.Header{}
	maps.Copy(header, n.Header)
	header.Set(signatureHeader, fmt.Sprintf("t=%d,%s", at.Unix(), signed))
	return sources.Notification{Header: header, Body: n.Body}, nil
}

// Verify takes any one of several signatures, as Stripe sends two while a secret is being rolled.
func (scheme) Verify(_ context.Context, n sources.Notification, key secret.Value, now time.Time) error {
	elements := strings.Split(n.Header.Get(signatureHeader), ",")
	var seconds int64
	for _, element := range elements {
		if stamp, ok := strings.CutPrefix(element, "t="); ok {
			seconds, _ = strconv.ParseInt(stamp, 10, 64) // an unreadable time matches no signature
		}
	}
	switch want, err := signature(key, seconds, n.Body); {
	case err != nil:
		return err
	case !slices.ContainsFunc(elements, func(got string) bool { return hmac.Equal([]byte(got), []byte(want)) }):
		return sources.ErrBadSignature
	case now.Sub(time.Unix(seconds, 0)) > signatureTolerance:
		return fmt.Errorf("%w: it is more than %v old", sources.ErrBadSignature, signatureTolerance)
	}
	return nil
}

func (scheme) Delivered(status int) bool { return status/100 == 2 }

var statusAfter = map[string]reconcile.Status{
	"payment_intent.created":                   reconcile.Created,
	"payment_intent.requires_action":           reconcile.RequiresAction,
	"payment_intent.processing":                reconcile.Pending,
	"payment_intent.amount_capturable_updated": reconcile.Authorized,
	"payment_intent.payment_failed":            reconcile.Failed,
	"payment_intent.canceled":                  reconcile.Canceled,
	"charge.pending":                           reconcile.Pending,
	"charge.succeeded":                         reconcile.Authorized, // unless it is captured
	"charge.failed":                            reconcile.Failed,
	"charge.expired":                           reconcile.Expired,
	"charge.refunded":                          reconcile.PartiallyRefunded, // unless it is refunded in full
	"charge.dispute.created":                   reconcile.Disputed,
	"checkout.session.completed":               reconcile.Pending, // unless it is paid
	"checkout.session.async_payment_failed":    reconcile.Failed,
	"checkout.session.expired":                 reconcile.Expired,
}

// eventObject has the fields that are read from an event's object.
type eventObject struct {
	subject
	labels
	Object   string `json:"object"`
	Refunded bool   `json:"refunded"`
}

func (s scheme) Read(n sources.Notification) (sources.Event, error) {
	var whole struct {
		object
		Type string
		Data struct{ Object eventObject }
	}
	// An endpoint may receive any kind of object, whose fields of these names can have other types.
	_ = json.Unmarshal(n.Body, &whole)
	e := event{object: whole.object, Type: whole.Type}
	e.Data.Object = whole.Data.Object.subject
	if e.ID == "" || e.Type == "" {
		return sources.Event{}, errors.New("the body is not a Stripe event")
	}
	read, object := sources.Event{ID: e.ID, Type: e.Type, Status: statusAfter[e.Type]}, &whole.Data.Object
	if e.Created != 0 {
		read.At = time.Unix(e.Created, 0).UTC()
	}
	switch object.Object {
	case "payment_intent", "charge", "checkout.session":
		read.PaymentID = e.paymentID()
		read.OrderRef = object.first(s.settings.OrderID)
	case "refund", "dispute":
		read.PaymentID = e.paymentID()
	}
	switch {
	case slices.Contains(completionEvents, e.Type) && e.paid():
		read.Status = reconcile.Succeeded
	case e.Type == "charge.refunded" && object.Refunded:
		read.Status = reconcile.Refunded
	}
	return read, nil
}

type sampleEvent struct {
	object
	Object     string `json:"object"`
	Type       string `json:"type"`
	APIVersion string `json:"api_version"`
	Livemode   bool   `json:"livemode"`
	Data       struct {
		Object sampleObject `json:"object"`
	} `json:"data"`
}

type sampleObject struct {
	sale
	Object        string `json:"object"`
	Intent        string `json:"payment_intent,omitempty"`
	PaymentStatus string `json:"payment_status,omitempty"`
}

// Sample is a Checkout event where the shop links by client_reference_id, and otherwise an intent's.
func (s scheme) Sample(orderRef string, at time.Time) sources.Notification {
	digest := sha256.Sum256([]byte(orderRef))
	suffix := "payrecon" + hex.EncodeToString(digest[:8])
	live := !strings.Contains(string(s.settings.APIKey), "_test_")
	o := sampleObject{Object: "payment_intent", sale: sale{
		object: object{"pi_" + suffix, at.Unix()}, labels: labels{Metadata: map[string]string{}},
		Status: "succeeded", Amount: 100, Currency: "eur", Livemode: live,
	}}
	e := sampleEvent{object: object{"evt_" + suffix, at.Unix()}, Object: "event", Type: "payment_intent.succeeded", APIVersion: s.sampleVersion, Livemode: live}
	for _, place := range s.settings.OrderID {
		o.set(place, orderRef)
	}
	if o.ClientReference != "" {
		e.Type = "checkout.session.completed"
		o.Object = "checkout.session"
		o.Status = "complete"
		o.PaymentStatus = "paid"
		o.ID, o.Intent = "cs_"+suffix, o.ID
	}
	e.Data.Object = o
	body, _ := json.Marshal(e) // never fails
	return notification(body)
}

func (l *labels) set(place Place, value string) {
	switch key, _ := place.metadataKey(); place {
	case clientReference:
		l.ClientReference = value
	case description:
		l.Description = value
	case orderReference:
		l.PaymentDetails.OrderReference = value
	default:
		l.Metadata[key] = value
	}
}
