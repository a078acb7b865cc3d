package sandbox

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
)

// AdyenHandler returns the shop's endpoint for standard webhooks signed with the key, usually fakeadyen.HMACKey.
func (s *Shop) AdyenHandler(hexKey string) http.Handler {
	return s.handler(func(_ http.Header, body []byte) (completion, error) {
		var webhook struct {
			NotificationItems [1]struct {
				NotificationRequestItem struct {
					AdditionalData struct{ HMACSignature []byte }
					Amount         struct {
						Value    int64
						Currency string
					}
					PSPReference, OriginalReference, MerchantAccountCode, MerchantReference, EventCode, Success string
				}
			}
		}
		key, err := hex.DecodeString(hexKey)
		if err := errors.Join(err, json.Unmarshal(body, &webhook)); err != nil {
			return completion{}, err
		}
		i := webhook.NotificationItems[0].NotificationRequestItem
		mac := hmac.New(sha256.New, key)
		fmt.Fprintf(mac, "%s:%s:%s:%s:%d:%s:%s:%s",
			i.PSPReference, i.OriginalReference, i.MerchantAccountCode, i.MerchantReference, i.Amount.Value, i.Amount.Currency, i.EventCode, i.Success)
		if !hmac.Equal(mac.Sum(nil), i.AdditionalData.HMACSignature) {
			return completion{}, errors.New("the signature does not match")
		}
		if i.EventCode != "AUTHORISATION" || i.Success != "true" {
			return completion{}, nil
		}
		return completion{orderNumber: i.MerchantReference, paymentID: i.PSPReference}, nil
	})
}
