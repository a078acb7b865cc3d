package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

const (
	helpdesk   = "helpdesk-0123456789abcdef"
	finance    = "finance-0123456789abcdef"
	controller = "controller-0123456789abcdef"

	tokenSettings = `
serve:
  listen: "127.0.0.1:0"
  tokens:
    helpdesk: {secret: ` + helpdesk + `, role: viewer}
    finance-bot: {secret: ` + finance + `, role: reviewer}
    controller-bot: {secret: ` + controller + `, role: approver}
`
)

// apiClient holds every response to the description that the server gave, with a validator that had no part in writing it.
type apiClient struct {
	*guest
	description struct {
		Paths map[string]map[string]struct {
			Responses map[string]struct {
				Content map[string]struct{ Schema *jsonschema.Schema }
			}
		}
		Components struct{ Schemas map[string]*jsonschema.Schema }
	}
}

func (w *world) serveAPI() *apiClient {
	w.settings += tokenSettings
	c := &apiClient{guest: w.guest(w.startPages("serve", "--no-schedules"))}
	_, text := c.send("", "GET", "/openapi.json", "")
	w.check(json.Unmarshal([]byte(strings.ReplaceAll(text, "#/components/schemas/", "#/$defs/")), &c.description))
	// The description leaves room for later fields. Today's must all be in it.
	for _, schema := range c.description.Components.Schemas {
		schema.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
	}
	return c
}

type apiResponse struct {
	StatusCode int
	Header     http.Header
}

