package doctor

import (
	"context"
	"slices"
	"time"

	"payrecon/internal/checkup"
	"payrecon/internal/duration"
	"payrecon/internal/report"
	"payrecon/reconcile"
	"payrecon/sources"
)

const (
	// sampleSize caps the records that cost a request each. maxPayments caps the payments that are looked up in the shop.
	sampleSize, maxPayments = 20, 500
	lookBack                = 30 * duration.Day
	// Fewer records than this fail no check on their own: they may be the mismatches that payrecon is there to find.
	minSampleToFail        = 10
	minLinkedPercentToPass = 90 // percent
	linksRemedy            = "check that the credential is of the shop's account and mode, and that the query returns, as order_id, reference or payment_id, what the provider has"
)

// These are tried in order until one has enough payments, so a busy shop is not read for a whole month.
var sampleSpans = []time.Duration{time.Hour, 8 * time.Hour, 3 * duration.Day, lookBack}

func (a *account) payments(ctx context.Context) (results []checkup.Result) {
	if source, isBank := a.opened.Provider.(reconcile.Bank); isBank {
		return a.statements(ctx, source)
	}
	abilities := a.opened.Provider.Abilities()
	if !abilities.Lists {
		return only(a.checkOrdersHavePayments(ctx))
	}
	name, remedy := a.name.Sub("payments"), apiRemedy
	if abilities.FromFiles {
		name = a.name.Sub("files")
		remedy = filesRemedy
	}
	s, err := a.sample(ctx, abilities.FromFiles)
	if err != nil {
		return only(name.Error(err, remedy))
	}
	if abilities.FromFiles {
		result := s.invalid.judge(name, s.total)
		if result.Verdict != checkup.Passed {
			result = result.WithRemedy("set the columns, statuses and formats that the files have; each such row becomes an invalid_record case")
		}
		results = only(result)
	}
	return append(results, a.links(ctx, s)...)
}

// sample is the newest payments that took money, and so must have an order.
type sample struct {
	payments        []reconcile.Payment
	total, excluded int
	invalid         invalidRows
	covered         reconcile.Window
}

func (a *account) sample(ctx context.Context, fromFiles bool) (s sample, err error) {
	for _, span := range sampleSpans {
		request := reconcile.ListRequest{Window: a.settledWindow(span)}
		if fromFiles {
			// As on a first run, which reads every file whole.
			request = reconcile.ListRequest{Window: a.settledWindow(7 * duration.Day), Resume: true}
		}
		listing, err := a.opened.Provider.List(ctx, request)
		if err != nil {
			return s, err
		}
		s = sampleOf(listing.Payments)
		s.covered = listing.Covered
		if fromFiles || len(s.payments) >= sampleSize || s.total >= maxPayments {
			break
		}
	}
	return s, nil
}

func sampleOf(batches []*reconcile.Payments) (s sample) {
	var oldest time.Time // of those kept, once there are enough
	trim := func() {
		slices.SortFunc(s.payments, func(a, b reconcile.Payment) int { return b.CreatedAt.Compare(a.CreatedAt) })
		if len(s.payments) > maxPayments {
			s.payments, oldest = s.payments[:maxPayments], s.payments[maxPayments].CreatedAt
		}
	}
	for _, batch := range batches {
		s.total += batch.Len()
		// Files are mostly sorted by time, so nearly every row would be newer than those kept. Taking only every nth row keeps this fast.
		stride, seen := max(1, batch.Len()/(20*maxPayments)), 0
		for p := range batch.All {
			seen++
			switch {
			case p.Invalid != "":
				s.invalid.add(p.ID, p.Invalid)
			case p.Excluded:
				s.excluded++
			case seen%stride == 0 && p.Captured.Positive() && p.Subscription == "" && !p.CreatedAt.Before(oldest):
				kept := *p
				kept.AltIDs = slices.Clone(p.AltIDs)
				s.payments = append(s.payments, kept)
			}
		}
		trim()
	}
	return s
}

func idsOf(p *reconcile.Payment) []string { return append([]string{p.ID}, p.AltIDs...) }

// orderIndex holds orders by their keys.
type orderIndex struct{ byRef, byPaymentID map[string]reconcile.Money }

