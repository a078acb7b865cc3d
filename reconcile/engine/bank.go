package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/bank"
	"payrecon/reconcile/check"
	"payrecon/reconcile/check/orders"
	"payrecon/reconcile/check/payouts"
	"payrecon/reconcile/internal/words"
)

func (e *Engine) hasBank() bool { return slices.ContainsFunc(e.Accounts, reconcile.Account.IsBank) }

func (e *Engine) checksPayouts() bool { return e.Books != nil || e.hasBank() }

func (e *Engine) newBankReading(scope *check.Scope) *bank.Reading {
	reading := &bank.Reading{
		Accounts: e.Accounts, Shop: e.Shop, Links: e.Store.Memory(reconcile.LinksMemory), Now: scope.Now,
		Remembered: func(ctx context.Context, paid reconcile.Window) ([]reconcile.Payout, error) {
			return payouts.Remembered(ctx, e.Accounts, paid)
		},
	}
	if !scope.ByKeys() {
		reading.Request = func(name string) reconcile.ListRequest {
			return scope.Request(reconcile.Source{Topic: reconcile.OrderTopic, Provider: name}, e.Settle)
		}
	}
	return reading
}

// ordersWithBank checks the orders of a shop that has a bank. It checks the payouts of a window too, and before the orders,
// since only they tell which credits are not buyers'.
type ordersWithBank struct {
	*orders.Checker
	payouts    payouts.Checker
	newReading func(*check.Scope) *bank.Reading
	store      reconcile.Store
}

func (c *ordersWithBank) Sources() []reconcile.Source {
	return slices.Concat(c.Checker.Sources(), c.payouts.Sources())
}

func (c *ordersWithBank) Check(ctx context.Context, scope check.Scope, open []*reconcile.Case) (ofPayouts check.Result, err error) {
	reading := c.newReading(&scope)
	ordersChecker, payoutsChecker := *c.Checker, c.payouts
	ordersChecker.Accounts = reading.Providers()
	payoutsChecker.Bank = reading

	withPayouts := !scope.ByKeys() && scope.Purpose != check.Step
	if withPayouts {
		if ofPayouts, err = payoutsChecker.Check(ctx, scope, open); err != nil {
			return check.Result{}, err
		}
	}
	var withheld []string
	if !scope.ByKeys() {
		withheld, _ = reading.Withheld(ctx) // Each bank's listing reports the error.
	}
	result, err := ordersChecker.Check(ctx, scope, open)
	if err != nil {
		return check.Result{}, err
	}
	if withPayouts && slices.ContainsFunc(result.Reads, func(r check.Read) bool {
		return errors.Is(r.Err, reconcile.ErrListsNothing) && scope.Refused[r.Source.Provider] == nil
	}) {
		// The provider's list of payouts was as wrong, and the bank's lines were sorted by it.
		scope.Refused = withFailed(scope.Refused, result.Reads)
		return c.Check(ctx, scope, open)
	}
	current := open
	if scope.Purpose == check.LookUp {
		if current, err = c.store.CurrentCases(ctx, 0); err != nil {
			return check.Result{}, err
		}
	}
	result = withUnplacedLines(ctx, withBanksWords(ctx, result, reading), reading, current)
	result = withGaps(ctx, result, reading)
	switch {
	case !withPayouts:
		return result, nil
	case result.Halt != nil:
		return check.Merge(result, unread(&payoutsChecker, &scope)), nil
	}
	ofPayouts.Reads = withoutRepeatedErrors(ofPayouts.Reads, withFailed(nil, result.Reads))
	return withUnchecked(check.Merge(result, ofPayouts), withheld, open), nil
}

// withoutRepeatedErrors makes one problem of a provider that failed in both topics.
func withoutRepeatedErrors(reads []check.Read, failed map[string]error) []check.Read {
	reads = slices.Clone(reads)
	for i := range reads {
		if read := &reads[i]; read.Err != nil && read.Source.Provider != "" && failed[read.Source.Provider] != nil {
			read.Err = nil
			read.Void = true
		}
	}
	return reads
}

// withUnchecked counts the credits that may be payouts of a provider which was not read, unless they have a case already.
func withUnchecked(result check.Result, withheld []string, open []*reconcile.Case) check.Result {
	hasCase := map[string]bool{}
	for _, c := range open {
		hasCase[words.First(c.PaymentIDs)] = true
	}
	withheld = slices.DeleteFunc(withheld, func(id string) bool { return hasCase[id] })
	if len(withheld) > 0 {
		result.Counts.Unchecked += len(withheld)
		result.Notes = append(result.Notes, fmt.Sprintf("%d unchecked (%s): credits that name no order, while not all payouts were read", len(withheld), words.Few(withheld)))
	}
	return result
}

