package repair

import (
	"context"
	"encoding/base64"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"payrecon/internal/secret"
	"payrecon/sources"
)

// SignedEndpoint takes payrecon's own messages, signed by the Standard Webhooks scheme.
type SignedEndpoint struct {
	endpoint *Endpoint
	signer   *standardwebhooks.Webhook
	now      func() time.Time
}

// NewSignedEndpoint checks the settings url and secret of a section, without any I/O.
func NewSignedEndpoint(section string, address, signingSecret secret.Value, now func() time.Time) (*SignedEndpoint, error) {
	endpoint, err := NewEndpoint(section+".url", address, func(status int) bool { return status/100 == 2 })
	if err != nil {
		return nil, err
	}
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(strings.TrimSpace(string(signingSecret)), "whsec_"))
	if err != nil || len(key) < minHookKeyBytes {
		return nil, sources.BadSetting(section+".secret", "give whsec_ and at least %d random bytes in base64; make one with: echo whsec_$(openssl rand -base64 32)", minHookKeyBytes)
	}
	signer, err := standardwebhooks.NewWebhookRaw(key)
	return &SignedEndpoint{endpoint, signer, now}, err
}

// Post signs the body for this moment, and posts it once.
func (e *SignedEndpoint) Post(ctx context.Context, id string, body []byte) (Answer, error) {
	signed, err := sign(e.signer, id, e.now(), body)
	if err != nil {
		return Answer{}, err
	}
	return e.endpoint.Post(ctx, signed), nil
}
