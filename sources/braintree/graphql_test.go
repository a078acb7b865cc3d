package braintree

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	fake "payrecon/internal/sandbox/fakebraintree"
	"payrecon/reconcile"
)

func TestHiddenFailuresAreRetried(t *testing.T) {
	for name, fault := range map[string]fake.Fault{
		"throttled": fake.Throttled, "timeout": fake.TimedOut, "unavailable": fake.Error("SERVICE_AVAILABILITY", "Later."),
		"data beside an error": {Status: http.StatusOK, Body: `{"errors":[{"extensions":{"errorClass":"INTERNAL"}}],` +
			`"data":{"search":{"q0":{"edges":[],"pageInfo":{"hasNextPage":false}}}}}`},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGateway(t, fake.Options{})
			g.sell(today, "1")
			g.Fail(fault)
			checkPayments(t, g.lookup(byOrder("1")), "1 succeeded 100.00 100.00")
		})
	}
}

func TestAReplyWithAGapIsNoAnswer(t *testing.T) {
	page := func(text string) string { return `{"data":{"search":{"q0":` + text + `}}}` }
	for name, body := range map[string]string{
		"no data":      `{}`,
		"no page":      page(`null`),
		"no page info": page(`{"edges":[]}`),
		"no cursor":    page(`{"edges":[],"pageInfo":{"hasNextPage":true}}`),
		"no node":      page(`{"edges":[{"node":null}],"pageInfo":{"hasNextPage":false}}`),
		"no sale":      page(`{"edges":[{"node":{"id":"r","refundedTransaction":{"id":"gone"}}}],"pageInfo":{"hasNextPage":false}}`),
		"same page":    page(`{"edges":[],"pageInfo":{"hasNextPage":true,"endCursor":"0"}}`),
		"refused":      fake.Error("VALIDATION", "No.").Body,
	} {
		t.Run(name, func(t *testing.T) {
			g := newGateway(t, fake.Options{})
			g.Fail(fake.Fault{Status: http.StatusOK, Body: body})
			if name == "same page" {
				g.Fail(fake.Fault{Status: http.StatusOK, Body: body}, fake.Fault{Status: http.StatusOK, Body: body})
			}
			if _, err := g.provider.Lookup(t.Context(), byOrder("1")); err == nil {
				t.Error("no error")
			}
		})
	}
}

func TestARefusedKeyIsNamedAndNotQuoted(t *testing.T) {
	g := newGateway(t, fake.Options{})
	g.Fail(fake.Error("AUTHENTICATION", "Unknown key "+fake.PrivateKey))
	_, err := g.provider.Lookup(t.Context(), byOrder("1"))
	setup, ok := errors.AsType[*reconcile.SetupError](err)
	if !ok || !strings.Contains(setup.Reason, "providers.cards.private_key") || strings.Contains(setup.Reason, fake.PrivateKey) {
		t.Errorf("got %v", err)
	}
}
