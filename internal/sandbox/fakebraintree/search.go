package fakebraintree

import (
	"slices"
	"strconv"
	"time"
)

// input has the fields of PaymentSearchInput and DisputeSearchInput that the fake knows. It refuses the others.
type input struct {
	ID, Status                             struct{ In []string }
	OrderID, MerchantAccountID             struct{ Is string }
	CreatedAt, ReceivedDate, EffectiveDate span
	DisbursementDate                       span
	StatusTransition                       struct {
		AuthorizedAt, AuthorizationExpiredAt, SubmittedForSettlementAt, SettledAt span
		VoidedAt, FailedAt, GatewayRejectedAt, ProcessorDeclinedAt                span
	}
}

// span has timestamps or dates, which sort as text.
type span struct{ GreaterThanOrEqualTo, LessThanOrEqualTo string }

func (s span) has(text string) bool {
	return text >= s.GreaterThanOrEqualTo && (s.LessThanOrEqualTo == "" || text <= s.LessThanOrEqualTo)
}

// hasTime matches only to the minute, the coarsest that Braintree has been seen to.
func (s span) hasTime(at time.Time) bool {
	return s == span{} || s.has(at.UTC().Truncate(time.Minute).Format(time.RFC3339))
}

// hasDate takes dates in a zone other than UTC, as theirs is not documented.
func (s span) hasDate(at time.Time) bool {
	return s.has(at.UTC().Add(-6 * time.Hour).Format(time.DateOnly))
}

// among treats an empty list as no criterion, as Braintree does.
func among(values []string, value string) bool {
	return len(values) == 0 || slices.Contains(values, value)
}

func (t *Transaction) matches(in *input) bool {
	if in.OrderID.Is != "" && in.OrderID.Is != t.OrderID || !among(in.ID.In, t.GlobalID) ||
		!among(in.Status.In, t.history[len(t.history)-1].status) {
		return false
	}
	if t.server.hides(t.MerchantAccount) || in.MerchantAccountID.Is != "" && in.MerchantAccountID.Is != t.MerchantAccount {
		return false
	}
	if in.DisbursementDate != (span{}) && !in.DisbursementDate.has(t.disbursed.Date) {
		return false
	}
	became := func(status string, when span) bool {
		return when == span{} || slices.ContainsFunc(t.history, func(e event) bool { return e.status == status && when.hasTime(e.at) })
	}
	at := &in.StatusTransition
	return became("AUTHORIZED", at.AuthorizedAt) && became("AUTHORIZATION_EXPIRED", at.AuthorizationExpiredAt) &&
		became("SUBMITTED_FOR_SETTLEMENT", at.SubmittedForSettlementAt) && became("SETTLED", at.SettledAt) &&
		became("VOIDED", at.VoidedAt) && became("FAILED", at.FailedAt) &&
		became("GATEWAY_REJECTED", at.GatewayRejectedAt) && became("PROCESSOR_DECLINED", at.ProcessorDeclinedAt) &&
		in.CreatedAt.hasTime(t.history[0].at)
}

func (d *Dispute) matches(in *input) bool {
	return !d.sale.server.hides(d.sale.MerchantAccount) && in.ReceivedDate.hasDate(d.history[0].effective) &&
		slices.ContainsFunc(d.history, func(e event) bool { return in.EffectiveDate.hasDate(e.effective) })
}

type searchable interface {
	matches(in *input) bool
	render() object
}

// capped drops results from all over a search that has too many, and nothing says so.
func capped[T any](found []T, limit int) []T {
	kept := make([]T, min(len(found), limit))
	for i := range kept {
		kept[i] = found[i*len(found)/len(kept)]
	}
	return kept
}

// connection is one page.
func connection[T searchable](all []T, in *input, limit, first int, after string) object {
	var found []T
	for _, item := range all {
		if item.matches(in) {
			found = append(found, item)
		}
	}
	found = capped(found, limit)
	start, _ := strconv.Atoi(after)
	end := min(start+first, len(found))
	edges := []object{}
	for i := start; i < end; i++ {
		edges = append(edges, object{"node": found[i].render()})
	}
	return object{"edges": edges, "pageInfo": object{"hasNextPage": end < len(found), "endCursor": strconv.Itoa(end)}}
}
