package sandbox

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"payrecon/internal/sandbox/fakeprzelewy24"
)

type przelewy24Notice struct {
	MerchantID, PosID, Amount, OriginAmount, OrderID, MethodID int64
	SessionID, Currency, Statement, Sign                       string
}

// Przelewy24Handler returns the shop's urlStatus. It verifies the payment at apiURL before it marks the order paid;
// with a blank apiURL it forgets to. What precedes an underscore in the sessionId is the order's number.
func (s *Shop) Przelewy24Handler(apiURL string) http.Handler {
	return s.handler(func(_ http.Header, body []byte) (completion, error) {
		var n przelewy24Notice
		if err := json.Unmarshal(body, &n); err != nil {
			return completion{}, err
		}
		signed := fmt.Sprintf(`"merchantId":%d,"posId":%d,"sessionId":%q,"amount":%d,"originAmount":%d,"currency":%q,"orderId":%d,"methodId":%d,"statement":%q`,
			n.MerchantID, n.PosID, n.SessionID, n.Amount, n.OriginAmount, n.Currency, n.OrderID, n.MethodID, n.Statement)
		if n.Sign != fakeprzelewy24.Sign(signed, fakeprzelewy24.CRC) {
			return completion{}, errors.New("the sign does not match")
		}
		number, _, _ := strings.Cut(n.SessionID, "_")
		if _, err := s.Order(context.Background(), number); errors.Is(err, sql.ErrNoRows) {
			return completion{}, nil
		}
		s.mu.Lock()
		acts := s.behaviour == Works || s.behaviour == AppliesLate
		s.mu.Unlock()
		if acts && apiURL != "" {
			if err := n.verify(apiURL); err != nil {
				return completion{}, err
			}
		}
		return completion{orderNumber: number, paymentID: strconv.FormatInt(n.OrderID, 10)}, nil
	})
}

func (n *przelewy24Notice) verify(apiURL string) error {
	signed := fmt.Sprintf(`"sessionId":%q,"orderId":%d,"amount":%d,"currency":%q`, n.SessionID, n.OrderID, n.Amount, n.Currency)
	body := fmt.Appendf(nil, `{"merchantId":%d,"posId":%d,%s,"sign":%q}`, n.MerchantID, n.PosID, signed, fakeprzelewy24.Sign(signed, fakeprzelewy24.CRC))
	request, err := http.NewRequest(http.MethodPut, apiURL+"/api/v1/transaction/verify", bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.SetBasicAuth(strconv.Itoa(fakeprzelewy24.PosID), fakeprzelewy24.APIKey)
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return errors.New("the verification was answered with " + reply.Status)
	}
	return nil
}
