package doctor

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"payrecon/internal/checkup"
	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/repair"
)

// endpoints checks the provider's side of webhooks: the endpoint that the settings name, or else the best that it has.
func (a *account) endpoints(ctx context.Context) []checkup.Result {
	registry, ok := a.opened.Provider.(sources.Registry)
	if !ok {
		return nil
	}
	name, settings := a.name.Sub("webhook.endpoint"), a.Settings.Shared()
	id := settings.Fix.WebhookEndpoint
	found, err := registry.Endpoints(ctx, id)
	switch {
	case id != "" && err != nil:
		return only(name.Error(err, apiRemedy))
	case id != "" && len(found) == 0:
		return only(name.Fail("the provider has no endpoint %s", id).WithRemedy("set fix.webhook_endpoint to an endpoint of the credential's account and mode"))
	case err != nil:
		// Runs do not need this permission.
		return only(name.Error(err, apiRemedy).AsWarning().WithRemedy("to have the endpoint checked, let the credential read webhook endpoints"))
	case len(found) == 0:
		return only(name.Warn("the provider lists no webhook endpoint").WithRemedy("add the shop's handler in the provider's panel, or the shop hears of no payment that completes late"))
	}
	named := id != "" || slices.ContainsFunc(found, a.isShopEndpoint)
	var results []checkup.Result
	for _, e := range found {
		if id == "" && named && !a.isShopEndpoint(e) {
			continue
		}
		handler := cmp.Or(sources.HandlerAt(string(settings.Webhook.URL)), sources.HandlerAt(e.URL))
		wanted := slices.DeleteFunc(registry.WantedEvents(handler), func(e sources.Events) bool {
			return e.Renewals && !a.reconciles(reconcile.SubscriptionTopic)
		})
		result := judgeEndpoint(name, e, wanted)
		if result.Verdict != checkup.Failed && settings.Webhook.URL != "" && !a.isShopEndpoint(e) {
			result = a.misaddressed(name, e)
		}
		results = append(results, result)
	}
	rank := func(r checkup.Result) int {
		return slices.Index([]checkup.Verdict{checkup.Passed, checkup.Warned, checkup.Failed}, r.Verdict)
	}
	return only(slices.MinFunc(results, func(a, b checkup.Result) int { return rank(a) - rank(b) }))
}

// isShopEndpoint reports whether the endpoint is at the inbox or, without one, at webhook.url.
func (a *account) isShopEndpoint(e sources.Endpoint) bool {
	address, handler := withoutLogin(e.URL), withoutLogin(string(a.Settings.Shared().Webhook.URL))
	if !a.Config.Received(a.Provider) {
		return address == handler
	}
	// The shop's handler may have the same path as the inbox, so its address is ruled out first.
	return address != handler && strings.HasSuffix(strings.TrimSuffix(address.Path, "/"), "/webhooks/"+a.Name)
}

// withoutLogin removes the user and password from a URL, since the settings may give them separately. It is zero for an invalid URL.
func withoutLogin(address string) (bare url.URL) {
	if parsed, err := url.Parse(strings.TrimSpace(address)); err == nil {
		bare, bare.User = *parsed, nil
	}
	return bare
}

// misaddressed only warns, as a relay may stand between the provider and the shop.
func (a *account) misaddressed(name checkup.Name, e sources.Endpoint) checkup.Result {
	if a.Config.Received(a.Provider) {
		return name.Warn("%s is not at the inbox, so its events pass the inbox by", e.ID).
			WithRemedy("give it the inbox's public address, which ends in /webhooks/%s", a.Name)
	}
	return name.Warn("%s is not at webhook.url, so the probe does not try where the provider posts", e.ID).
		WithRemedy("give both the same address, down to https, www and a trailing slash")
}

