package przelewy24

import (
	"bytes"
	"encoding/json"
	"errors"

	"payrecon/reconcile"
	"payrecon/sources"
)

// transaction is the answer to a look-up, and the details of a row of the history.
type transaction struct {
	OrderID     int64  `json:"orderId"`
	SpecOrderID int64  `json:"ordrId"` // the specification's spelling in the history
	SessionID   string `json:"sessionId"`
	Status      *int   `json:"status"`
	Amount      *int64 `json:"amount"`
	Currency    string `json:"currency"`
	Method      int64  `json:"paymentMethod"`
	Statement   string `json:"statement"`
	Registered  string `json:"date"`
	Paid        string `json:"dateOfTransaction"`
	Verified    string `json:"dateOfVerification"`
}

// The statuses of a transaction.
const (
	notPaid = iota
	unverified
	verified
	returned
)

// refundList is a transaction's refunds.
type refundList struct {
	SessionID string `json:"sessionId"`
	Amount    *int64 `json:"amount"`
	Currency  string `json:"currency"`
	Refunds   []struct {
		RequestID string `json:"requestId"`
		Status    int    `json:"status"`
		Amount    int64  `json:"amount"`
		Date      string `json:"date"`
	} `json:"refunds"`
}

type refundRow struct {
	OrderID int64  `json:"orderId"`
	DateIn  string `json:"dateIn"`
	DateOut string `json:"dateOut"`
}

type historyRow[Details any] struct {
	Type     string        `json:"type"`
	Amount   *int64        `json:"amount"`
	Currency string        `json:"currency"`
	Details  many[Details] `json:"details"`
}

// page is a part of a report.
type page[Row any] struct {
	Rows  many[Row] `json:"data"`
	Token string    `json:"token"`
	Pages many[struct {
		RecordsAll int `json:"recordsAll"`
	}] `json:"pageInformation"`
}

// many reads an array, as the specification has it, or the single object that clients report.
type many[T any] []T

func (m *many[T]) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("{")) {
		*m = make(many[T], 1)
		return json.Unmarshal(data, &(*m)[0])
	}
	return json.Unmarshal(data, (*[]T)(m))
}

func explain(body []byte) (code, message string) {
	var failure struct {
		Error string          `json:"error"`
		Code  json.RawMessage `json:"responseCode"` // only its 404 has one
	}
	_ = json.Unmarshal(body, &failure) // any other body has no message
	return string(failure.Code), failure.Error
}

// isAbsent tells Przelewy24's own "not found" from a proxy's or a wrong base_url's, which proves nothing.
func isAbsent(err error) bool {
	code, _ := sources.NotFound(err)
	return code != ""
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[*reconcile.SetupError](err) // only the type matters
	return refused
}