func (e *examination) lookUp(ctx context.Context, keys reconcile.Keys) (orderIndex, error) {
	index := orderIndex{map[string]reconcile.Money{}, map[string]reconcile.Money{}}
	if e.Shop.Err != nil {
		return index, e.Shop.Err
	}
	found, err := e.Shop.Part.Lookup(ctx, keys)
	if err != nil {
		return index, err
	}
	put := func(into map[string]reconcile.Money, key string, o *reconcile.Order) {
		if reconcile.IsKey(key) {
			into[key] = reconcile.Money{Currency: o.Currency, Amount: o.Amount}
		}
	}
	for o := range found.All {
		put(index.byRef, o.ID, o)
		put(index.byRef, o.Reference, o)
		put(index.byPaymentID, o.PaymentID, o)
	}
	return index, nil
}

func (index orderIndex) orderOf(p *reconcile.Payment) (worth reconcile.Money, found bool) {
	for _, id := range idsOf(p) {
		worth, found = index.byPaymentID[id]
		if found {
			return worth, true
		}
	}
	worth, found = index.byRef[p.OrderRef]
	return worth, found
}

func requestedAmount(p *reconcile.Payment) reconcile.Money {
	return reconcile.Money{Currency: p.Currency, Amount: p.Amount}
}

func (a *account) links(ctx context.Context, s sample) []checkup.Result {
	name := a.name.Sub("links")
	if len(s.payments) == 0 {
		return only(a.noPayments(name, s))
	}
	var keys reconcile.Keys
	for i := range s.payments {
		keys.OrderRefs = append(keys.OrderRefs, s.payments[i].OrderRef)
		keys.PaymentIDs = append(keys.PaymentIDs, idsOf(&s.payments[i])...)
	}
	orders, err := a.lookUp(ctx, keys)
	if err != nil {
		return only(name.Skip("the shop's orders cannot be read"))
	}
	var unlinked []reconcile.Payment
	alike, named := 0, false
	for _, p := range s.payments {
		_, names := orders.byRef[p.OrderRef]
		named = named || names
		if worth, found := orders.orderOf(&p); !found {
			unlinked = append(unlinked, p)
		} else if worth == requestedAmount(&p) {
			alike++
		}
	}
	linked := len(s.payments) - len(unlinked)
	result := a.judgeLinkedShare(name, linked, len(s.payments), "%s of %s link to an order", "recent payment")
	if place, more, tried := a.betterOrderIDField(ctx, unlinked); more > 0 {
		result.Verdict = checkup.Warned
		if a.tooFew(linked, len(s.payments)) {
			result.Verdict = checkup.Failed
		}
		result = result.WithRemedy("add %s to providers.%s.order_id: it links %d of the %d others that were tried", place, a.Name, more, tried)
	} else if _, labelled := a.opened.Provider.(sources.Labelled); labelled && !named && linked > 0 && len(unlinked) > 0 && result.Verdict != checkup.Failed {
		// If the shop stores the id only when the webhook arrives, an order whose webhook was lost cannot be linked.
		result.Verdict, result.Detail = checkup.Warned, result.Detail+", but only by the id that the order stores: a lost completion may show as missing_order"
		result = result.WithRemedy("have the query return, as reference, what the checkout puts on a payment, and name that place in providers.%s.order_id", a.Name)
	}
	if linked >= minSampleToFail && alike == 0 {
		return []checkup.Result{result, a.name.Sub("amounts").Fail("none of those %s has the amount and currency of its order", report.Count(linked, "payment")).
			WithRemedy("check orders.amount_unit, and that the query's amount is the total that the customer pays")}
	}
	return only(result)
}

func (e *examination) tooFew(linked, total int) bool { return 100*linked < e.Config.MinLinked*total }

func (e *examination) judgeLinkedShare(name checkup.Name, linked, total int, format, noun string) checkup.Result {
	result := name.Pass(format, report.Number(linked), report.Count(total, noun))
	switch {
	case 100*linked >= minLinkedPercentToPass*total:
		return result
	case total >= minSampleToFail && e.tooFew(linked, total):
		result.Verdict = checkup.Failed
	default:
		result.Verdict = checkup.Warned
	}
	return result.WithRemedy(linksRemedy)
}

