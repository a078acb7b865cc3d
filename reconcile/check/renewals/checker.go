// Package renewals checks the access that a shop grants against the periods that its subscribers have paid.
package renewals

import (
	"context"
	"encoding/binary"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/internal/times"
)

const topic = reconcile.SubscriptionTopic

type Checker struct {
	Settings    check.Settings
	Subscribers reconcile.Subscribers
	Accounts    []reconcile.Account
	// Memory keeps the id of every subscription that Subscribers has returned.
	Memory reconcile.Memory
	// Grace is how long access may outlast what is paid.
	Grace time.Duration
}

func (*Checker) Topic() reconcile.Topic { return topic }

func (c *Checker) billers() []reconcile.Account {
	return check.AccountsThat[reconcile.Biller](c.Accounts)
}

func (c *Checker) Sources() []reconcile.Source { return check.SourcesOf(topic, c.billers()) }

// Check judges the subscriptions that changed at a provider, and the shop's rows that are not known to agree.
func (c *Checker) Check(ctx context.Context, scope check.Scope, open []*reconcile.Case) (check.Result, error) {
	before, err := check.State[state](&scope, topic)
	if err != nil {
		return check.Result{}, err
	}
	feeds := check.Feeds(&scope, topic, c.billers(), c.Settings.Settle)
	rows, err := c.Subscribers.Accesses(ctx, scope.Keys)
	if err != nil {
		return check.Result{Reads: check.Reads(&scope, topic, err, feeds, c.Settings.Settle)}, nil
	}
	p := newPairs(rows, check.CasesByID(open, topic))
	j := judge{settings: c.Settings, grace: c.Grace, now: scope.Now, reached: scope.Now}

	reached := list(ctx, feeds, p)
	agreed := c.selectUnsure(&scope, before, feeds, p, j)
	ids, err := findDeleted(ctx, c.Memory, p, before.IDs, !scope.ByKeys(), scope.Now)
	if err != nil {
		return check.Result{}, err
	}
	lookUp(ctx, feeds, p)
	lookBack(ctx, feeds, p)
	c.checkLinkRate(feeds, p, scope.Now)

	// With an explicit window the listing's end says nothing of how fresh a look-up is.
	if scope.Continues() {
		j.reached = times.Earlier(scope.Now, reached)
	}
	result, after := c.assessAll(&scope, feeds, p, j)
	after.Agreed = append(agreed, after.Agreed...)
	after.IDs = ids
	result.Reads = check.Reads(&scope, topic, nil, feeds, c.Settings.Settle)
	if scope.Movements {
		for _, f := range feeds {
			result.Covered = append(result.Covered, check.Cover(f.Read.Source, scope.Window, f.Read.Covered))
		}
	}
	result.States, err = check.KeepState(topic, after)
	return result, err
}

func (c *Checker) assessAll(scope *check.Scope, feeds []*check.Feed, p *pairs, j judge) (result check.Result, after state) {
	for _, r := range p.sorted() {
		a := assess(r, feeds, j)
		switch {
		case a.Settled() && r.access != nil:
			after.Agreed = binary.LittleEndian.AppendUint64(after.Agreed, fingerprint(r.access, c.Grace))
		case !a.Settled() && r.access == nil:
			after.Watched = append(after.Watched, r.id)
		}
		if r.access == nil && r.sub == nil && len(a.Cases) == 0 && !a.Blind {
			continue
		}
		if a.Standing != reconcile.Excluded {
			result.Counts.Subscriptions++
		}
		if scope.Purpose == check.LookUp {
			a.Dossier = r.dossier(&a, scope.Now)
		}
		if a.Standing == reconcile.Matched && len(a.Cases) == 0 && !scope.ByKeys() {
			result.Counts.Matched++
		} else {
			result.Assessments = append(result.Assessments, a)
		}
	}
	return result, after
}

func assess(r *renewal, feeds []*check.Feed, j judge) check.Assessment {
	if f := check.FailedFeed(feeds, r.provider()); f != nil {
		return r.subject().Unreadable(f.Account.Name)
	}
	a := j.assess(r)
	billed := slices.ContainsFunc(feeds, func(f *check.Feed) bool { return f.Account.MayBe(r.provider()) })
	if r.sub == nil && a.Kind == reconcile.AccessNotPaid && !billed {
		return r.subject().Assess(check.Unchecked("", "", check.Unseen, "no configured provider shows its subscriptions"), nil, nil, j.now)
	}
	return a
}

// Applied reports whose access has moved.
func (c *Checker) Applied(ctx context.Context, completions []check.Completion) ([]bool, error) {
	ids := make([]string, len(completions))
	for i, completion := range completions {
		ids[i] = completion.Renewal.Access.ID
	}
	rows, err := c.Subscribers.Accesses(ctx, ids)
	applied := make([]bool, len(completions))
	for i, completion := range completions {
		before := completion.Renewal.Access
		applied[i] = slices.ContainsFunc(rows, func(row reconcile.Access) bool { return row.ID == before.ID && row.Until.After(before.Until) })
	}
	return applied, err
}
