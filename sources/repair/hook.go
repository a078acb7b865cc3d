package repair

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"payrecon/reconcile"
	"payrecon/sources"
)

// The least that the Standard Webhooks specification allows.
const minHookKeyBytes = 24

// hook posts payrecon's own message, signed by the Standard Webhooks scheme.
type hook struct {
	endpoint *Endpoint
	signer   *standardwebhooks.Webhook
	env      Env
}

func openHook(fix sources.Fix, env Env) (reconcile.Fixer, error) {
	endpoint, err := NewEndpoint("fix.url", fix.URL, func(status int) bool { return status/100 == 2 })
	if err != nil {
		return nil, err
	}
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(strings.TrimSpace(string(fix.Secret)), "whsec_"))
	if err != nil || len(key) < minHookKeyBytes {
		return nil, sources.BadSetting("fix.secret", "give whsec_ and at least %d random bytes in base64; make one with: echo whsec_$(openssl rand -base64 32)", minHookKeyBytes)
	}
	signer, err := standardwebhooks.NewWebhookRaw(key)
	return &hook{endpoint, signer, env}, err
}

// hookMessage is a contract with shops: add to it, and change nothing.
type hookMessage struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      hookData  `json:"data"`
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

func (h *hook) Prepare(_ context.Context, fix reconcile.Fix) (reconcile.Delivery, error) {
	p := &fix.Payment
	data := hookData{Case: fix.Case, Provider: h.env.Account, Payment: hookRecord{p.ID, p.RawStatus, p.Currency.Format(p.Captured), p.Currency}}
	for _, o := range fix.Orders {
		data.Orders = append(data.Orders, hookRecord{o.ID, o.RawStatus, o.Currency.Format(o.Amount), o.Currency})
	}
	body, err := json.Marshal(hookMessage{"payment.completed", paidAt(p).UTC(), data})
	if err != nil {
		return reconcile.Delivery{}, fmt.Errorf("write the hook's message: %w", err)
	}
	return reconcile.Delivery{
		What: "posted the completion of " + p.ID + " to fix.url",
		Send: func(ctx context.Context, id string) error { return h.send(ctx, id, body) },
	}, nil
}

func (h *hook) send(ctx context.Context, id string, body []byte) error {
	now := h.env.Now()
	signature, err := h.signer.Sign(id, now, body)
	if err != nil {
		return fmt.Errorf("sign the hook's message: %w", err)
	}
	return h.endpoint.deliver(ctx, sources.Notification{Body: body, Header: http.Header{
		"Content-Type":      {"application/json"},
		"Webhook-Id":        {id},
		"Webhook-Timestamp": {strconv.FormatInt(now.Unix(), 10)},
		"Webhook-Signature": {signature},
	}}, "Then send it again with `payrecon order KEY --fix`")
}