// betterOrderIDField finds the field of the payments that most often holds an order's key. The order must also have the payment's amount,
// or a quantity of 1 would pass for order 1. The result is only advice, so errors are ignored.
func (a *account) betterOrderIDField(ctx context.Context, unlinked []reconcile.Payment) (place string, links, tried int) {
	provider, ok := a.opened.Provider.(sources.Labelled)
	unlinked = unlinked[:min(len(unlinked), sampleSize)]
	if !ok || len(unlinked) == 0 {
		return "", 0, 0
	}
	labels, err := sources.Each(ctx, unlinked, func(ctx context.Context, p reconcile.Payment) (map[string]string, error) {
		return provider.Labels(ctx, p.ID)
	})
	if err != nil {
		return "", 0, 0
	}
	var keys reconcile.Keys
	for _, places := range labels {
		for _, value := range places {
			keys.OrderRefs = append(keys.OrderRefs, value)
		}
	}
	orders, _ := a.lookUp(ctx, keys)
	counts, counted := map[string]int{}, map[[2]string]bool{}
	for i, places := range labels {
		for place, value := range places {
			if worth, found := orders.byRef[value]; found && worth == requestedAmount(&unlinked[i]) && !counted[[2]string{place, value}] {
				counts[place]++
				counted[[2]string{place, value}] = true
			}
		}
	}
	if len(counts) == 0 {
		return "", 0, 0
	}
	place = mostFirst(counts)[0]
	return place, counts[place], len(unlinked)
}

// paidOrders returns paid orders that name this account or, if there are none, paid orders that name no provider. sure is set if they
// cannot have been paid at another account.
func (a *account) paidOrders() (paid []reconcile.Order, sure bool, err error) {
	recent, err := a.recent()
	if err != nil {
		return nil, false, err
	}
	paid = recent.paid[a.Name]
	if len(paid) > 0 {
		return paid, true, nil
	}
	return recent.paid[""], len(a.Config.Providers) == 1, nil
}

func (a *account) noPayments(name checkup.Name, s sample) checkup.Result {
	result := name.Fail("it shows no recent payment that took money").WithRemedy("check that the credential or the files are of the shop's account and mode")
	if s.excluded > 0 {
		result = name.Fail("%s excluded as another shop's, and no other took money", report.Count(s.excluded, "recent payment")).
			WithRemedy("check the settings that say which of the account's payments are this shop's")
	}
	paid, sure, _ := a.paidOrders()
	paid = slices.DeleteFunc(slices.Clone(paid), func(o reconcile.Order) bool { return !s.covered.Contains(o.CreatedAt) })
	if !sure || len(paid) < minSampleToFail || a.Config.MinLinked == 0 {
		return result.AsWarning()
	}
	result.Detail += ", although the shop has paid orders"
	return result
}

// checkOrdersHavePayments looks up paid orders at a provider that cannot list its payments.
func (a *account) checkOrdersHavePayments(ctx context.Context) checkup.Result {
	name := a.name.Sub("links")
	paid, sure, err := a.paidOrders()
	if err != nil {
		return name.Skip("the shop's orders cannot be read")
	} else if len(paid) == 0 {
		return name.Skip("it cannot list payments, and the shop has no recent paid order to ask about")
	}
	known, doubts, err := countWithPayment(ctx, a.opened.Provider, paid)
	if err != nil {
		return name.Error(err, apiRemedy)
	}
	result := a.judgeLinkedShare(name, known, len(paid), "%s of %s link to a payment", "recent paid order")
	switch {
	case result.Verdict == checkup.Passed:
	case !sure:
		return result.AsWarning().WithRemedy("have the query return `provider`, so that the orders of other providers are told apart")
	case len(doubts) > 0:
		return result.WithRemedy("%s", doubts[0].Reason)
	}
	return result
}

// countWithPayment counts the orders for which the provider has a payment.
func countWithPayment(ctx context.Context, provider reconcile.Provider, orders []reconcile.Order) (known int, doubts []reconcile.Doubt, err error) {
	queries := make([]reconcile.Query, len(orders))
	for i := range orders {
		queries[i] = orders[i].Query()
	}
	answer, err := provider.Lookup(ctx, queries)
	if err != nil {
		return 0, nil, err
	}
	refs, ids := map[string]bool{}, map[string]bool{}
	for _, batch := range answer.Payments {
		for p := range batch.All {
			refs[p.OrderRef] = true
			for _, id := range idsOf(p) {
				ids[id] = true
			}
		}
	}
	for _, link := range answer.Links {
		for _, id := range link.Orders {
			refs[id] = true
		}
	}
	for _, q := range queries {
		if slices.ContainsFunc(q.OrderRefs, func(ref string) bool { return refs[ref] }) || slices.ContainsFunc(q.PaymentIDs, func(id string) bool { return ids[id] }) {
			known++
		}
	}
	return known, answer.Doubts, nil
}
