package fakestripe

import "time"

// review is a fraud review. It shows only in events, as a key without the permission for reviews sees it.
type review struct {
	header
	Livemode     bool     `json:"livemode"`
	Open         bool     `json:"open"`
	OpenedReason string   `json:"opened_reason"`
	ClosedReason nullable `json:"closed_reason"`
	Reason       string   `json:"reason"`
}

// OpenReview has Radar place the latest charge in review.
func (p *Payment) OpenReview(at time.Time) *Payment {
	return p.step(at, func() {
		require(p.charge != nil, "a review needs a charge")
		p.review = &review{header: p.newHeader(kindReview, "prv"), Livemode: p.sale.Livemode, Open: true, OpenedReason: "rule", Reason: "rule"}
		p.intent.Review = nullable(p.review.ID)
		p.charge.Review = nullable(p.review.ID)
		changed(p.intent)
		changed(p.charge)
		changed(p.review, "review.opened")
	})
}

// ApproveReview closes the review. The payment goes on naming it, which Stripe's specification allows.
func (p *Payment) ApproveReview(at time.Time) *Payment {
	return p.step(at, func() {
		require(p.review != nil && p.review.Open, "the payment has no open review")
		p.review.Open = false
		p.review.ClosedReason = "approved"
		p.review.Reason = "approved"
		changed(p.review, "review.closed")
	})
}
