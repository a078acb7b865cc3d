package repair

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"payrecon/internal/checkup"
	"payrecon/reconcile"
	"payrecon/sources"
)

// The least that the Standard Webhooks specification allows.
const minHookKeyBytes = 24

// hook posts payrecon's own message, signed by the Standard Webhooks scheme.
type hook struct {
	*SignedEndpoint
	env Env
}

func openHook(fix sources.Fix, env Env) (reconcile.Fixer, error) {
	signed, err := NewSignedEndpoint("fix", fix.URL, fix.Secret, env.Now)
	if err != nil {
		return nil, err
	}
	return &hook{signed, env}, nil
}

// hookMessage is the published format of the hook's message. Fields may be added, but never renamed or removed.
type hookMessage[Data any] struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      Data      `json:"data"`
}

type hookData struct {
	Case     string       `json:"case"`
	Provider string       `json:"provider"`
	Payment  hookRecord   `json:"payment"`
	Orders   []hookRecord `json:"orders"`
}

type hookRecord struct {
	ID       string             `json:"id"`
	Status   string             `json:"status"`
	Amount   string             `json:"amount"`
	Currency reconcile.Currency `json:"currency"`
}

func (h *hook) message(fix *reconcile.Fix) ([]byte, error) {
	p := &fix.Payment
	data := hookData{Case: fix.Case, Provider: h.env.Account, Payment: hookRecord{p.ID, p.RawStatus, p.Currency.Format(p.Captured), p.Currency}}
	for _, o := range fix.Orders {
		data.Orders = append(data.Orders, hookRecord{o.ID, o.RawStatus, o.Currency.Format(o.Amount), o.Currency})
	}
	return hookMessage[hookData]{"payment.completed", paidAt(p).UTC(), data}.encode()
}

func (m hookMessage[Data]) encode() ([]byte, error) {
	body, err := json.Marshal(m)
	if err != nil {
		return nil, fmt.Errorf("write the hook's message: %w", err)
	}
	return body, nil
}

func (h *hook) Prepare(_ context.Context, fix reconcile.Fix) (reconcile.Delivery, error) {
	body, err := h.message(&fix)
	return h.delivery("the completion of "+fix.Payment.ID, body), err
}

func (h *hook) delivery(what string, body []byte) reconcile.Delivery {
	return reconcile.Delivery{
		What: "posted " + what + " to fix.url",
		Send: func(ctx context.Context, id string) error { return h.send(ctx, id, body) },
	}
}

func (h *hook) send(ctx context.Context, id string, body []byte) error {
	signed, err := sign(h.signer, id, h.env.Now(), body)
	if err != nil {
		return err
	}
	return h.endpoint.deliver(ctx, signed, "Then send it again with `payrecon order KEY --fix`")
}

func sign(signer *standardwebhooks.Webhook, id string, now time.Time, body []byte) (sources.Notification, error) {
	signature, err := signer.Sign(id, now, body)
	if err != nil {
		return sources.Notification{}, fmt.Errorf("sign the hook's message: %w", err)
	}
	return sources.Notification{Body: body, Header: http.Header{
		"Content-Type":      {"application/json"},
		"Webhook-Id":        {id},
		"Webhook-Timestamp": {strconv.FormatInt(now.Unix(), 10)},
		"Webhook-Signature": {signature},
	}}, nil
}

// Probe posts two messages for an order that cannot exist, one of them signed with a random key.
func (h *hook) Probe(ctx context.Context) (Probed, error) {
	now, price := h.env.Now(), reconcile.MinorUnits(1, 0)
	order := reconcile.Order{ID: nonexistentOrderID(), RawStatus: "pending", Currency: "EUR", Amount: price}
	body, err := h.message(&reconcile.Fix{Case: "C-0", Orders: []reconcile.Order{order}, Payment: reconcile.Payment{
		ID: order.ID, RawStatus: "succeeded", Currency: order.Currency, Captured: price, CreatedAt: now,
	}})
	stranger, keyErr := standardwebhooks.NewWebhookRaw([]byte(rand.Text()))
	if err := errors.Join(err, keyErr); err != nil {
		return Probed{}, err
	}
	signed, err := sign(h.signer, rand.Text(), now, body)
	forged, forgeErr := sign(stranger, rand.Text(), now, body)
	if err := errors.Join(err, forgeErr); err != nil {
		return Probed{}, err
	}
	probed, err := h.endpoint.probe(ctx, signed, forged)
	// Unlike a provider, payrecon does not retry a refused message for days, so a hook may refuse an unknown order.
	switch found := probed.Signed.Diagnosis; {
	case found == nil || found.Fault != UnknownOrder:
	case probed.signedStatus < http.StatusInternalServerError:
		probed.Signed = Check{Verdict: checkup.Passed}
	default:
		probed.Signed = Check{checkup.Warned, &Diagnosis{ServerError, "fix.url accepted the signature and then failed",
			"look in the shop's log whether the unknown order was the cause, and answer 404 for one"}}
	}
	return probed, err
}
