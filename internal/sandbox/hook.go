package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// HookSecret is a well-formed fix.secret.
const HookSecret = "whsec_dGhlIHNhbmRib3ggc2hvcCdzIGhvb2sgc2VjcmV0"

const hookTolerance = 5 * time.Minute

// HookHandler returns the shop's endpoint for `fix.via: hook`, as docs/repairs.md describes it.
func (s *Shop) HookHandler(secret string) http.Handler {
	return s.handler(func(header http.Header, body []byte) (completion, error) {
		verifier, err := standardwebhooks.NewWebhook(secret)
		if err != nil {
			return completion{}, err
		}
		// The library would judge the age by the real clock.
		if err := verifier.VerifyIgnoringTimestamp(body, header); err != nil {
			return completion{}, err
		}
		seconds, _ := strconv.ParseInt(header.Get("Webhook-Timestamp"), 10, 64)
		if s.now().Sub(time.Unix(seconds, 0)).Abs() > hookTolerance {
			return completion{}, errors.New("the signature is old")
		}
		return readHookMessage(body)
	})
}

func readHookMessage(body []byte) (completion, error) {
	type record struct {
		ID string `json:"id"`
	}
	var message struct {
		Type string `json:"type"`
		Data struct {
			Payment record   `json:"payment"`
			Orders  []record `json:"orders"`
		} `json:"data"`
	}
	switch err := json.Unmarshal(body, &message); {
	case err != nil:
		return completion{}, fmt.Errorf("read the message: %w", err)
	case message.Type != "payment.completed":
		return completion{}, nil
	case len(message.Data.Orders) != 1:
		return completion{}, errors.New("this shop takes one payment for each order")
	}
	return completion{orderNumber: message.Data.Orders[0].ID, paymentID: message.Data.Payment.ID}, nil
}
