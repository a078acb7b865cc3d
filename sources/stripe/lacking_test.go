package stripe

import "testing"

func TestPaymentLacksTheRecordsThatItNames(t *testing.T) {
	paid := func(edit func(*record)) *record {
		r := &record{intent: &intent{AmountReceived: 100}, charge: &charge{sale: sale{Amount: 100}, Captured: true, AmountCaptured: 100}}
		edit(r)
		return r
	}
	refundOf := func(amount int64) []*refund {
		return []*refund{{reversal: reversal{Amount: amount, Status: "succeeded"}}}
	}
	for name, c := range map[string]struct {
		edit  func(*record)
		lacks bool
	}{
		"a plain sale":                            {func(*record) {}, false},
		"a listed dispute":                        {func(r *record) { r.charge.Disputed, r.disputes = true, []*dispute{{}} }, false},
		"an unlisted dispute":                     {func(r *record) { r.charge.Disputed = true }, true},
		"a listed refund":                         {func(r *record) { r.charge.AmountRefunded, r.refunds = 40, refundOf(40) }, false},
		"one of two refunds":                      {func(r *record) { r.charge.AmountRefunded, r.refunds = 70, refundOf(40) }, true},
		"a refund or the released part of a hold": {func(r *record) { r.charge.AmountCaptured, r.charge.AmountRefunded = 60, 40 }, true},
		"a hold that was released whole": {func(r *record) {
			r.intent.AmountReceived, r.charge = 0, &charge{sale: sale{Amount: 100}, AmountRefunded: 100}
		}, false},
		"a listed invoice":    {func(r *record) { r.intent.PaymentDetails.OrderReference, r.invoice = "in_1", &invoice{} }, false},
		"an unlisted invoice": {func(r *record) { r.intent.PaymentDetails.OrderReference = "in_1" }, true},
	} {
		if got := paid(c.edit).lacks(""); (got != "") != c.lacks {
			t.Errorf("%s: lacks is %q", name, got)
		}
	}
}