// withBanksWords revises what was said of the banks' payments as of any provider's.
func withBanksWords(ctx context.Context, result check.Result, reading *bank.Reading) check.Result {
	var ofBanks []*check.Assessment
	completing := bank.Question{Completing: true}
	for i := range result.Assessments {
		a := &result.Assessments[i]
		if a.Found == nil || !reading.IsBank(a.Found.Provider) {
			continue
		}
		ofBanks = append(ofBanks, a)
		if a.Kind == reconcile.MissedCompletion {
			completing.LineIDs = append(completing.LineIDs, a.Found.PaymentIDs...)
		}
	}
	if len(ofBanks) == 0 {
		return result
	}
	sorted, err := reading.Sort(ctx, completing)
	if err != nil {
		sorted = nil
	}
	for _, a := range ofBanks {
		*a = withBanksAdvice(*a, sorted, result.Listings[a.Found.Provider].Lacking)
	}
	return result
}

// payoutsOfLines leads a look-up from a bank's line to the payout that it is.
func payoutsOfLines(ctx context.Context, reading *bank.Reading, keys []string) []string {
	sorted, err := reading.Sort(ctx, bank.Question{LineIDs: keys})
	if err != nil {
		return keys
	}
	ids := slices.Clone(keys)
	for _, statement := range sorted.Statements {
		for _, key := range keys {
			ids = append(ids, sorted.PayoutOf(reconcile.Keyed{Provider: statement.Bank, ID: key})...)
		}
	}
	return ids
}

// withBanksAdvice takes nil for lines that could not be sorted, and then proves nothing.
func withBanksAdvice(a check.Assessment, sorted *bank.Sorted, lacking []string) check.Assessment {
	found := *a.Found
	a.Found = &found
	a.Advice = bank.Advice(a.Kind, a.Advice)
	found.NextStep = a.Advice
	if len(found.PaymentIDs) == 0 {
		return a
	}
	if sorted == nil {
		a.Reservation = "The statements could not be read to their end"
		return a
	}
	key := func(id string) reconcile.Keyed { return reconcile.Keyed{Provider: found.Provider, ID: id} }
	// A link, or a refund that the shop records on another order, can give a debit to another credit.
	found.Stale = found.Stale || slices.ContainsFunc(found.PaymentIDs, func(id string) bool { return sorted.HasRefunds(key(id)) })
	if a.Kind == reconcile.MissedCompletion {
		a.Reservation = sorted.Reservation(found.Provider, found.PaymentIDs)
	}
	if a.Reservation != "" {
		a.Advice = a.Reservation + ", so check the statement first. " + a.Advice
		found.NextStep = a.Advice
	}
	a.Proved = len(lacking) == 0 && a.Reservation == "" && !slices.ContainsFunc(found.PaymentIDs, func(id string) bool { return !sorted.Proved(key(id)) })
	if len(found.OrderIDs) == 0 && len(found.PaymentIDs) == 1 {
		// The shop cannot be told of a transfer without being told its order.
		a.Completion = nil
		if explanation, orders := sorted.ExplainUnplaced(key(found.PaymentIDs[0])); explanation != "" {
			found.Explanation = explanation
			found.Lookalikes = orders
			if a.Kind == reconcile.RefundNotRecorded {
				a.Advice = bank.UnplacedDebitAdvice
			} else if advice := sorted.AdviceOnUnplaced(key(found.PaymentIDs[0])); advice != "" {
				a.Advice = advice
			}
			found.NextStep = a.Advice
		}
	}
	return a
}

// payoutsWithBank answers look-ups. The payouts of a window are ordersWithBank's.
type payoutsWithBank struct {
	payouts.Checker
	newReading func(*check.Scope) *bank.Reading
}

func (*payoutsWithBank) Sources() []reconcile.Source { return nil }

func (c *payoutsWithBank) Check(ctx context.Context, scope check.Scope, open []*reconcile.Case) (check.Result, error) {
	if !scope.ByKeys() {
		return check.Result{}, nil
	}
	checker := c.Checker
	checker.Bank = c.newReading(&scope)
	scope.Keys = payoutsOfLines(ctx, checker.Bank, scope.Keys)
	return checker.Check(ctx, scope, open)
}
