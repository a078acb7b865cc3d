package main

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakeslack"
	"payrecon/internal/sandbox/fakestripe"
)

func TestBadInputGetsOneMessageBeforeAnythingIsSentOrStored(t *testing.T) {
	t.Parallel()
	withRules := func(text string) func(*world) {
		return func(w *world) { w.settings = "rules: rules.yaml"; w.write("rules.yaml", text) }
	}
	for name, c := range map[string]struct {
		spoil func(*world)
		args  []string
		says  []string
	}{
		"misspelt key":   {spoil: func(w *world) { w.settings = "setle: 5m" }, says: []string{"payrecon.yaml:15", "setle", "settle"}},
		"unset variable": {spoil: func(w *world) { delete(w.env, "STRIPE_KEY") }, says: []string{"payrecon.yaml:9", "STRIPE_KEY"}},
		"missing column": {
			spoil: func(w *world) { w.query = strings.Replace(w.query, " currency,", "", 1) },
			says:  []string{"orders.query", "currency"},
		},
		"unsafe rule": {spoil: withRules("- {name: eager, kind: amount_mismatch, action: auto_fix}"), says: []string{"rules.yaml:1", "eager"}},
		"dead rule":   {spoil: withRules("- {name: never, min_age: 2d, max_age: 1d, action: review}"), says: []string{"rules.yaml:1", "never"}},
		"wrong key":   {spoil: func(w *world) { w.env["STRIPE_KEY"] = "rk_live_wrongWrongWrong" }, says: []string{"api_key"}},
		"wrong token": {spoil: func(w *world) { w.env["SLACK_TOKEN"] = "xoxb-wrongWrongWrong" }, says: []string{"slack.token"}},
		"wrong database": {
			spoil: func(w *world) {
				w.env["SHOP_URL"] = strings.Replace(w.env["SHOP_URL"], "//postgres", "//nobody:wrongWrongWrong", 1)
			},
			says: []string{"orders.database"},
		},
		"store in no folder": {spoil: func(w *world) { w.env["STORE"] = "absent/payrecon.db" }, says: []string{"store"}},
		"unknown route":      {spoil: func(w *world) { w.stripeSettings = "fix: {via: pigeon}" }, says: []string{"payrecon.yaml:12", "fix.via"}},
		"unknown provider":   {args: []string{"--provider", "strip"}, says: []string{"strip", "has stripe"}},
		"unknown flag":       {args: []string{"--dry"}, says: []string{"--dry", "payrecon run --help"}},
		"two windows":        {args: []string{"--day", "today", "--since", "1h"}, says: []string{"day", "since"}},
		"empty window":       {args: []string{"--from", "2026-12-01", "--to", "2026-12-01"}, says: []string{"--day"}},
		"future window":      {args: []string{"--month", "2027-01"}, says: []string{"future"}},
		"ambiguous day":      {args: []string{"--day", "01/12/2026"}, says: []string{"2026-12-01"}},
		"unknown file type":  {args: []string{"--out", "report.doc"}, says: []string{".csv"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.loseWebhooks("1")
			if c.spoil != nil {
				c.spoil(w)
			}
			out := w.command(append([]string{"run"}, c.args...)...)
			equal(t, "the exit code", out.code, exitUsage)
			equal(t, "the output", out.stdout, "")
			equal(t, "messages", strings.Count(out.stderr, "payrecon: "), 1)
			equal(t, "the secret is shown", strings.Contains(out.stderr, "wrongWrongWrong"), false)
			contains(t, out.stderr, c.says...)
			w.resends(0)
			equal(t, "posts", len(w.slack.Posts()), 0)
		})
	}
}

func TestKeyRevokedLaterIsAnIncompleteRunThatSlackHearsOf(t *testing.T) {
	w := newWorld(t)
	w.run()
	w.env["STRIPE_KEY"] = "rk_live_revoked12345"
	w.incompleteRun("stripe")
	contains(t, w.lastSummary(), "api_key")
}

func TestNoSecretOrBuyerReachesAnyOutput(t *testing.T) {
	w := newWorld(t)
	w.loseWebhooks("1")
	w.order("2", sandbox.Cancelled)
	w.pay("2", 10000)
	var all strings.Builder
	record := func(out outcome) { all.WriteString(out.stdout + out.stderr) }
	record(w.command("run", "--out", filepath.Join(w.dir, "a.csv"), "--out", filepath.Join(w.dir, "a.json")))
	record(w.command("order", "2"))
	record(w.command("order", "2", "--format", "json"))
	// A proxy in between may echo the request.
	w.stripe.SetHook(func(reply http.ResponseWriter, r *http.Request) bool {
		http.Error(reply, `{"error": {"message": "bad header `+r.Header.Get("Authorization")+`"}}`, http.StatusBadRequest)
		return true
	})
	record(w.command("run"))
	contains(t, all.String(), "bad header")

	for _, post := range w.slack.Posts() {
		all.WriteString(post.Render())
	}
	for _, file := range w.slack.Files() {
		all.Write(file.Content)
	}
	for _, path := range must(filepath.Glob(filepath.Join(w.dir, "*"))) {
		all.Write(must(os.ReadFile(path)))
	}
	for _, private := range []string{fakestripe.LiveKey, fakeslack.Token, fakestripe.ClientSecretMark, fakestripe.CustomerEmail, fakestripe.CustomerName} {
		equal(t, private+" is shown", strings.Contains(all.String(), private), false)
	}
}

func TestRulesCommands(t *testing.T) {
	w := newWorld(t)
	w.settings = "rules: rules.yaml"
	w.write("rules.yaml", "- {name: rounding, kind: amount_mismatch, max_difference: 0.01, action: ignore}")
	contains(t, strings.Split(w.command("rules", "list").stdout, "\n")[1], "rounding", "ignore", "rules.yaml:1")
	contains(t, w.command("rules", "test", "--kind", "amount_mismatch", "--difference", "-0.01").stdout, "Rule rounding", "ignore")
	contains(t, w.command("rules", "test", "--kind", "amount_mismatch", "--difference", "0.02").stdout,
		"Rule default_amount_mismatch", "review, critical", "not rounding")
	contains(t, w.command("rules", "test", "--kind", "missed_completion", "--age", "8d", "--format", "json").stdout, `"action": "review"`)
	equal(t, "the exit code without a kind", w.command("rules", "test").code, exitUsage)
	equal(t, "the exit code of an unknown command", w.command("rules", "lst").code, exitUsage)

	delete(w.env, "PAYRECON_CONFIG")
	contains(t, w.command("rules", "list").stdout, "default_dispute")
}
