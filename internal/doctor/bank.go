package doctor

import (
	"context"
	"slices"

	"payrecon/internal/checkup"
	"payrecon/internal/duration"
	"payrecon/internal/report"
	"payrecon/reconcile"
	"payrecon/reconcile/bank"
)

// statements examines a bank. Its lines are no payments until they are matched to orders, and it may be there only for the payouts.
func (a *account) statements(ctx context.Context, source reconcile.Bank) []checkup.Result {
	name := a.name.Sub("files")
	// As on a first run, which reads every file whole.
	listing, err := source.ListDays(ctx, reconcile.ListRequest{Window: a.settledWindow(7 * duration.Day), Resume: true})
	if err != nil {
		return only(name.Error(err, filesRemedy))
	}
	answer, err := source.FindLines(ctx, reconcile.BankQuery{Spans: listing.Days})
	if err != nil {
		return only(name.Error(err, filesRemedy))
	}
	if len(answer.Lines) == 0 {
		return only(name.Warn("the statements have no line").WithRemedy("check that path leads to the statements of the shop's account"))
	}
	return []checkup.Result{name.Pass("%s, none unreadable", report.Count(len(answer.Lines), "line")), a.checkOrdersHaveTransfers(ctx, append(answer.Covered, answer.Booked))}
}

func (a *account) checkOrdersHaveTransfers(ctx context.Context, stated []reconcile.Window) checkup.Result {
	name := a.name.Sub("links")
	paid, sure, err := a.paidOrders()
	if err != nil {
		return name.Skip("the shop's orders cannot be read")
	}
	paid = slices.DeleteFunc(slices.Clone(paid), func(o reconcile.Order) bool {
		return !slices.ContainsFunc(stated, func(w reconcile.Window) bool { return w.Contains(o.CreatedAt) && w.Contains(o.ChangedAt()) })
	})
	if !sure || len(paid) == 0 {
		return name.Skip("no recent paid order of the statements' time names this bank as its provider")
	}
	// The store is left alone, so neither payouts nor people's links are known.
	reading := bank.Reading{
		Accounts: []reconcile.Account{a.opened}, Shop: a.Shop.Part, Links: noMemory{}, Now: a.Now,
		Remembered: func(context.Context, reconcile.Window) ([]reconcile.Payout, error) { return nil, nil },
	}
	known, _, err := countWithPayment(ctx, reading.Providers()[0].Provider, paid)
	if err != nil {
		return name.Error(err, filesRemedy)
	}
	result := a.judgeLinkedShare(name, known, len(paid), "%s of %s link to a transfer", "recent paid order")
	if result.Verdict == checkup.Passed {
		return result
	}
	return result.WithRemedy("check that the statements are of the shop's account, and that the query returns, as order_id or reference, what buyers write in the title")
}
