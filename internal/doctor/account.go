package doctor

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"payrecon/internal/checkup"
	"payrecon/internal/config"
	"payrecon/internal/duration"
	"payrecon/reconcile"
	"payrecon/sources"
)

const (
	apiRemedy   = "check base_url, and that this machine can reach it; if the provider is down, try again later"
	filesRemedy = "check path, that this user may read the files, and their columns"
	// impossibleKey has the shape of an id at every provider that is asked by id.
	impossibleKey = "PAYRECONPROBE00000000000000"
)

// account is the examination of one provider.
type account struct {
	*examination
	config.Provider
	opened reconcile.Account
	name   checkup.Name
	// granted tries the permissions once, for whichever check asks first.
	granted func() ([]checkup.Result, map[reconcile.Topic]bool)
}

func (a *account) checks(ctx context.Context, openErr error) []checks {
	a.granted = sync.OnceValues(func() ([]checkup.Result, map[reconcile.Topic]bool) { return a.permissions(ctx) })
	all := []checks{a.signature}
	if openErr != nil {
		all = append(all, func(context.Context) []checkup.Result { return only(a.name.Error(openErr, CorrectSetting)) })
	}
	if a.opened.Provider == nil {
		return all
	}
	// A provider serves one listing or look-up at a time, so all of those are made in sequence by a.api.
	all = append(all, a.api, a.probe)
	if openErr == nil {
		all = append(all, a.fix)
	}
	return all
}

func (a *account) api(ctx context.Context) []checkup.Result {
	results, readable := a.granted()
	if len(results) > 0 && !readable[anyTopic] {
		return results
	}
	if readable[reconcile.OrderTopic] {
		results = append(results, a.payments(ctx)...)
	} else {
		results = append(results, a.name.Sub("links").Skip("payments cannot be read"))
	}
	if a.reconciles(reconcile.SubscriptionTopic) && readable[reconcile.SubscriptionTopic] {
		if biller, ok := a.opened.Provider.(reconcile.Biller); ok {
			_, _, err := biller.ListSubscriptions(ctx, a.settledWindow(duration.Day))
			results = append(results, a.name.Sub("subscriptions").Of(err, "can be read", apiRemedy))
		}
	}
	if a.reconciles(reconcile.PayoutTopic) && readable[reconcile.PayoutTopic] {
		results = append(results, a.providerPayouts(ctx)...)
	}
	return append(results, a.endpoints(ctx)...)
}

func (a *account) reconciles(topic reconcile.Topic) bool {
	switch topic {
	case reconcile.SubscriptionTopic:
		return a.Config.Subscriptions.Query != ""
	case reconcile.PayoutTopic:
		return a.Config.Payouts.Query != "" || a.Config.Payouts.Statement != nil
	case reconcile.FeeTopic:
		return false // Only a close checks fees, and no setting says whether the shop closes months.
	}
	return true
}

// anyTopic is marked readable if the credential may read at least one resource.
const anyTopic = reconcile.Topic("")

// permissions gives one result if the credential can read nothing, and otherwise one for each resource that it cannot read.
func (a *account) permissions(ctx context.Context) (results []checkup.Result, readable map[reconcile.Topic]bool) {
	readable = map[reconcile.Topic]bool{reconcile.OrderTopic: true, reconcile.SubscriptionTopic: true, reconcile.PayoutTopic: true}
	needed := a.neededPermissions()
	if len(needed) == 0 {
		return nil, readable
	}
	errs := make([]error, len(needed))
	var trying sync.WaitGroup
	for i, p := range needed {
		trying.Go(func() { errs[i] = p.Try(ctx) })
	}
	trying.Wait()
	name := a.name.Sub("credential")
	readable[anyTopic] = slices.Contains(errs, nil)
	if !readable[anyTopic] {
		return only(name.Error(errs[0], apiRemedy)), readable
	}
	var granted []string
	for i, p := range needed {
		if errs[i] == nil {
			granted = append(granted, p.Resource)
			continue
		}
		result := name.Sub(strings.ReplaceAll(strings.ToLower(p.Resource), " ", "_")).Error(errs[i], apiRemedy)
		if _, refused := errors.AsType[*reconcile.SetupError](errs[i]); refused {
			result.Remedy = "let it read " + p.Resource + ": " + result.Remedy
		}
		if !a.reconciles(p.Topic) {
			result = result.AsWarning().WithRemedy("let it read %s, which is needed when %s", p.Resource, p.Otherwise)
		}
		readable[p.Topic] = false
		results = append(results, result)
	}
	return append(only(name.Pass("reads %s", strings.Join(granted, ", "))), results...), readable
}

// neededPermissions is empty for a provider that reads files or reports, which can be checked only by reading them.
func (a *account) neededPermissions() (neededPermissions []sources.Permission) {
	provider := a.opened.Provider
	if permitted, ok := provider.(sources.Permitted); ok {
		for _, p := range permitted.Permissions() {
			if a.reconciles(p.Topic) || p.Otherwise != "" {
				neededPermissions = append(neededPermissions, p)
			}
		}
		return neededPermissions
	}
	if provider.Abilities().FromFiles {
		return nil
	}
	return []sources.Permission{{Resource: "payments", Topic: reconcile.OrderTopic, Try: func(ctx context.Context) error {
		_, err := provider.Lookup(ctx, []reconcile.Query{{Keys: reconcile.Keys{PaymentIDs: []string{impossibleKey}}}})
		return err
	}}}
}

func (a *account) providerPayouts(ctx context.Context) []checkup.Result {
	payer, ok := a.opened.Provider.(reconcile.Payer)
	if !ok {
		return nil
	}
	name := a.name.Sub("payouts")
	listing, err := payer.Payouts(ctx, reconcile.PayoutRequest{
		ListRequest: reconcile.ListRequest{Window: a.settledWindow(duration.Day)}, Itemized: func(string) bool { return true },
	})
	if err == nil && listing.Covered.Empty() && len(listing.Notes) > 0 {
		return only(name.Skip("%s", strings.Join(listing.Notes, " ")))
	}
	return only(name.Of(err, "can be read", apiRemedy))
}

func (e *examination) modes(context.Context) []checkup.Result {
	const name = checkup.Name("modes")
	names := map[sources.Mode][]string{}
	for _, p := range e.Config.Providers {
		if moded, ok := p.Settings.(sources.Moded); ok {
			names[moded.Mode()] = append(names[moded.Mode()], p.Name)
		}
	}
	switch live, test := strings.Join(names[sources.Live], ", "), strings.Join(names[sources.Test], ", "); {
	case live != "" && test != "":
		return only(name.Fail("test credentials (%s) are mixed with live ones (%s)", test, live).
			WithRemedy("a shop's orders are either real or not, so give every provider the key and base_url of that mode"))
	case test != "":
		return only(name.Warn("%s: test mode, which shows no real payment", test).WithRemedy("before production, follow docs/go-live.md"))
	case live != "":
		return only(name.Pass("%s: live", live))
	}
	return nil
}
