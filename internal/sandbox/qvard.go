package sandbox

import (
	"crypto/hmac"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"payrecon/internal/sandbox/fakeqvard"
)

const qvardTolerance = 5 * time.Minute

// QvardHandler returns the shop's callback for webhooks signed with the key, usually fakeqvard.Key.
func (s *Shop) QvardHandler(key string) http.Handler {
	return s.handler(func(header http.Header, body []byte) (completion, error) {
		signature, seconds := header.Get("X-Qvard-Signature"), int64(0)
		_, err := fmt.Sscanf(signature, "t=%d,", &seconds)
		at := time.Unix(seconds, 0)
		if err != nil || s.now().Sub(at) > qvardTolerance || !hmac.Equal([]byte(signature), []byte(fakeqvard.Sign(key, at, body))) {
			return completion{}, errors.New("the signature is wrong or old")
		}
		var message struct{ ID, Status string }
		if err := json.Unmarshal(body, &message); err != nil || message.Status != "completed" {
			return completion{}, err
		}
		return completion{orderNumber: message.ID}, nil
	})
}
