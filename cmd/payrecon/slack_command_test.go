package main

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakeslack"
)

func TestTheSlackCommandAnswersTheAskerInListedChannels(t *testing.T) {
	w := newWorld(t)
	w.query = strings.Replace(sandbox.Query, " FROM", ", 'buyer@mail.example' AS email, 'Ann Buyer' AS name, 'https://shop.example/admin' AS url FROM", 1)
	w.underpaid()
	w.cases(0, "accept", "C-1", "--by", "finance", "--reason", "Goodwill for Ann Buyer")
	w.order("<!channel> & 3", sandbox.AwaitingPayment)
	w.pay("<!channel> & 3", 10000)
	w.order("ann4@buyer.example", sandbox.Paid)
	w.pay("ann4@buyer.example", 10000)
	w.settings += "\nserve: {listen: \"127.0.0.1:0\", url: \"http://localhost:8080\"}"
	w.slackSettings = `, command: {app_token: ` + fakeslack.AppToken + `, channels: ["#support", C0PRIVATE, privategroup]}`
	w.startPages("serve", "--no-schedules")
	posts := len(w.slack.Posts())

	ctx, cancel := context.WithTimeout(w.Context(), 2*time.Minute)
	defer cancel()
	read := func(command *fakeslack.Command) string {
		reply := must(command.Reply(ctx))
		equal(w, "that the channel sees the reply", reply.Public, false)
		equal(w, "the number of mentions", len(reply.Mentions()), 0)
		return reply.Text + "\n" + reply.Render()
	}
	ask := func(text string) string { return read(must(w.slack.Command(ctx, "C0SUPPORT", "support", text))) }

	contains(w, ask("`2`"), "Order 2", "Customer charged: yes", "Safe to ship: no", "Who acts next: finance", "/cases/C-2", "amount mismatch")
	contains(w, ask("<!channel> & 3"), "Customer charged: yes", "The next run sends the fix")
	contains(w, ask("nothing-1"), "Not found")
	contains(w, ask(" "), "/payrecon 1042")
	hidden := ask("ann4@buyer.example")
	contains(w, hidden, "Safe to ship: yes")
	byName, accepted := ask("Ann Buyer"), ask("1")
	contains(w, byName, "4 orders or payments match", "2 · order · EUR 100.00")
	contains(w, accepted, "Safe to ship: yes", "finance accepted this difference")
	omits(w, hidden+byName+accepted+ask("buyer@mail.example"), "ann4", "Ann", "mail.example", "shop.example/admin")
	omits(w, ask("<!channel> & 3 --fix"), "Customer charged")
	w.resends(0)

	w.stripe.ResetLogs()
	for _, name := range []string{"random", "directmessage", "privategroup"} {
		contains(w, read(must(w.slack.Command(ctx, "C0OTHER", name, "2"))), "does not answer in this channel", "C0OTHER")
	}
	equal(w, "the number of requests to Stripe", len(w.stripe.Requests()), 0)

	// After a new connection, a command is acknowledged while the provider has yet to answer.
	w.check(w.slack.Refresh(ctx))
	release := make(chan struct{})
	w.stripe.SetHook(func(http.ResponseWriter, *http.Request) bool {
		<-release
		return false
	})
	command, err := w.slack.Command(ctx, "C0PRIVATE", "privategroup", "1")
	close(release)
	w.check(err)
	contains(w, read(command), "/cases/C-1")
	equal(w, "the number of posts", len(w.slack.Posts()), posts)
}

func TestARefusedAppTokenIsToldAndStopsNothingElse(t *testing.T) {
	w := newWorld(t)
	w.settings += "\nserve: {listen: \"127.0.0.1:0\"}"
	w.slackSettings = `, command: {app_token: ` + fakeslack.AppToken + `, channels: "#support"}`
	w.doctor().says("slack.command.app_token", "passed")
	w.slackSettings = `, command: {app_token: xapp-1-revoked, channels: "#support"}`
	w.doctor("slack.command.app_token").says("slack.command.app_token", "failed", "invalid_auth", "connections:write")
	server := w.startReplica("serve", "--no-schedules")
	server.logs("Slack refuses slack.command.app_token")
	status, _ := server.fetch("serve.listen", "/healthz")
	equal(w, "the status", status, http.StatusOK)
	omits(w, server.logged(), "xapp-1-revoked")
	equal(w, "the exit code", server.stop(), exitComplete)
}

func TestTheNightlyMessageKeepsOnlyTheNotesThatMatter(t *testing.T) {
	w := newWorld(t)
	w.order("1", sandbox.Paid)
	w.pay("1", 10000)
	usual := []string{"Subscriptions were not checked", "Payouts were not checked", "without a new updated_at"}
	contains(w, strings.Join(w.run().Notes, "\n"), usual...)
	contains(w, w.lastSummary(), "the store's first run")
	w.wait(day)
	w.run()
	omits(w, w.lastSummary(), "Note:")
	for _, post := range w.slack.Posts() {
		omits(w, post.Render(), usual...)
	}
}