func (c *apiClient) send(token, method, path, body string) (apiResponse, string) {
	request := must(http.NewRequest(method, "http://"+c.site.Host+"/api/v1"+path, strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := c.client.Do(request)
	c.check(err)
	defer response.Body.Close()
	return apiResponse{response.StatusCode, response.Header}, string(must(io.ReadAll(response.Body)))
}

var pathParameter = regexp.MustCompile(`\{\w+\}`)

// call takes a request as "METHOD PATH".
func (c *apiClient) call(status int, token, request, body string) string {
	c.Helper()
	method, path, _ := strings.Cut(request, " ")
	response, text := c.send(token, method, path, body)
	if response.StatusCode != status {
		c.Fatalf("%s: status %d, want %d\n%s", request, response.StatusCode, status, text)
	}
	var described *jsonschema.Schema
	for pattern, operations := range c.description.Paths {
		if regexp.MustCompile("^" + pathParameter.ReplaceAllString(pattern, "[^/?]+") + `(\?|$)`).MatchString(path) {
			described = operations[strings.ToLower(method)].Responses[strconv.Itoa(status)].Content[response.Header.Get("Content-Type")].Schema
		}
	}
	if described == nil {
		c.Fatalf("%s: the description has no status %d with %s", request, status, response.Header.Get("Content-Type"))
	}
	var value any
	c.check(json.Unmarshal([]byte(text), &value))
	schema := &jsonschema.Schema{Ref: described.Ref, Defs: c.description.Components.Schemas}
	if err := must(schema.Resolve(nil)).Validate(value); err != nil {
		c.Errorf("%s differs from its description: %v\n%s", request, err, text)
	}
	return text
}

func (c *apiClient) read(path string) string {
	c.Helper()
	return c.call(200, helpdesk, "GET "+path, "")
}

var durationField = regexp.MustCompile(`"duration_ms": \d+`)

func TestTheAPIAnswersAsTheCommandsDoAndAsItsDescriptionSays(t *testing.T) {
	w := newWorld(t)
	w.settings += "\ncases: {second_person_above: {EUR: 50}}"
	c := w.serveAPI()
	contains(w, c.read("/coverage"), `"complete": false`, "no run has finished")
	contains(w, c.read("/runs"), `"runs": []`)
	w.order("INV/7", sandbox.Paid)
	w.pay("INV/7", 10000)
	w.underpaid()

	for _, key := range []string{"INV/7", "2", "nothing-1", "100.00 2026-12-15"} {
		answer := c.read("/orders/" + url.PathEscape(key))
		printed := w.command("order", key, "--format", "json").stdout
		equal(w, "the answer for "+key, durationField.ReplaceAllString(answer, ""), durationField.ReplaceAllString(printed, ""))
	}
	contains(w, c.read("/orders/INV%2F7"), `"charged": "yes"`, `"safe_to_ship": "yes"`)
	equal(w, "the list", c.read("/cases?team=finance"), w.cases(0, "list", "--team", "finance", "--format", "json").stdout)
	equal(w, "the case", c.read("/cases/C-2"), w.cases(0, "show", "C-2", "--format", "json").stdout)
	contains(w, c.read("/runs?limit=1"), `"number": 2`, `"next_before": 2`, `"amount": "70.00"`)
	contains(w, c.read("/runs?limit=1&before=2"), `"first_run": true`, `"next_before": null`)
	contains(w, c.read("/coverage"), `"complete": true`, `"source": "stripe"`, `"read_through": "2026-12-16T`)

	const accept = `{"verb": "accept", "reason": "Goodwill"}`
	c.call(403, helpdesk, "POST /cases/C-2/changes", accept)
	contains(w, c.call(200, finance, "POST /cases/C-2/changes", accept), `"proposed_by": "finance-bot"`)
	c.call(403, finance, "POST /cases/C-2/changes", accept)
	seen, _ := c.send(finance, "GET", "/cases/C-2", "")
	since := `, "since": ` + seen.Header.Get("Payrecon-Since") + "}"
	contains(w, c.call(200, controller, "POST /cases/C-2/changes", accept), `"state": "accepted"`)
	contains(w, c.call(409, finance, "POST /cases/C-2/changes", `{"verb": "reopen", "reason": "Wrong case"`+since), "accepted by controller-bot")
	for range 2 {
		c.call(200, finance, "POST /cases/C-2/changes", `{"verb": "note", "reason": "Sent twice"`+since)
	}
	equal(w, "the history", w.showCase("C-2").events(), "payrecon opened, finance-bot proposed, controller-bot accepted, finance-bot noted")
	contains(w, c.read("/orders/2"), `"by": "controller-bot"`, `"safe_to_ship": "yes"`)

	c.call(409, finance, "POST /cases/C-1.2/changes", accept)
	c.call(404, finance, "POST /cases/C-9/changes", accept)
	c.call(400, finance, "POST /cases/C-1/changes", `{"verb": `)
	c.call(413, finance, "POST /cases/C-1/changes", `{"verb": "note", "reason": "`+strings.Repeat("x", 1<<20)+`"}`)
	contains(w, c.call(422, finance, "POST /cases/C-1/changes", `{"verb": "accept"}`), "give a reason")
	c.call(422, finance, "POST /cases/C-1/changes", `{"verb": "note", "reason": "Hello", "by": "somebody else"}`)
	for _, path := range []string{"/cases?kind=duplicate", "/cases?sevrity=critical", "/cases?limit=1001", "/cases/1042", "/orders/%20"} {
		c.call(422, helpdesk, "GET "+path, "")
	}
	equal(w, "the history", w.showCase("C-1").events(), "payrecon opened")

	w.wait(10 * day)
	contains(w, c.read("/coverage"), `"complete": false`, "no run has read the time since")
	w.stripe.SetHook(func(rw http.ResponseWriter, _ *http.Request) bool {
		fakestripe.Fail(rw, http.StatusUnauthorized)
		return true
	})
	contains(w, c.read("/orders/INV%2F7"), `"checked": false`, `"charged": "could_not_check"`)

	// Not even the session of the pages' owner stands in for a token.
	c.get(200, c.site.String())
	equal(w, "the number of paths", len(c.description.Paths), 6)
	for pattern, operations := range c.description.Paths {
		for method := range operations {
			for _, token := range []string{"", helpdesk[1:], helpdesk + "0"} {
				c.call(401, token, strings.ToUpper(method)+" "+pathParameter.ReplaceAllString(pattern, "C-1"), "")
			}
		}
	}
}

func TestTokensThatWouldMisleadAreRefusedAtStart(t *testing.T) {
	w := newWorld(t)
	for tokens, want := range map[string]string{
		"{a: {secret: short, role: viewer}}":                                                           "serve.tokens.a.secret: give at least 16",
		"{a: {secret: " + helpdesk + "}}":                                                              "use viewer, reviewer or approver",
		"{PayRecon: {secret: " + helpdesk + ", role: viewer}}":                                         "another meaning",
		"{a: {secret: " + helpdesk + ", role: viewer}, b: {secret: " + helpdesk + ", role: approver}}": "the token a has the same one",
	} {
		w.settings = `serve: {listen: "127.0.0.1:0", tokens: ` + tokens + "}"
		o := w.command("serve", "--no-schedules")
		equal(w, "the exit code", o.code, exitUsage)
		contains(w, o.stderr, want)
		omits(w, o.stderr, helpdesk)
		w.doctor("serve").says("serve", "failed", want)
	}
}

func TestBeyondLoopbackTokensOpenTheAPIAndNoPages(t *testing.T) {
	w := newWorld(t)
	w.settings += strings.Replace(tokenSettings, "127.0.0.1", "0.0.0.0", 1)
	w.doctor()
	port := w.startReplica("serve", "--no-schedules").logs(`setting=serve.listen url=\S+:(\d+)`)
	c := &apiClient{guest: w.guest(&url.URL{Host: "127.0.0.1:" + port})}
	for _, step := range []struct {
		token  string
		status int
	}{{helpdesk, 200}, {"", 401}} {
		response, _ := c.send(step.token, "GET", "/cases", "")
		equal(w, "the status", response.StatusCode, step.status)
	}
	page, err := c.client.Get("http://127.0.0.1:" + port + "/cases")
	w.check(err)
	defer page.Body.Close()
	equal(w, "the status of a page", page.StatusCode, 404)
}

func TestALookUpThatHangsHoldsUpNoOther(t *testing.T) {
	w := newWorld(t)
	w.order("slow", sandbox.Paid)
	w.order("quick", sandbox.Paid)
	w.pay("quick", 10000)
	arrived, release := make(chan struct{}, 100), make(chan struct{})
	w.stripe.SetHook(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.Contains(r.Form.Encode(), "slow") {
			arrived <- struct{}{}
			<-release
		}
		return false
	})
	c := w.serveAPI()
	var hanging sync.WaitGroup
	defer hanging.Wait()
	defer close(release)
	for range idleEngines + 1 {
		hanging.Go(func() { c.send(helpdesk, "GET", "/orders/slow", "") })
		<-arrived
	}
	contains(w, c.read("/orders/quick"), `"charged": "yes"`)
}

func TestLookUpsTogetherKeepToTheRateLimit(t *testing.T) {
	const perSecond, lookUps = 10, 12
	w := newWorld(t)
	w.onlyProviders = "stripe: {type: stripe, api_key: \"${STRIPE_KEY}\", rate_limit: " + strconv.Itoa(perSecond) + ", base_url: \"" + w.stripe.URL + "\"}"
	w.order("1", sandbox.Paid)
	w.pay("1", 10000)
	c := w.serveAPI()
	var asking sync.WaitGroup
	began := time.Now()
	for range lookUps {
		asking.Go(func() {
			_, answer := c.send(helpdesk, "GET", "/orders/1", "")
			contains(w, answer, `"charged": "yes"`)
		})
	}
	asking.Wait()
	// A busy machine only makes requests later, so it cannot fail this.
	early := slices.DeleteFunc(w.stripe.Requests(), func(r fakestripe.Request) bool {
		return !strings.HasSuffix(r.Path, "payment_intents/search") || r.Start.Sub(began) >= time.Second
	})
	if len(early) > perSecond {
		t.Errorf("%d searches came in the first second, and the limit is %d", len(early), perSecond)
	}
}
