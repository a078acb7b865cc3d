package stripe

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"payrecon/reconcile"
	"payrecon/sources"
)

// Stripe writes the events for an endpoint in that endpoint's API version, and its Go and .NET libraries reject
// an event of another release. So what payrecon posts to the shop must be in that version too.

// endpointVersion is blank if the shop's endpoint follows the account's default, which is the version of the event log.
// It is also blank if the key may not read endpoints, or if the settings do not tell which of several is the shop's.
func (p *Provider) endpointVersion(ctx context.Context) (string, error) {
	endpoints, err := p.webhookEndpoints(ctx, p.settings.Fix.WebhookEndpoint)
	if _, refused := errors.AsType[*reconcile.SetupError](err); refused {
		return "", nil
	} else if err != nil {
		return "", err
	}
	for _, mayBeShops := range []func(*webhookEndpoint) bool{p.isAtHandler, p.isAtInbox, func(*webhookEndpoint) bool { return true }} {
		var versions []string
		for _, e := range endpoints {
			if e.Status == "enabled" && mayBeShops(e) {
				versions = append(versions, e.APIVersion)
			}
		}
		if len(slices.Compact(versions)) == 1 {
			return versions[0], nil
		}
	}
	return "", nil
}

func address(text string) url.URL {
	parsed, err := url.Parse(strings.TrimSpace(text))
	if err != nil {
		return url.URL{}
	}
	return url.URL{Host: parsed.Host, Path: strings.TrimSuffix(parsed.Path, "/"), RawQuery: parsed.RawQuery}
}

func (p *Provider) isAtHandler(e *webhookEndpoint) bool {
	return address(e.URL) == address(string(p.settings.Webhook.URL))
}

func (p *Provider) isAtInbox(e *webhookEndpoint) bool {
	return strings.HasSuffix(address(e.URL).Path, "/webhooks/"+p.env.Name)
}

// EndpointScheme writes its samples in the version that the shop's handler is sent.
func (p *Provider) EndpointScheme(ctx context.Context) (sources.Scheme, error) {
	version, err := p.endpointVersion(ctx)
	if err != nil {
		return nil, err
	}
	if version == "" {
		latest, err := readPage[*event](ctx, p, sources.Request{Path: eventsPath}, map[string]string{"limit": "1"})
		if err != nil {
			return nil, err
		}
		for _, e := range latest.Data {
			version = e.APIVersion
		}
	}
	return scheme{&p.settings, cmp.Or(version, apiVersion)}, nil
}

// collectionsOfEvents say where the object of an event is read, by the start of the event's type.
var collectionsOfEvents = map[string]string{"checkout": sessionsPath, "payment_intent": intentsPath, "charge": chargesPath, "invoice": invoicesPath}

// inEndpointVersion returns the body of a logged event as the shop's endpoint would get it. Stripe never rewrites an event,
// so if the versions differ, its object is replaced by the present one, which Stripe does write in any version.
func (p *Provider) inEndpointVersion(ctx context.Context, e *event, body []byte) ([]byte, error) {
	version, err := p.endpointVersion(ctx)
	if err != nil || version == "" || version == e.APIVersion {
		return body, err
	}
	kind, _, _ := strings.Cut(e.Type, ".")
	request := byID(collectionsOfEvents[kind], e.Data.Object.ID, nil)
	request.Header = http.Header{"Stripe-Version": {version}}
	var data struct {
		Object json.RawMessage `json:"object"`
	}
	if err := p.read(ctx, request, &data.Object); err != nil {
		return nil, err
	}
	var present object
	var fields map[string]json.RawMessage
	if json.Unmarshal(data.Object, &present) != nil || present.ID != e.Data.Object.ID || json.Unmarshal(body, &fields) != nil || fields == nil {
		return nil, fmt.Errorf("the reply is not the object of the Stripe event %s; check base_url", e.ID)
	}
	fields["api_version"], _ = json.Marshal(version) // a text always encodes
	fields["data"], _ = json.Marshal(data)           // it was JSON before
	return json.Marshal(fields)
}