// judgeEndpoint names it by its id, because its address may hold a credential.
func judgeEndpoint(name checkup.Name, e sources.Endpoint, wanted []sources.Events) checkup.Result {
	if !e.Enabled {
		return name.Fail("%s is disabled", e.ID).WithRemedy("enable it in the provider's panel; providers disable an endpoint that keeps failing")
	}
	var unheard, types []string
	for i, events := range wanted {
		if slices.ContainsFunc(e.Events, func(t string) bool { return t == "*" || slices.Contains(events.Types, t) }) {
			continue
		}
		if i == 0 {
			return name.Fail("%s does not hear of %s", e.ID, events.News).WithRemedy("subscribe it to whichever the handler reads of %s", strings.Join(events.Types, ", "))
		}
		unheard = append(unheard, events.News)
		types = append(types, events.Types[0])
	}
	if len(unheard) > 0 {
		return name.Warn("%s does not hear of %s", e.ID, strings.Join(unheard, ", nor of ")).
			WithRemedy("subscribe it to %s, and have the handler apply them", strings.Join(types, ", "))
	}
	return name.Pass("%s is enabled, and subscribes to the events that the shop needs", e.ID)
}

// probe checks the shop's side of webhooks.
func (a *account) probe(ctx context.Context) []checkup.Result {
	provider, notifies := a.opened.Provider.(sources.Notifying)
	name, webhook := a.name.Sub("webhook.handler"), a.Settings.Shared().Webhook
	if !notifies {
		return nil
	} else if webhook.URL == "" {
		return only(name.Skip("set webhook.url and webhook.secret to have the shop's handler probed"))
	}
	scheme := provider.Scheme()
	if versioned, ok := provider.(sources.Versioned); ok {
		// If the provider cannot be asked, other checks say so, and the usual sample is still worth a try.
		if own, err := versioned.EndpointScheme(ctx); err == nil {
			scheme = own
		}
	}
	probed, err := repair.Probe(ctx, scheme, webhook, a.Now)
	if err != nil {
		result := name.Error(err, "run it again")
		// Only a replay needs the secret, and its own check says so.
		if setting, ok := errors.AsType[*sources.SettingError](err); ok && setting.Setting != "webhook.url" {
			result = result.AsWarning()
		}
		return only(result)
	}
	return probeResults(name, a.name.Sub("webhook.bad_signature"), probed)
}

func probeResults(name, badSignature checkup.Name, probed repair.Probed) []checkup.Result {
	signed := probeResult(name, probed.Signed, "takes a signed event for an order that cannot exist", "only the provider can sign an event")
	switch {
	case probed.NotForged != "":
		return []checkup.Result{signed, badSignature.Skip("%s", probed.NotForged)}
	case probed.BadlySigned.Verdict == checkup.Skipped:
		return only(signed)
	}
	return []checkup.Result{signed, probeResult(badSignature, probed.BadlySigned, "the handler refuses a badly signed event", "")}
}

func probeResult(name checkup.Name, c repair.Check, passed, skipped string) checkup.Result {
	switch c.Verdict {
	case checkup.Passed:
		return name.Pass("%s", passed)
	case checkup.Skipped:
		return name.Skip("%s", skipped)
	}
	return checkup.Result{Name: string(name), Verdict: c.Verdict, Detail: c.Diagnosis.Problem, Remedy: c.Diagnosis.Remedy, Fault: string(c.Diagnosis.Fault)}
}

// signature uses only the settings, so it works even when the provider cannot be opened because `signature` is not set yet.
func (a *account) signature(context.Context) []checkup.Result {
	settings, ok := a.Settings.(sources.Confirmer)
	if !ok {
		return nil
	}
	name := a.name.Sub("signature")
	if a.Captured == nil {
		return only(name.Skip("to confirm its layout, give one real webhook with --captured FILE"))
	}
	captured := *a.Captured
	err := settings.ConfirmSignature(captured)
	if errors.Is(err, sources.ErrBadSignature) {
		// An editor adds white space, such as a final line break, that the body did not have.
		captured.Body = bytes.TrimSpace(captured.Body)
		err = settings.ConfirmSignature(captured)
	}
	if setting, ok := errors.AsType[*sources.SettingError](err); ok {
		_, layout, _ := strings.Cut(setting.Remedy, ": ")
		return only(name.Fail("the captured webhook has a layout that is not the one set").WithRemedy("under providers.%s, write signature: %s", a.Name, layout))
	}
	return only(name.Of(err, "verifies the captured webhook", "save the request with its headers"))
}
