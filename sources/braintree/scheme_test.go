package braintree

import (
	"encoding/base64"
	"errors"
	"net/url"
	"strings"
	"testing"
	"time"

	"payrecon/reconcile"
	"payrecon/sources"
)

// Braintree's Python SDK, 4.45.0, signed this payload with the keys public1 and private1, and parsed it back.
const (
	sdkPayload = "PG5vdGlmaWNhdGlvbj48dGltZXN0YW1wIHR5cGU9ImRhdGV0aW1lIj4yMDI2LTEyLTE1VDAxOjAw\n" +
		"OjAwWjwvdGltZXN0YW1wPjxraW5kPnRyYW5zYWN0aW9uX3NldHRsZWQ8L2tpbmQ+PHN1YmplY3Q+\n" +
		"PHRyYW5zYWN0aW9uPjxpZD5hMWIyYzNkNDwvaWQ+PHR5cGU+c2FsZTwvdHlwZT48c3RhdHVzPnNl\n" +
		"dHRsZWQ8L3N0YXR1cz48YW1vdW50PjEwLjAwPC9hbW91bnQ+PG9yZGVyLWlkPjEwNDI8L29yZGVy\n" +
		"LWlkPjwvdHJhbnNhY3Rpb24+PC9zdWJqZWN0Pjwvbm90aWZpY2F0aW9uPg==\n"
	sdkSignature = "public1|4b7cf749f7ff639efef094e3b49ea17bd2d8196f"
)

func posted(signature, payload string) sources.Notification {
	return sources.Notification{Body: []byte(url.Values{"bt_signature": {signature}, "bt_payload": {payload}}.Encode())}
}

func TestSignaturesAreTheSDKs(t *testing.T) {
	s := scheme{"public1"}
	if got := must(s.Sign(posted("stale", sdkPayload), "private1", now)); string(got.Body) != string(posted(sdkSignature, sdkPayload).Body) {
		t.Errorf("signed as %s", got.Body)
	}
	for name, c := range map[string]struct {
		signature, payload string
		want               error
	}{
		"as sent":         {sdkSignature, sdkPayload, nil},
		"among others":    {"other|00&" + sdkSignature, sdkPayload, nil},
		"trimmed":         {sdkSignature, strings.TrimSpace(sdkPayload), nil},
		"changed":         {sdkSignature, "A" + sdkPayload[1:], sources.ErrBadSignature},
		"another account": {"x" + sdkSignature, sdkPayload, sources.ErrBadSignature},
		"unsigned":        {"", sdkPayload, sources.ErrBadSignature},
	} {
		if err := s.Verify(t.Context(), posted(c.signature, c.payload), "private1", now); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestReadingNotifications(t *testing.T) {
	about := func(subject string) sources.Notification {
		return posted("", base64.StdEncoding.EncodeToString([]byte("<notification><kind>k</kind><subject>"+subject+"</subject></notification>")))
	}
	ids := map[string]bool{"": true}
	for want, n := range map[sources.Event]sources.Notification{
		{Type: "transaction_settled", PaymentID: "a1b2c3d4", OrderRef: "1042", Status: reconcile.Succeeded, At: now.Truncate(day).Add(time.Hour)}: posted("", sdkPayload),

		{Type: "transaction_settled", PaymentID: "payrecon", OrderRef: "<a&b>", Status: reconcile.Succeeded, At: now}: scheme{}.Sample("<a&b>", now),

		{Type: "k", PaymentID: "s1", OrderRef: "7"}: about("<dispute><id>d</id><transaction><id>s1</id><order-id>7</order-id></transaction></dispute>"),
		{Type: "k", PaymentID: "s2", Status: reconcile.PartiallyRefunded}: about("<transaction><id>r</id><type>credit</type><status>settled</status>" +
			"<refunded-transaction-id>s2</refunded-transaction-id></transaction>"),
	} {
		got := must(scheme{}.Read(n))
		want.ID = got.ID
		if got != want || ids[got.ID] {
			t.Errorf("got %+v, want %+v with an id of its own", got, want)
		}
		ids[got.ID] = true
	}
	if _, err := (scheme{}).Read(posted("", "not base64")); err == nil {
		t.Error("a broken payload was read")
	}
}
