package paypal

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"payrecon/reconcile"
)

// instant reads offsets with or without a colon, as Transaction Search leaves it out.
type instant struct{ at time.Time }

func (i *instant) UnmarshalText(text []byte) error {
	for _, layout := range []string{"2006-01-02T15:04:05Z0700", time.RFC3339} {
		if t, err := time.Parse(layout, string(text)); err == nil {
			i.at = t.UTC()
			return nil
		}
	}
	return fmt.Errorf("%.40q is not a time", text)
}

func (i instant) MarshalText() ([]byte, error) { return i.at.MarshalText() }

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func latest(times ...time.Time) time.Time   { return slices.MaxFunc(times, time.Time.Compare) }
func earliest(times ...time.Time) time.Time { return slices.MinFunc(times, time.Time.Compare) }

// money has the fields of both versions of the API.
type money struct {
	Value      string `json:"value,omitempty"`
	Code       string `json:"currency_code,omitempty"`
	V1Total    string `json:"total,omitempty"`
	V1Currency string `json:"currency,omitempty"`
}

func (m money) debit() bool { return strings.HasPrefix(m.Value, "-") }

// of returns the unsigned amount. The first money that a payment meets gives it its currency.
func (m money) of(p *reconcile.Payment) reconcile.Amount {
	code, text := cmp.Or(m.Code, m.V1Currency), cmp.Or(m.Value, m.V1Total)
	currency, err := reconcile.ParseCurrency(code)
	if err != nil {
		reject(p, "currency %q: %v", code, err)
	} else if p.Currency = cmp.Or(p.Currency, currency); p.Currency != currency {
		reject(p, "currency %q: money moved back from a payment in %s", code, p.Currency)
		return reconcile.Amount{}
	}
	amount, err := reconcile.ParseAmount(text)
	if err != nil {
		reject(p, "amount %q: %v", text, err)
	}
	return amount.Abs()
}

func reject(p *reconcile.Payment, format string, values ...any) {
	p.Invalid = cmp.Or(p.Invalid, fmt.Sprintf(format, values...))
}

func orderRef(places []Place, invoice, custom string) string {
	for _, place := range places {
		ref := invoice
		if place == CustomID {
			ref = custom
		}
		if reconcile.IsKey(ref) {
			return ref
		}
	}
	return ""
}

type links []struct{ Href, Rel string }

// url is only ever read for its parts. No request goes to an address from a reply.
func (l links) url(rel string) (*url.URL, bool) {
	for _, link := range l {
		if link.Rel == rel {
			parsed, err := url.Parse(link.Href)
			if err != nil {
				parsed = &url.URL{}
			}
			return parsed, true
		}
	}
	return nil, false
}

// row is one event of the account's ledger, from Transaction Search.
type row struct {
	ID         string  `json:"transaction_id"`
	Parent     string  `json:"paypal_reference_id"`
	ParentType string  `json:"paypal_reference_id_type"`
	Code       string  `json:"transaction_event_code"`
	Status     string  `json:"transaction_status"`
	Amount     money   `json:"transaction_amount"`
	Fee        money   `json:"fee_amount,omitzero"`
	Invoice    string  `json:"invoice_id"`
	Custom     string  `json:"custom_field"`
	Bank       string  `json:"bank_reference_id"`
	Created    instant `json:"transaction_initiation_date"`
	Updated    instant `json:"transaction_updated_date"`
}

func (r *row) changed() time.Time { return latest(r.Created.at, r.Updated.at) }

// subscriptionShape leaves out billing agreements (B-), under which the shop itself charges for orders.
var subscriptionShape = regexp.MustCompile(`^I-[0-9A-Z]{1,48}$`)

func subscriptionID(id string) string {
	if subscriptionShape.MatchString(id) {
		return id
	}
	return ""
}

type identified interface{ identity() string }

type object struct {
	ID string `json:"id"`
}

func (o *object) identity() string { return o.ID }

// resource is a capture, an authorization, a refund or a sale of the first API.
type resource struct {
	object
	Status    string  `json:"status"`
	V1State   string  `json:"state"`
	Amount    money   `json:"amount"`
	Invoice   string  `json:"invoice_id"`
	Custom    string  `json:"custom_id"`
	V1Invoice string  `json:"invoice_number"`
	V1Custom  string  `json:"custom"`
	V1Payment string  `json:"parent_payment"`
	V1Billing string  `json:"billing_agreement_id"`
	V1Reason  string  `json:"reason_code"`
	Created   instant `json:"create_time"`
	Updated   instant `json:"update_time"`
	Links     links   `json:"links"`
	Details   struct {
		Reason string `json:"reason"`
	} `json:"status_details"`
	Extra struct {
		Related struct {
			Order         string `json:"order_id"`
			Authorization string `json:"authorization_id"`
		} `json:"related_ids"`
	} `json:"supplementary_data"`
}

func (r *resource) status() string { return cmp.Or(r.Status, strings.ToUpper(r.V1State)) }

// held reports whether a capture that had completed reads as pending again, because it is disputed.
func (r *resource) held() bool {
	return r.Status == "PENDING" && (r.Details.Reason == "BUYER_COMPLAINT" || r.Details.Reason == "CHARGEBACK")
}

// inReview reports whether PayPal keeps the payment pending while it reviews the risk.
func (r *resource) inReview() bool {
	return r.status() == "PENDING" && (r.Details.Reason == "PENDING_REVIEW" || r.V1Reason == "PAYMENT_REVIEW")
}

func (r *resource) orderRef(places []Place) string {
	return orderRef(places, cmp.Or(r.Invoice, r.V1Invoice), cmp.Or(r.Custom, r.V1Custom))
}

// checkout is what PayPal calls an order.
type checkout struct {
	object
	Units []struct {
		Invoice  string `json:"invoice_id"`
		Custom   string `json:"custom_id"`
		Payments struct{ Authorizations, Captures, Refunds []resource }
	} `json:"purchase_units"`
}
