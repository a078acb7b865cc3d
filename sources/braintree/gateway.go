package braintree

import (
	"context"
	"encoding/xml"
	"fmt"
	"net/http"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/sources"
)

// gatewaySearch is a search of the XML gateway. It takes two steps: one for all the ids, then one for each page of them.
type gatewaySearch struct {
	XMLName     xml.Name      `xml:"search"`
	IDs         *gatewayIDs   `xml:"ids"`
	Created     *gatewayRange `xml:"created_at"`
	NextBilling *gatewayRange `xml:"next_billing_date"`
}

type gatewayIDs struct {
	Type  string   `xml:"type,attr"`
	Items []string `xml:"item"`
}

func withIDs(ids []string) gatewaySearch { return gatewaySearch{IDs: &gatewayIDs{"array", ids}} }

type gatewayRange struct {
	Min gatewayTime `xml:"min"`
	Max gatewayTime `xml:"max"`
}

type gatewayTime struct {
	Type string    `xml:"type,attr"`
	At   time.Time `xml:",chardata"`
}

func between(w reconcile.Window) *gatewayRange {
	return &gatewayRange{gatewayTime{"datetime", w.From.UTC()}, gatewayTime{"datetime", w.To.UTC()}}
}

// date is midnight UTC, or zero for the gateway's nil.
type date struct{ time.Time }

func (d *date) UnmarshalText(text []byte) (err error) {
	if len(text) > 0 {
		d.Time, err = time.Parse(time.DateOnly, string(text))
	}
	return err
}

// gatewayTransaction has a sale's subscription, which GraphQL lacks, and says whether GraphQL has refunds or disputes to add.
type gatewayTransaction struct {
	ID           string    `xml:"id"`
	GlobalID     string    `xml:"global-id"`
	Type         string    `xml:"type"`
	Status       string    `xml:"status"`
	Amount       string    `xml:"amount"`
	Currency     string    `xml:"currency-iso-code"`
	CreatedAt    time.Time `xml:"created-at"`
	CustomerID   string    `xml:"customer>id"`
	Subscription string    `xml:"subscription-id"`
	FirstDay     date      `xml:"subscription>billing-period-start-date"`
	LastDay      date      `xml:"subscription>billing-period-end-date"`
	Refunds      []string  `xml:"refund-ids>item"`
	Disputes     []string  `xml:"disputes>dispute>id"`
}

func (t gatewayTransaction) key() string { return t.ID }

// post sends a search. An incomplete reply is asked for again.
func post[Reply any](ctx context.Context, p *Provider, path string, search gatewaySearch, isComplete func(*Reply) bool) (reply Reply, err error) {
	body, err := xml.Marshal(search)
	if err != nil {
		return reply, err
	}
	err = p.gateway.ReadWith(ctx, sources.Request{Method: http.MethodPost, Path: path, Body: body}, func(body []byte) error {
		reply = *new(Reply)
		if err := xml.Unmarshal(body, &reply); err != nil || isComplete(&reply) {
			return err
		}
		return errPartial
	})
	return reply, err
}

// fetch is the second step, for records that are known to exist. After a timeout Braintree can leave some out without an error.
func fetch[Record interface{ key() string }](ctx context.Context, p *Provider, resource string, ids []string) ([]Record, error) {
	type collection struct {
		Records []Record `xml:",any"` // also matches the reply's counters, whose key is blank
	}
	found := make([]Record, len(ids))
	_, err := post(ctx, p, "/"+resource+"/advanced_search", withIDs(ids), func(reply *collection) bool {
		for i, id := range ids {
			at := slices.IndexFunc(reply.Records, func(r Record) bool { return r.key() == id })
			if at < 0 {
				return false
			}
			found[i] = reply.Records[at]
		}
		return true
	})
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", resource, err)
	}
	return found, nil
}

// nameSubscriptions sets Subscription on the sales that a subscription billed.
func (p *Provider) nameSubscriptions(ctx context.Context, sales []reconcile.Payment) error {
	ids := make([]string, len(sales))
	for i := range sales {
		ids[i] = sales[i].ID
	}
	found, err := fetch[gatewayTransaction](ctx, p, "transactions", ids)
	for i := range found {
		sales[i].Subscription = found[i].Subscription
	}
	return err
}
