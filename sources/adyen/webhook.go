package adyen

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"payrecon/internal/secret"
	"payrecon/reconcile"
	"payrecon/sources"
)

// referenceShape is that of a PSP reference.
var referenceShape = regexp.MustCompile(`^[0-9A-Z]{16}$`)

// webhooks is the scheme of Adyen's standard webhook, in JSON.
type webhooks struct {
	account string
	live    bool
}

type envelope[Item any] struct {
	Live  string          `json:"live"`
	Items []wrapper[Item] `json:"notificationItems"`
}

type wrapper[Item any] struct {
	Item Item `json:"NotificationRequestItem"`
}

type item struct {
	AdditionalData struct {
		Signature string `json:"hmacSignature,omitempty"`
	} `json:"additionalData"`
	Amount struct {
		Currency string `json:"currency"`
		Value    int64  `json:"value"`
	} `json:"amount"`
	EventCode         string `json:"eventCode"`
	EventDate         string `json:"eventDate"`
	MerchantAccount   string `json:"merchantAccountCode"`
	MerchantReference string `json:"merchantReference"`
	OriginalReference string `json:"originalReference,omitempty"`
	PaymentMethod     string `json:"paymentMethod,omitempty"`
	PSPReference      string `json:"pspReference"`
	Success           string `json:"success"`
}

func (i *item) signature(key []byte) string {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(strings.Join([]string{
		i.PSPReference, i.OriginalReference, i.MerchantAccount, i.MerchantReference,
		strconv.FormatInt(i.Amount.Value, 10), i.Amount.Currency, i.EventCode, i.Success,
	}, ":")))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

func decodeKey(key secret.Value) ([]byte, error) {
	raw, err := hex.DecodeString(strings.TrimSpace(string(key)))
	if err != nil || len(raw) == 0 {
		return nil, errors.New("give the webhook's HMAC key, which is hexadecimal")
	}
	return raw, nil
}

func itemsOf(n sources.Notification) ([]wrapper[item], error) {
	var e envelope[item]
	if err := json.Unmarshal(n.Body, &e); err != nil || len(e.Items) == 0 {
		return nil, errors.New("the body is not an Adyen standard webhook in JSON")
	}
	return e.Items, nil
}

func (w webhooks) Scheme() sources.Scheme { return w }

func (webhooks) Sign(n sources.Notification, key secret.Value, _ time.Time) (sources.Notification, error) {
	raw, err := decodeKey(key)
	if err != nil {
		return n, err
	}
	items, err := itemsOf(n)
	if err != nil {
		return n, err
	}
	// The signature is inside the body, whose other fields must survive.
	type fields = map[string]json.RawMessage
	var whole envelope[fields]
	if err := json.Unmarshal(n.Body, &whole); err != nil {
		return n, err
	}
	for i, each := range whole.Items {
		var data fields
		if each.Item == nil {
			return n, errors.New("the webhook has an empty item")
		} else if json.Unmarshal(each.Item["additionalData"], &data) != nil || data == nil {
			data = fields{}
		}
		data["hmacSignature"] = json.RawMessage(strconv.Quote(items[i].Item.signature(raw)))
		if each.Item["additionalData"], err = json.Marshal(data); err != nil {
			return n, err
		}
	}
	n.Body, err = json.Marshal(whole)
	return n, err
}

func (webhooks) Verify(_ context.Context, n sources.Notification, key secret.Value, _ time.Time) error {
	raw, err := decodeKey(key)
	if err != nil {
		return err
	}
	items, err := itemsOf(n)
	if err != nil {
		return fmt.Errorf("%w: %w", sources.ErrBadSignature, err)
	}
	for _, each := range items {
		if !hmac.Equal([]byte(each.Item.AdditionalData.Signature), []byte(each.Item.signature(raw))) {
			return sources.ErrBadSignature
		}
	}
	return nil
}

var statusAfter = map[string]reconcile.Status{
	// AUTHORISATION is the completion: with automatic capture no other event follows.
	"AUTHORISATION:true": reconcile.Succeeded, "AUTHORISATION:false": reconcile.Failed, "CAPTURE:true": reconcile.Succeeded,
	"CANCELLATION:true": reconcile.Canceled, "TECHNICAL_CANCEL:true": reconcile.Canceled, "OFFER_CLOSED:true": reconcile.Expired,
	"EXPIRE:true": reconcile.Expired, "CHARGEBACK:true": reconcile.Disputed, "NOTIFICATION_OF_CHARGEBACK:true": reconcile.Disputed,
	"REFUND:true": reconcile.PartiallyRefunded, "CANCEL_OR_REFUND:true": reconcile.Refunded,
}

// Read takes the first item, as a JSON webhook has only one.
func (webhooks) Read(n sources.Notification) (sources.Event, error) {
	items, err := itemsOf(n)
	if err != nil {
		return sources.Event{}, err
	}
	i := &items[0].Item
	outcome := i.EventCode + ":" + i.Success
	event := sources.Event{ID: i.PSPReference + ":" + outcome, Type: i.EventCode, OrderRef: i.MerchantReference, Status: statusAfter[outcome]}
	if id := cmp.Or(i.OriginalReference, i.PSPReference); referenceShape.MatchString(id) {
		event.PaymentID = id
	}
	event.At, _ = time.Parse(time.RFC3339, i.EventDate) // an unreadable date is left zero
	return event, nil
}

func (webhooks) Delivered(status int) bool { return status/100 == 2 }

func (w webhooks) Sample(orderRef string, at time.Time) sources.Notification {
	id := fmt.Sprintf("PAYRECON%08X", hashOf(orderRef))
	return w.authorisation(&reconcile.Payment{ID: id, OrderRef: orderRef, Method: "visa", Currency: "EUR", CreatedAt: at}, 100)
}

// unusualDecimals are the currencies that Adyen counts otherwise than ISO 4217.
var unusualDecimals = map[reconcile.Currency]int32{"CLP": 2, "ISK": 2, "CVE": 0, "IDR": 0}

func (w webhooks) Completion(_ context.Context, fix reconcile.Fix) (sources.Notification, error) {
	p := &fix.Payment
	decimals, unusual := unusualDecimals[p.Currency]
	if !unusual {
		decimals = int32(p.Currency.Decimals())
	}
	minor := p.Captured.Decimal().Shift(decimals)
	if !minor.IsInteger() || !minor.BigInt().IsInt64() {
		return sources.Notification{}, &reconcile.RefusedError{Reason: fmt.Sprintf("Adyen cannot state %s %s in minor units", p.Currency, p.Captured)}
	}
	return w.authorisation(p, minor.IntPart()), nil
}

func (w webhooks) authorisation(p *reconcile.Payment, minorUnits int64) sources.Notification {
	i := item{
		EventCode: "AUTHORISATION", Success: "true", EventDate: p.CreatedAt.Format("2006-01-02T15:04:05-07:00"),
		MerchantAccount: w.account, MerchantReference: p.OrderRef, PaymentMethod: p.Method, PSPReference: p.ID,
	}
	i.Amount.Currency, i.Amount.Value = string(p.Currency), minorUnits
	body, _ := json.Marshal(envelope[item]{strconv.FormatBool(w.live), []wrapper[item]{{i}}}) // strings and a number always encode
	return sources.Notification{Header: http.Header{"Content-Type": {"application/json"}}, Body: body}
}

func (webhooks) ResendSteps() string {
	return "In Adyen's Customer Area, open Developers > Webhooks, choose the shop's webhook, then Troubleshoot, and retry the payment's event"
}
