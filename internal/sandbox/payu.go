package sandbox

import (
	"crypto/md5"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// PayUHandler returns the shop's notifyUrl for the second key, usually fakepayu.SecondKey.
// Like PayU's own plugins, it takes what precedes an underscore in extOrderId for the order's number.
func (s *Shop) PayUHandler(secondKey string) http.Handler {
	return s.handler(func(header http.Header, body []byte) (completion, error) {
		pairs := strings.Split(header.Get("OpenPayu-Signature"), ";")
		signature := fmt.Sprintf("signature=%x", md5.Sum([]byte(strings.TrimSpace(string(body))+secondKey)))
		if !slices.Contains(pairs, signature) || !slices.Contains(pairs, "algorithm=MD5") {
			return completion{}, errors.New("the signature does not match")
		}
		var notification struct {
			Order struct{ OrderID, ExtOrderID, Status string }
		}
		if err := json.Unmarshal(body, &notification); err != nil || notification.Order.Status != "COMPLETED" {
			return completion{}, err
		}
		number, _, _ := strings.Cut(notification.Order.ExtOrderID, "_")
		return completion{orderNumber: number, paymentID: notification.Order.OrderID}, nil
	})
}
