package fakestripe

import "time"

const holdLifetime = 7 * 24 * time.Hour

// Succeed collects the whole amount: by a new attempt, or by settling the one that is processing.
func (p *Payment) Succeed(at time.Time) *Payment {
	return p.step(at, func() {
		c := p.attempt()
		c.Status = "succeeded"
		c.Paid = true
		c.Captured = true
		c.AmountCaptured = p.amount
		p.book(p.amount)
		changed(c, "charge.succeeded")
		p.intent.AmountReceived = p.amount
		p.moveIntent("succeeded", "payment_intent.succeeded")
		p.completeSession("paid")
		if p.invoice != nil {
			p.invoice.settle()
		}
	})
}

// Decline fails a new attempt, or the one that is processing. The intent can still be paid.
func (p *Payment) Decline(at time.Time) *Payment {
	return p.step(at, func() {
		c := p.attempt()
		c.Status = "failed"
		c.FailureCode = "card_declined"
		c.Captured = false
		c.AmountCaptured = 0
		if p.method != "card" {
			c.FailureCode = "insufficient_funds"
		}
		changed(c, "charge.failed")
		p.intent.LastPaymentError = &apiError{Type: "card_error", Code: string(c.FailureCode), Message: "The payment was declined."}
		p.moveIntent("requires_payment_method", "payment_intent.payment_failed")
		if p.invoice != nil {
			p.invoice.decline()
		}
		if p.session != nil && p.session.Status == "complete" {
			changed(p.session, "checkout.session.async_payment_failed")
		}
	})
}

// RequireAction leaves the intent waiting for the buyer, as 3-D Secure does.
func (p *Payment) RequireAction(at time.Time) *Payment {
	return p.step(at, func() {
		p.confirm()
		p.moveIntent("requires_action", "payment_intent.requires_action")
	})
}

// Process starts a delayed payment such as a bank debit. Succeed or Decline ends it.
func (p *Payment) Process(at time.Time) *Payment {
	return p.step(at, func() {
		c := p.attempt()
		c.Captured, c.AmountCaptured = true, p.amount // Stripe calls a debit captured before any money has moved.
		changed(c, "charge.pending")
		p.moveIntent("processing", "payment_intent.processing")
		p.completeSession("unpaid")
	})
}

// Authorize places a hold for the whole amount. Capture, Cancel or Expire ends it.
func (p *Payment) Authorize(at time.Time) *Payment {
	return p.step(at, func() {
		c := p.attempt()
		c.Status, c.Paid = "succeeded", true
		if card := c.MethodDetails.Card; card != nil {
			card.CaptureBefore = at.Add(holdLifetime).Unix()
		}
		changed(c, "charge.succeeded")
		p.intent.CaptureMethod, p.intent.AmountCapturable = "manual", p.amount
		p.moveIntent("requires_capture", "payment_intent.amount_capturable_updated")
		p.completeSession("unpaid")
	})
}

// CapturePart collects some of a hold and keeps the rest. Stripe calls the charge captured only after the last part.
func (p *Payment) CapturePart(at time.Time, amount int64) *Payment {
	return p.step(at, func() {
		p.collect(amount)
		changed(p.charge, "charge.updated")
		changed(p.intent, "payment_intent.amount_capturable_updated")
	})
}

func (p *Payment) collect(amount int64) {
	require(p.isHeld() && amount > 0 && amount <= p.intent.AmountCapturable, "a capture needs an authorization that covers the amount")
	p.charge.AmountCaptured += amount
	p.intent.AmountReceived += amount
	p.intent.AmountCapturable -= amount
	p.book(amount)
}

// Capture collects up to the authorized amount and releases the rest.
func (p *Payment) Capture(at time.Time, amount int64) *Payment {
	return p.step(at, func() {
		p.collect(amount)
		p.charge.Captured = true
		p.release(p.intent.AmountCapturable)
		changed(p.charge, "charge.captured")
		p.moveIntent("succeeded", "payment_intent.succeeded")
		if p.session != nil {
			p.session.PaymentStatus = "paid"
			changed(p.session)
		}
	})
}

// Cancel ends an uncollected payment at the shop's request.
func (p *Payment) Cancel(at time.Time) *Payment {
	return p.step(at, func() { p.cancel("requested_by_customer") })
}

// Expire lets a hold or an unpaid Checkout Session lapse.
func (p *Payment) Expire(at time.Time) *Payment {
	return p.step(at, func() {
		if p.isHeld() {
			changed(p.charge, "charge.expired")
		}
		if p.isBeforeBasil {
			p.cancel("automatic")
		} else {
			p.cancel("expired")
		}
	})
}

func (p *Payment) cancel(reason nullable) {
	if p.isHeld() {
		p.release(p.amount)
	}
	if p.intent != nil {
		require(p.intent.Status != "succeeded", "a payment that succeeded cannot be canceled")
		canceledAt := p.now.Unix()
		p.intent.CanceledAt, p.intent.CancellationReason, p.intent.LastPaymentError = &canceledAt, reason, nil
		p.moveIntent("canceled", "payment_intent.canceled")
	}
	if p.session != nil && p.session.Status == "open" {
		p.session.Status = "expired"
		changed(p.session, "checkout.session.expired")
	}
}

func (p *Payment) isHeld() bool { return p.intent != nil && p.intent.Status == "requires_capture" }

// release ends a hold, of which the given amount goes back to the buyer.
func (p *Payment) release(amount int64) {
	p.intent.AmountCapturable = 0
	// A refund is the only way to release a bare charge.
	if amount > 0 && (p.isBeforeBasil || p.isBare && amount == p.amount) {
		p.addRefund(amount, "succeeded")
	}
}

func (p *Payment) confirm() {
	if p.intent == nil {
		require(p.session.Status == "open", "the Checkout Session has expired")
		p.createIntent()
	}
	status := p.intent.Status
	require(status != "succeeded" && status != "canceled" && !p.isHeld(), "no attempt can follow the status "+status)
	p.intent.LastPaymentError = nil
}

// attempt returns the pending charge, making one if there is none.
func (p *Payment) attempt() *charge {
	p.confirm()
	if p.charge != nil && p.charge.Status == "pending" {
		return p.charge
	}
	prefix, details := "py", methodDetails{Type: p.method}
	if p.method == "card" {
		prefix = "ch"
		details.Card = &cardDetails{Brand: "visa", Last4: "4242", ExpMonth: 12, ExpYear: p.now.Year() + 2}
	}
	p.charge = &charge{
		header: p.newHeader(kindCharge, prefix), sale: p.sale,
		Status: "pending", Amount: p.amount, Description: p.description, MethodDetails: details,
		BillingDetails: person{CustomerName, CustomerEmail}, ReceiptEmail: CustomerEmail,
	}
	p.intent.charge = p.charge
	p.account.add(p.charge)
	return p.charge
}

func (p *Payment) moveIntent(status, eventType string) {
	p.intent.Status = status
	changed(p.intent, eventType)
}

func (p *Payment) completeSession(paymentStatus string) {
	if p.session == nil {
		return
	}
	eventType := "checkout.session.completed"
	if p.session.Status == "complete" {
		eventType = "checkout.session.async_payment_succeeded"
	}
	p.session.Status, p.session.PaymentStatus = "complete", paymentStatus
	changed(p.session, eventType)
}
