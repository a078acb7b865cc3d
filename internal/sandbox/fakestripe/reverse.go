package fakestripe

import (
	"slices"
	"strings"
	"time"
)

// Refund pays an amount back at once.
func (p *Payment) Refund(at time.Time, amount int64) *Payment {
	return p.refund(at, amount, "succeeded")
}

// StartRefund leaves a refund pending. SettleRefund or FailRefund ends it.
func (p *Payment) StartRefund(at time.Time, amount int64) *Payment {
	return p.refund(at, amount, "pending")
}

// SettleRefund makes the latest refund succeed.
func (p *Payment) SettleRefund(at time.Time) *Payment {
	return p.step(at, func() {
		r := latest(p.refunds)
		require(r.Status == "pending", "SettleRefund needs a pending refund")
		r.Status, r.PendingReason = "succeeded", ""
		changed(r, "refund.updated", "charge.refund.updated")
	})
}

// FailRefund makes the latest refund fail, even if it had succeeded.
func (p *Payment) FailRefund(at time.Time) *Payment {
	return p.step(at, func() {
		r := latest(p.refunds)
		require(r.Status != "failed", "the refund has already failed")
		r.Status = "failed"
		r.PendingReason = ""
		r.FailureReason = "expired_or_canceled_card"
		r.charge.AmountRefunded -= r.Amount
		r.charge.Refunded = false
		if r.moved != nil {
			p.bookOther(r, "refund_failure", "refund_failure", -r.moved.Amount)
		}
		changed(r.charge)
		changed(r, "refund.updated", "refund.failed", "charge.refund.updated")
	})
}

func (p *Payment) refund(at time.Time, amount int64, status string) *Payment {
	return p.step(at, func() {
		require(p.isCollected() && amount > 0 && amount <= p.refundable(), "a refund needs collected money that covers it")
		p.addRefund(amount, status)
	})
}

func (p *Payment) isCollected() bool { return p.intent != nil && p.intent.AmountReceived > 0 }

func (p *Payment) refundable() int64 {
	if p.isBeforeBasil {
		return p.amount - p.charge.AmountRefunded // The released part already counts as refunded.
	}
	return p.charge.AmountCaptured - p.charge.AmountRefunded
}

func (p *Payment) addRefund(amount int64, status string) {
	prefix, _, refundType := p.names()
	r := &refund{header: p.newHeader(kindRefund, prefix), Status: status, Amount: amount, Currency: p.sale.Currency}
	if status == "pending" {
		r.PendingReason = "processing"
	}
	if p.charge.AmountCaptured > 0 {
		r.moved = p.newMovement(r, refundType, "refund", -p.settle(amount))
		if p.isHeld() && p.charge.Captured {
			// The charge's own transaction has only what was captured.
			r.moved.Category = "partial_capture_reversal"
		} else {
			p.account.add(r.moved)
		}
	}
	p.refunds = append(p.refunds, r)
	p.account.add(r)
	p.charge.AmountRefunded += amount
	p.charge.Refunded = p.refundable() <= 0 && (p.charge.Captured || r.moved == nil)
	changed(r, "refund.created")
	changed(p.charge, "charge.refunded")
}

// Dispute opens a chargeback, which withdraws the amount.
func (p *Payment) Dispute(at time.Time, amount int64, dueBy time.Time) *Payment {
	return p.step(at, func() {
		p.moveFunds(p.addDispute(amount, dueBy, "needs_response"), -amount, "dispute", "charge.dispute.funds_withdrawn")
	})
}

// Inquiry opens the question that can precede a chargeback. No money moves.
func (p *Payment) Inquiry(at time.Time, amount int64, dueBy time.Time) *Payment {
	return p.step(at, func() { p.addDispute(amount, dueBy, "warning_needs_response") })
}

// AnswerDispute submits evidence, which puts the latest dispute or inquiry under review.
func (p *Payment) AnswerDispute(at time.Time) *Payment {
	return p.step(at, func() {
		d := latest(p.disputes)
		d.Status = strings.Replace(d.Status, "needs_response", "under_review", 1)
		d.EvidenceDetails.HasEvidence = true
		d.EvidenceDetails.SubmissionCount++
		changed(d, "charge.dispute.updated")
	})
}

// WinDispute returns the latest dispute's money, or closes an inquiry.
func (p *Payment) WinDispute(at time.Time) *Payment {
	return p.step(at, func() {
		d := latest(p.disputes)
		if d.isInquiry() {
			d.Status = "warning_closed"
		} else {
			d.Status, d.IsChargeRefundable = "won", true
			p.moveFunds(d, d.Amount, "dispute_reversal", "charge.dispute.funds_reinstated")
		}
		changed(d, "charge.dispute.closed")
	})
}

// LoseDispute closes the latest dispute in the buyer's favour.
func (p *Payment) LoseDispute(at time.Time) *Payment {
	return p.step(at, func() {
		d := latest(p.disputes)
		require(!d.isInquiry(), "an inquiry cannot be lost")
		d.Status = "lost"
		changed(d, "charge.dispute.closed")
	})
}

// PreventDispute ends the latest inquiry before it becomes a chargeback.
func (p *Payment) PreventDispute(at time.Time) *Payment {
	return p.step(at, func() {
		d := latest(p.disputes)
		require(d.isInquiry(), "only an inquiry can be prevented")
		d.Status = "prevented"
		changed(d, "charge.dispute.closed")
	})
}

func (d *dispute) isInquiry() bool { return strings.HasPrefix(d.Status, "warning_") }

func (p *Payment) addDispute(amount int64, dueBy time.Time, status string) *dispute {
	require(p.isCollected(), "a dispute needs collected money")
	d := &dispute{
		header: p.newHeader(kindDispute, "du"), Livemode: p.sale.Livemode,
		Status: status, Amount: amount, Currency: p.sale.Currency, Reason: "fraudulent", BalanceTransactions: []movement{},
	}
	d.IsChargeRefundable = d.isInquiry()
	d.EvidenceDetails.DueBy = dueBy.Unix()
	d.Evidence.CustomerName, d.Evidence.CustomerEmail = CustomerName, CustomerEmail
	p.disputes = append(p.disputes, d)
	p.account.add(d)
	p.charge.Disputed = true
	changed(p.charge)
	changed(d, "charge.dispute.created")
	return d
}

func (p *Payment) moveFunds(d *dispute, amount int64, category, eventType string) {
	m := p.bookOther(d, "adjustment", category, p.settle(amount))
	if amount < 0 {
		m.Fee, m.Net = DisputeFee, m.Amount-DisputeFee
	}
	d.booked = append(d.booked, m)
	d.BalanceTransactions = append(slices.Clip(d.BalanceTransactions), *m)
	changed(d, eventType)
}
