package fakebraintree

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"time"

	"github.com/shopspring/decimal"
)

// Paid is the history of a sale that is captured at once.
var Paid = []string{"AUTHORIZED", "SUBMITTED_FOR_SETTLEMENT"}

// Sale describes a transaction. The amount is decimal text in major units.
type Sale struct {
	OrderID, Amount, Currency string
	MerchantAccount           string
	SettledIn                 string // the currency of its disputes, if it is converted
	Method                    string // a member of PaymentMethodSnapshot; CreditCardDetails if blank
	RiskDecision              string // of a fraud tool, such as REVIEW
}

// Transaction is a sale, a partial capture or a refund.
type Transaction struct {
	Sale
	ID, GlobalID string

	server            *Server
	isRefund          bool
	history           []event // oldest first
	parent            *Transaction
	refunds, captures []*Transaction
	disputes          []*Dispute
	disbursed         Disbursement
	subscription      *Subscription
	period            period
}

type event struct {
	status        string
	at, effective time.Time
}

type Dispute struct {
	ID, GlobalID string

	sale         *Transaction
	kind, amount string
	won          string // the whole amount if blank
	original     *Dispute
	history      []event
}

func globalID(kind, id string) string {
	return base64.RawURLEncoding.EncodeToString([]byte(kind + "_" + id))
}

// Charge adds a sale that passes through the statuses at once.
func (s *Server) Charge(at time.Time, sale Sale, statuses ...string) *Transaction {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.add("transaction", at, sale, nil, statuses...)
}

// Credit adds a refund that belongs to no sale.
func (s *Server) Credit(at time.Time, sale Sale) *Transaction {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.add("refund", at, sale, nil, "SUBMITTED_FOR_SETTLEMENT")
}

func (s *Server) add(kind string, at time.Time, sale Sale, parent *Transaction, statuses ...string) *Transaction {
	id := fmt.Sprintf("t%07d", len(s.transactions)+1)
	t := &Transaction{Sale: sale, ID: id, GlobalID: globalID(kind, id), server: s, isRefund: kind == "refund", parent: parent}
	for _, status := range statuses {
		t.history = append(t.history, event{status: status, at: at})
	}
	s.transactions = append(s.transactions, t)
	return t
}

// Become moves the transaction to another status.
func (t *Transaction) Become(at time.Time, status string) *Transaction {
	t.server.mu.Lock()
	defer t.server.mu.Unlock()
	t.history = append(t.history, event{status: status, at: at})
	return t
}

// Disbursement is a transaction's part in a deposit. The amount is negative for a refund.
type Disbursement struct {
	Date, Amount, Currency string
	Held                   bool
}

func (t *Transaction) Disburse(d Disbursement) *Transaction {
	t.server.mu.Lock()
	defer t.server.mu.Unlock()
	t.disbursed = d
	return t
}

// Refund returns the new refund, which carries its sale's order id.
func (t *Transaction) Refund(at time.Time, amount string) *Transaction {
	t.server.mu.Lock()
	defer t.server.mu.Unlock()
	refund := t.server.add("refund", at, t.part(amount), t, "SUBMITTED_FOR_SETTLEMENT")
	t.refunds = append(t.refunds, refund)
	return refund
}

// CapturePart returns the new child capture of an authorization.
func (t *Transaction) CapturePart(at time.Time, amount string) *Transaction {
	t.server.mu.Lock()
	defer t.server.mu.Unlock()
	capture := t.server.add("transaction", at, t.part(amount), t, "SUBMITTED_FOR_SETTLEMENT")
	t.captures = append(t.captures, capture)
	t.history = append(t.history, event{status: "SETTLEMENT_PENDING", at: at})
	return capture
}

func (t *Transaction) part(amount string) Sale {
	part := t.Sale
	part.Amount = amount
	return part
}

// Dispute opens a dispute of a DisputeType. A pre-arbitration continues the one before it.
func (t *Transaction) Dispute(at time.Time, kind, amount string) *Dispute {
	s := t.server
	s.mu.Lock()
	defer s.mu.Unlock()
	id := fmt.Sprintf("d%07d", len(s.disputes)+1)
	d := &Dispute{ID: id, GlobalID: globalID("dispute", id), sale: t, kind: kind, amount: amount, history: []event{{"OPEN", at, at}}}
	if kind == "PRE_ARBITRATION" {
		d.original = t.disputes[len(t.disputes)-1]
	}
	t.disputes, s.disputes = append(t.disputes, d), append(s.disputes, d)
	return d
}

