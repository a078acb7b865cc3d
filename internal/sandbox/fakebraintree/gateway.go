package fakebraintree

import (
	"encoding/xml"
	"fmt"
	"html"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The gateway cuts searches other than those for transactions at this many.
const gatewayCap = 10_000

type timeRange struct {
	Min time.Time `xml:"min"`
	Max time.Time `xml:"max"`
}

func (r *timeRange) has(at time.Time) bool { return r == nil || !at.Before(r.Min) && !at.After(r.Max) }

func (s *Server) answerInXML(r *http.Request, authentic bool) Fault {
	var search struct {
		XMLName     xml.Name   `xml:"search"`
		IDs         []string   `xml:"ids>item"`
		Created     *timeRange `xml:"created_at"`
		NextBilling *timeRange `xml:"next_billing_date"`
	}
	switch err := xml.NewDecoder(r.Body).Decode(&search); {
	case !authentic:
		return Fault{Status: http.StatusUnauthorized}
	case r.PathValue("merchant") != MerchantID:
		return Fault{Status: http.StatusForbidden}
	case err != nil || r.Header.Get("X-ApiVersion") != "6" || r.Header.Get("Accept") != "application/xml":
		return Fault{Status: http.StatusNotAcceptable}
	}
	page := search.IDs[:min(len(search.IDs), maxPageSize)]
	switch r.PathValue("resource") + "/" + r.PathValue("step") {
	case "transactions/advanced_search":
		return collection("credit-card-transactions", numbered(s.transactions, "t%07d", page))
	case "subscriptions/advanced_search":
		return collection("subscriptions", numbered(s.subscriptions, "s%06d", page))
	case "subscriptions/advanced_search_ids":
		candidates := s.subscriptions
		if len(search.IDs) > 0 {
			candidates = numbered(candidates, "s%06d", search.IDs)
		}
		var ids []string
		for _, sub := range candidates {
			if search.Created.has(sub.history[0].at) && search.NextBilling.has(sub.nextBill()) {
				ids = append(ids, text("item", sub.ID))
			}
		}
		return document(element("search-results", "", element("page-size", "integer", "50"),
			element("ids", "array", capped(ids, min(s.resultCap, gatewayCap))...)))
	}
	return Fault{Status: http.StatusNotFound}
}

// numbered picks by ids that count from 1 in the format.
func numbered[T any](all []T, format string, ids []string) (found []T) {
	for _, id := range ids {
		if n, _ := strconv.Atoi(strings.TrimLeft(id, "st")); n > 0 && n <= len(all) && fmt.Sprintf(format, n) == id {
			found = append(found, all[n-1])
		}
	}
	return found
}

func document(root string) Fault { return Fault{http.StatusOK, xml.Header + root} }

func collection[T interface{ xml() string }](name string, records []T) Fault {
	parts := []string{element("page-size", "integer", "50"), element("total-items", "integer", strconv.Itoa(len(records)))}
	for _, record := range records {
		parts = append(parts, record.xml())
	}
	return document(element(name, "collection", parts...))
}

func element(name, kind string, children ...string) string {
	if kind != "" {
		kind = ` type="` + kind + `"`
	}
	return "<" + name + kind + ">" + strings.Join(children, "\n") + "</" + name + ">"
}

func text(name, value string) string {
	if value == "" {
		return "<" + name + ` nil="true"/>`
	}
	return element(name, "", html.EscapeString(value))
}

func date(name string, at time.Time) string {
	if at.IsZero() {
		return text(name, "")
	}
	return element(name, "date", at.Format(time.DateOnly))
}

func datetime(name string, at time.Time) string {
	return element(name, "datetime", at.UTC().Format(time.RFC3339))
}

func (p period) xml() string {
	return date("billing-period-start-date", p.first) + date("billing-period-end-date", p.last)
}

func (t *Transaction) xml() string {
	var refunds, disputes []string
	for _, refund := range t.refunds {
		refunds = append(refunds, text("item", refund.ID))
	}
	for _, dispute := range t.disputes {
		disputes = append(disputes, element("dispute", "", text("id", dispute.ID)))
	}
	kind, subscription := "sale", ""
	if t.isRefund {
		kind = "credit"
	} else if t.subscription != nil {
		subscription = t.subscription.ID
	}
	return element("transaction", "", text("id", t.ID), text("global-id", t.GlobalID), text("type", kind),
		text("status", strings.ToLower(t.history[len(t.history)-1].status)), datetime("created-at", t.history[0].at),
		text("amount", t.Amount), text("currency-iso-code", t.Currency), text("order-id", t.OrderID),
		element("refund-ids", "array", refunds...), element("disputes", "array", disputes...),
		text("subscription-id", subscription), element("subscription", "", t.period.xml()))
}

func (sub *Subscription) xml() string {
	var transactions, history []string
	for _, sale := range slices.Backward(sub.sales) {
		for _, refund := range sale.refunds {
			transactions = append(transactions, refund.xml())
		}
		transactions = append(transactions, sale.xml())
	}
	for _, e := range slices.Backward(sub.history) {
		history = append(history, element("status-event", "",
			datetime("timestamp", e.at), text("status", e.status), text("currency-iso-code", sub.price.Currency),
			text("price", sub.price.Amount), text("balance", sub.balance)))
	}
	return element("subscription", "", text("id", sub.ID), text("status", sub.history[len(sub.history)-1].status),
		text("merchant-account-id", sub.price.MerchantAccount), datetime("created-at", sub.history[0].at),
		text("price", sub.price.Amount), text("balance", sub.balance), element("trial-period", "boolean", strconv.FormatBool(sub.hasTrial)),
		element("current-billing-cycle", "integer", strconv.Itoa(sub.cycle)), text("number-of-billing-cycles", ""),
		date("first-billing-date", sub.firstBill), date("next-billing-date", sub.nextBill()), date("paid-through-date", sub.paidThrough),
		sub.current.xml(), element("transactions", "array", transactions...), element("status-history", "array", history...))
}
