package qvard

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"payrecon/reconcile"
)

// Qvard does not publish its error bodies, so only their form can be told.
const (
	apiReply  = "json" // or empty
	plainText = "text"
	webPage   = "html"
)

func explain(body []byte) (form, _ string) {
	body = bytes.TrimSpace(body)
	switch {
	case len(body) == 0 || json.Valid(body):
		return apiReply, ""
	case body[0] == '<':
		return webPage, ""
	}
	return plainText, ""
}

const (
	// shownPaymentKey holds the id of a payment that Qvard has shown.
	shownPaymentKey = "witness"
	// If this many stored ids are unknown and no payment was ever found, the settings must be wrong.
	maxNotFound  = 50
	checkAddress = "check base_url, and that api_key is this shop's"
)

// checkNotFound believes HTTP 404 only from an address that also shows a payment, as a wrong base_url or another
// shop's key gives it for every id. Until there is a payment to try, it returns a doubt.
func (p *Provider) checkNotFound(ctx context.Context, results []lookupResult) (doubt string, err error) {
	var shownPayment *reconcile.Payment
	absent := map[string]int{}
	for _, found := range results {
		if found.notFound != "" {
			absent[found.notFound]++
		} else if found.payment != nil && (shownPayment == nil || found.payment.Status.Paid()) {
			shownPayment = found.payment
		}
	}
	if shownPayment != nil {
		// An invoice that was never paid may be deleted one day, so it is used only if no paid one is known.
		return "", p.memory.Remember(ctx, []reconcile.Fact{{Key: shownPaymentKey, Name: fmt.Sprint("paid ", shownPayment.Status.Paid()), Value: []byte(shownPayment.ID)}})
	} else if len(absent) == 0 {
		return "", nil
	}
	known, err := p.memory.Recall(ctx, []string{shownPaymentKey})
	if err != nil {
		return "", fmt.Errorf("recall a payment: %w", err)
	}
	for _, fact := range slices.Backward(known) {
		if found, err := p.find(ctx, string(fact.Value)); err != nil || found.payment != nil {
			return "", err
		}
	}
	switch {
	case len(known) > 0:
		return "", fmt.Errorf("HTTP 404 even for payment %q, which it showed before; %s", known[0].Value, checkAddress)
	case absent[plainText] > 0 || p.lookupBy == PaymentID && absent[apiReply] >= maxNotFound:
		return "", errors.New("HTTP 404 for every id so far; " + checkAddress + ", and select `provider` if the ids are another's")
	}
	return "has not yet shown any payment, so its HTTP 404 proves nothing; " + checkAddress, nil
}
