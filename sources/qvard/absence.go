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
	// witnessKey holds the id of a payment that Qvard has shown.
	witnessKey = "witness"
	// So many stored ids, with never a payment among them, are no chance.
	tooManyAbsent = 50
	checkAddress  = "check base_url, and that api_key is this shop's"
)

// checkAbsences believes HTTP 404 only from an address that also shows a payment, as a wrong base_url or another
// shop's key gives it for every id. Until there is a payment to try, it returns a doubt.
func (p *Provider) checkAbsences(ctx context.Context, findings []finding) (doubt string, err error) {
	var witness *reconcile.Payment
	absent := map[string]int{}
	for _, found := range findings {
		if found.notFound != "" {
			absent[found.notFound]++
		} else if found.payment != nil && (witness == nil || found.payment.Status.Paid()) {
			witness = found.payment
		}
	}
	if witness != nil {
		// An invoice that was never paid may be deleted one day, so it stands in only for want of a paid one.
		return "", p.memory.Remember(ctx, []reconcile.Fact{{Key: witnessKey, Name: fmt.Sprint("paid ", witness.Status.Paid()), Value: []byte(witness.ID)}})
	} else if len(absent) == 0 {
		return "", nil
	}
	known, err := p.memory.Recall(ctx, []string{witnessKey})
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
	case absent[plainText] > 0 || p.lookupBy == PaymentID && absent[apiReply] >= tooManyAbsent:
		return "", errors.New("HTTP 404 for every id so far; " + checkAddress + ", and select `provider` if the ids are another's")
	}
	return "has not yet shown any payment, so its HTTP 404 proves nothing; " + checkAddress, nil
}
