package qvard

import (
	"context"
	"fmt"
	"strings"

	"github.com/shopspring/decimal"

	"payrecon/reconcile"
)

// received is a payment's paidAmount, with the pair of currency and token that it was paid in, such as EUR/USDT.
type received struct {
	pair   string
	amount reconcile.Amount
}

func (w *wirePayment) received() received {
	amount, _ := parseAmount(string(w.PaidAmount)) // payment reports one that cannot be read
	return received{strings.ToUpper(string(w.Currency + "/" + w.Token)), amount}
}

// comparablePairsKey holds the pairs in which a completed payment's paidAmount was exactly its price.
const comparablePairsKey = "comparable pairs"

// rateMargin allows for the rate of a stablecoin, in case paidAmount counts that and not the currency.
var rateMargin = decimal.RequireFromString("1.01")

// markOverpayments stands in for paid_amount_in while that is not set. A payment that was completed with
// exactly its price shows that paidAmount can be compared with the price, for that currency and token.
func (p *Provider) markOverpayments(ctx context.Context, results []lookupResult) error {
	if p.unit != "" {
		return nil
	}
	var learned []reconcile.Fact
	var larger []lookupResult
	comparablePairs := map[string]bool{}
	for _, found := range results {
		switch payment, paid := found.payment, found.received; {
		case payment == nil || payment.Invalid != "" || payment.Status != reconcile.Succeeded:
		case paid.amount == payment.Amount && paid.amount.Positive() && !comparablePairs[paid.pair]:
			comparablePairs[paid.pair] = true
			learned = append(learned, reconcile.Fact{Key: comparablePairsKey, Name: paid.pair, Value: []byte(payment.ID)})
		case paid.amount.Decimal().GreaterThan(payment.Amount.Decimal().Mul(rateMargin)):
			larger = append(larger, found)
		}
	}
	if len(learned) > 0 {
		if err := p.memory.Remember(ctx, learned); err != nil {
			return fmt.Errorf("remember the unit of paidAmount: %w", err)
		}
	}
	if len(larger) == 0 {
		return nil
	}
	known, err := p.memory.Recall(ctx, []string{comparablePairsKey})
	if err != nil {
		return fmt.Errorf("recall the unit of paidAmount: %w", err)
	}
	for _, fact := range known {
		comparablePairs[fact.Name] = true
	}
	for _, found := range larger {
		if comparablePairs[found.received.pair] {
			found.payment.Captured = found.received.amount
		}
	}
	return nil
}