// Become records a status that took effect four days before, as happens at Braintree.
func (d *Dispute) Become(at time.Time, status string) *Dispute {
	d.sale.server.mu.Lock()
	defer d.sale.server.mu.Unlock()
	d.history = append(d.history, event{status, at, at.AddDate(0, 0, -4)})
	return d
}

// Win records that the dispute was won, and that only this much came back.
func (d *Dispute) Win(at time.Time, amount string) *Dispute {
	d.Become(at, "WON")
	d.sale.server.mu.Lock()
	defer d.sale.server.mu.Unlock()
	d.won = amount
	return d
}

// Backdate makes the latest status take effect so many days before it was recorded.
func (d *Dispute) Backdate(days int) *Dispute {
	d.sale.server.mu.Lock()
	defer d.sale.server.mu.Unlock()
	latest := &d.history[len(d.history)-1]
	latest.effective = latest.at.AddDate(0, 0, -days)
	return d
}

// object is a JSON object of the schema.
type object = map[string]any

const timestampLayout = "2006-01-02T15:04:05.000000Z"

func renderRecord(id, globalID string, history []event) object {
	var events []object
	for _, e := range slices.Backward(history) {
		rendered := object{"status": e.status, "timestamp": e.at.UTC().Format(timestampLayout)}
		if e.status == "AUTHORIZED" {
			rendered["authorizationExpiresAt"] = e.at.AddDate(0, 0, 7).UTC().Format(timestampLayout)
		}
		events = append(events, rendered)
	}
	return object{
		"id": globalID, "legacyId": id, "status": events[0]["status"], "statusHistory": events,
		"createdAt": history[0].at.UTC().Format(timestampLayout),
	}
}

// renderAll gives null for an empty list, as Braintree can.
func renderAll[T interface{ render() object }](items []T) (all []object) {
	for _, item := range items {
		all = append(all, item.render())
	}
	return all
}

func (t *Transaction) money(value string) object {
	return object{"value": value, "currencyCode": t.Currency}
}

func (t *Transaction) render() object {
	o := renderRecord(t.ID, t.GlobalID, t.history)
	o["amount"], o["orderId"], o["merchantAccountId"] = t.money(t.Amount), t.OrderID, t.MerchantAccount
	if d := t.disbursed; d.Date != "" {
		o["disbursementDetails"] = object{"date": d.Date, "fundsHeld": d.Held, "amount": object{"value": d.Amount, "currencyCode": d.Currency}}
	}
	var parent object
	if t.parent != nil {
		parent = object{"id": t.parent.GlobalID, "legacyId": t.parent.ID}
	}
	if t.isRefund {
		o["__typename"], o["refundedTransaction"] = "Refund", parent
		return o
	}
	o["__typename"], o["refunds"], o["disputes"] = "Transaction", renderAll(t.refunds), renderAll(t.disputes)
	o["customer"], o["paymentMethodSnapshot"] = nil, object{"__typename": "CreditCardDetails"}
	if t.RiskDecision != "" {
		o["riskData"] = object{"decision": t.RiskDecision}
	}
	if t.Method != "" {
		o["paymentMethodSnapshot"] = object{"__typename": t.Method}
	}
	if parent != nil {
		o["partialCaptureDetails"] = object{"parentAuthorization": parent}
	} else if len(t.captures) > 0 {
		var captured decimal.Decimal
		for _, capture := range t.captures {
			captured = captured.Add(decimal.RequireFromString(capture.Amount))
		}
		o["amount"] = t.money(captured.String())
		o["partialCaptureDetails"] = object{"totalAmountAuthorized": t.money(t.Amount), "childCaptures": renderAll(t.captures)}
	}
	return o
}

func (d *Dispute) render() object {
	o := renderRecord(d.ID, d.GlobalID, d.history)
	settled := func(value string) object {
		return object{"value": value, "currencyCode": cmp.Or(d.sale.SettledIn, d.sale.Currency)}
	}
	o["type"], o["amountDisputed"], o["amountWon"] = d.kind, settled(d.amount), settled("0.00")
	o["transaction"], o["processorResponse"] = object{"id": d.sale.GlobalID}, object{"reason": "FRAUD"}
	o["responseDeadline"] = d.history[0].at.AddDate(0, 0, 8).UTC().Format(timestampLayout)
	if o["status"] == "WON" {
		o["amountWon"] = settled(cmp.Or(d.won, d.amount))
	}
	if d.original != nil {
		o["originalDispute"] = object{"id": d.original.GlobalID}
	}
	return o
}
