// Package doctor checks a set-up from end to end. It changes no order, payment or case, and no check waits for another to pass.
package doctor

import (
	"context"
	"slices"
	"sync"
	"time"

	"payrecon/alerts"
	"payrecon/internal/checkup"
	"payrecon/internal/config"
	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/orders"
)

// checkTimeout ends the checks of a part that hangs.
const checkTimeout = 2 * time.Minute

// CorrectSetting is the remedy for a setting whose error gives none.
const CorrectSetting = "correct the setting; docs/configuration.md lists them all"

// Opened is a component that was built from its settings, or the error in those settings. Both are zero if it is not configured.
type Opened[T any] struct {
	Part T
	Err  error
}

// Setup is the parts of one configuration.
type Setup struct {
	Config *config.Config
	Now    time.Time

	Shop        Opened[*orders.Shop]
	Subscribers Opened[reconcile.Subscribers]
	Books       Opened[reconcile.Books]
	// Accounts are in the order of Config.Providers. One whose `fix` alone is wrong has both a Provider and an error.
	Accounts []Opened[reconcile.Account]
	Slack    Opened[*alerts.Slack]
	// Captured is a real webhook, to confirm a provider's signature by.
	Captured *sources.Notification
}

type examination struct {
	Setup
	// recent reads the shop's orders once, for whichever check asks first.
	recent func() (*recentOrders, error)
}

type checks func(ctx context.Context) []checkup.Result

// Examine checks all parts side by side. The results are in a fixed order.
func Examine(ctx context.Context, setup Setup) []checkup.Result {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	e := &examination{Setup: setup}
	e.recent = sync.OnceValues(func() (*recentOrders, error) { return e.readRecent(ctx) })

	all := []checks{e.orders, e.subscriptions, e.payouts}
	for i, p := range e.Config.Providers {
		a := &account{examination: e, Provider: p, opened: e.Accounts[i].Part, name: checkup.Name("providers").Sub(p.Name)}
		all = append(all, a.checks(ctx, e.Accounts[i].Err)...)
	}
	return runConcurrently(ctx, append(all, e.modes, e.slack, e.uncontactedServices))
}

func runConcurrently(ctx context.Context, all []checks) []checkup.Result {
	results := make([][]checkup.Result, len(all))
	var running sync.WaitGroup
	for i, run := range all {
		running.Go(func() { results[i] = run(ctx) })
	}
	running.Wait()
	return slices.Concat(results...)
}

func only(result checkup.Result) []checkup.Result { return []checkup.Result{result} }

func (e *examination) slack(ctx context.Context) (results []checkup.Result) {
	const name = checkup.Name("slack")
	if e.Config.Slack == nil {
		return only(name.Skip("not configured, so reports go to standard output only"))
	}
	if e.Slack.Err != nil {
		results = only(name.Error(e.Slack.Err, CorrectSetting))
	}
	if e.Slack.Part != nil {
		results = append(results, e.Slack.Part.Examine(ctx)...)
	}
	return results
}

// uncontactedServices names the configured services that cannot be tried without effect, or without a person.
func (e *examination) uncontactedServices(context.Context) (results []checkup.Result) {
	skip := func(name checkup.Name, configured bool, because string) {
		if configured {
			results = append(results, name.Skip("not checked, as %s", because))
		}
	}
	skip("monitoring.heartbeat_url", e.Config.Monitoring.HeartbeatURL != "", "a ping would count as a complete run")
	skip("monitoring.pushgateway_url", e.Config.Monitoring.PushgatewayURL != "", "a push would replace the last run's metrics")
	skip("serve.oidc", e.Config.Serve.OIDC != nil, "only a sign-in tries its secret")
	return results
}
