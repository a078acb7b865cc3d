package stripe

import (
	"encoding/json"
	"net/http"
	"slices"
	"testing"

	fake "payrecon/internal/sandbox/fakestripe"
	"payrecon/reconcile"
	"payrecon/sources"
)

func versionOf(t *testing.T, n sources.Notification) string {
	t.Helper()
	var e event
	if err := json.Unmarshal(n.Body, &e); err != nil {
		t.Fatal(err)
	}
	return e.APIVersion
}

func TestReplaysAndSamplesAreInTheEndpointsVersion(t *testing.T) {
	const acacia, basil, handler = "2025-02-24.acacia", "2025-03-31.basil", "http://127.0.0.1:1/hook"
	for name, c := range map[string]struct {
		versions map[string]string // by the endpoint's address
		refused  bool
		want     string
	}{
		"the handler's":           {map[string]string{handler: acacia, "http://127.0.0.1:1/other": basil}, false, acacia},
		"the inbox's":             {map[string]string{"http://127.0.0.1:2/webhooks/stripe": acacia, "http://127.0.0.1:1/other": basil}, false, acacia},
		"the only one":            {map[string]string{"http://127.0.0.1:2/relay": basil}, false, basil},
		"the account's default":   {map[string]string{handler: ""}, false, apiVersion},
		"a key that may not look": {map[string]string{handler: acacia}, true, apiVersion},
	} {
		t.Run(name, func(t *testing.T) {
			server := start(t)
			for address, version := range c.versions {
				server.PinEndpoint(server.AddEndpoint(address), version)
			}
			server.SetHook(func(w http.ResponseWriter, r *http.Request) bool {
				return c.refused && r.URL.Path == endpointsPath && fake.Fail(w, http.StatusForbidden)
			})
			paid := server.Pay(today, 100, "eur", fake.Order("7"), fake.LostWebhooks())
			p := open(t, server.URL, "webhook: {url: '"+handler+"'}")
			replay, err := p.Completion(t.Context(), reconcile.Fix{Payment: list(t, p, lastNight)[paid.ID()]})
			if err != nil {
				t.Fatal(err)
			}
			scheme, err := p.EndpointScheme(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			if replayed, sampled := versionOf(t, replay), versionOf(t, scheme.Sample("7", now)); replayed != c.want || sampled != c.want {
				t.Errorf("the replay is in %s and the sample in %s, want %s", replayed, sampled, c.want)
			}
			if e, err := scheme.Read(replay); err != nil || e.PaymentID != paid.ID() || e.OrderRef != "7" || e.Status != reconcile.Succeeded {
				t.Errorf("the replay reads as %+v, %v", e, err)
			}
			reread := slices.ContainsFunc(server.Requests(), func(r fake.Request) bool { return r.Path == intentsPath+"/"+paid.ID() && r.Version == c.want })
			if reread != (c.want != apiVersion) {
				t.Errorf("the intent was read again in that version: %v", reread)
			}
		})
	}
}
