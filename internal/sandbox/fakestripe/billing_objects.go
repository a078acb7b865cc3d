package fakestripe

import (
	"fmt"
	"time"
)

type embedded[T any] struct {
	Data    []T  `json:"data"`
	HasMore bool `json:"has_more"`
}

type subscription struct {
	header
	sale
	Status            string                     `json:"status"`
	StartDate         int64                      `json:"start_date"`
	CancelAt          *int64                     `json:"cancel_at"`
	CancelAtPeriodEnd bool                       `json:"cancel_at_period_end"`
	EndedAt           *int64                     `json:"ended_at"`
	TrialStart        *int64                     `json:"trial_start"`
	TrialEnd          *int64                     `json:"trial_end"`
	Items             embedded[subscriptionItem] `json:"items"`

	owner *Subscription
}

type subscriptionItem struct {
	Start int64 `json:"current_period_start"`
	End   int64 `json:"current_period_end"`
}

type invoice struct {
	header
	sale
	Status           string         `json:"status"`
	BillingReason    string         `json:"billing_reason"`
	CollectionMethod string         `json:"collection_method"`
	AmountDue        int64          `json:"amount_due"`
	AmountPaid       int64          `json:"amount_paid"`
	Total            int64          `json:"total"`
	DueDate          *int64         `json:"due_date"`
	Lines            embedded[line] `json:"lines"`
	Transitions      struct {
		PaidAt *int64 `json:"paid_at"`
	} `json:"status_transitions"`

	owner    *Subscription
	snapshot metadata // the subscription's
	paidBy   *invoicePayment
}

type line struct {
	Amount int64 `json:"amount"`
	Period struct {
		Start int64 `json:"start"`
		End   int64 `json:"end"`
	} `json:"period"`
	Parent struct {
		Type    string `json:"type"`
		Details struct {
			Proration bool `json:"proration"`
		} `json:"subscription_item_details"`
	} `json:"parent"`
}

func newLine(from, to time.Time, amount int64, proration bool) (l line) {
	l.Amount, l.Period.Start, l.Period.End = amount, from.Unix(), to.Unix()
	l.Parent.Type, l.Parent.Details.Proration = "subscription_item_details", proration
	return l
}

type invoicePayment struct {
	header
	Livemode        bool   `json:"livemode"`
	Currency        string `json:"currency"`
	Status          string `json:"status"`
	AmountRequested int64  `json:"amount_requested"`
	AmountPaid      *int64 `json:"amount_paid"`
	IsDefault       bool   `json:"is_default"`

	invoice *invoice
}

func (s *subscription) appendLinks(out []byte, server *Server, expand expansion) []byte {
	return server.link(append(out, `,"latest_invoice":`...), present(s.owner.latest), expand["latest_invoice"])
}

func (in *invoice) appendLinks(out []byte, server *Server, expand expansion) []byte {
	out = fmt.Appendf(out, `,"parent":{"type":"subscription_details","subscription_details":{"metadata":%s,"subscription":`, marshal(in.snapshot))
	out = append(server.link(out, in.owner.object, expand["parent.subscription_details.subscription"]), "}}"...)
	if branch := expand["payments"]; branch != nil {
		var payments page
		if in.paidBy != nil {
			payments.objects = []object{in.paidBy}
		}
		out = server.renderPage(append(out, `,"payments":`...), "/v1/invoice_payments", payments, branch)
	}
	return out
}

func (p *invoicePayment) appendLinks(out []byte, server *Server, expand expansion) []byte {
	out = server.link(append(out, `,"invoice":`...), p.invoice, expand["invoice"])
	out = append(out, `,"payment":{"type":"payment_intent","payment_intent":`...)
	return append(server.link(out, p.intent, expand["payment.payment_intent"]), '}')
}

func (s *subscription) field(name string) string { return s.saleField(name, s.Status, 0) }

func (in *invoice) field(name string) string {
	if name == "subscription" {
		return in.owner.ID()
	}
	return in.saleField(name, in.Status, in.Total)
}

func (p *invoicePayment) field(name string) string {
	switch name {
	case "invoice":
		return p.invoice.ID
	case "payment[payment_intent]":
		return p.intent.ID
	}
	return p.Status
}
