package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakebraintree"
	"payrecon/internal/sandbox/fakestripe"
)

func (m *member) erase() {
	m.club.db.MustExec("DELETE FROM members WHERE subscription_id = $1", m.ID())
}

func (m *member) nullify() {
	m.club.db.MustExec("UPDATE members SET access_until = NULL, updated_at = $1 WHERE subscription_id = $2", m.club.ago(hour), m.ID())
}

func TestADeletedRowIsNoticedAtTheNextRun(t *testing.T) {
	onBothStores(t, func(world *world) {
		w := world.asClub()
		deleted, unnoticed := w.join(12*day, 3, 3), w.join(12*day, 3, 3)
		w.run().finds()
		w.wait(hour)
		deleted.erase()
		w.run("--dry-run").finds(deleted.unapplied("open"))
		w.run().finds(deleted.unapplied("open")).explains("no longer has its row")

		// A run that cannot ask the provider must not forget that the row has gone.
		unnoticed.erase()
		w.refuse("/v1/subscriptions", http.StatusInternalServerError)
		w.json(exitIncomplete, "run")
		w.stripe.SetHook(nil)
		deleted.grant(deleted.month(3))
		w.run().finds(unnoticed.unapplied("open"))
	})
}

func TestAccessThatIsRemovedOnceItIsOverIsNoFinding(t *testing.T) {
	w := newClub(t)
	deleted, nulled, early, banned := w.join(-day, 2, 2), w.join(-day, 2, 2), w.join(12*day, 3, 3), w.join(12*day, 3, 3)
	w.run().finds()
	w.wait(2 * day)
	deleted.End(deleted.month(2))
	deleted.erase()
	nulled.bill(2).Decline(nulled.month(2))
	nulled.nullify()
	early.End(w.ago(2 * hour))
	early.erase()
	banned.nullify()
	w.resendRenewals()
	w.run().finds(banned.unapplied("withheld")).explains("changed the row since the payment")
	w.resends(0)
}

const extendSQL = "UPDATE members SET access_until = :paid_until WHERE subscription_id = :subscription_id AND access_until < :paid_until"

func renewalSQL(statement string, coversFulfilment bool) string {
	return strings.Replace(sqlSettings(markPaidSQL, coversFulfilment), "{", fmt.Sprintf("{renewal_statement: %q, ", statement), 1)
}

// renewalHook is a shop's endpoint as docs/subscriptions.md describes it.
func (w *world) renewalHook() route {
	return w.postingRoute(hookSettings, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var message struct {
			Type string
			Data struct {
				Payment      struct{ Amount, Currency string }
				Subscription struct {
					ID        string
					PaidUntil string `json:"paid_until"`
				}
			}
		}
		equal(w, "the message's fault", json.Unmarshal(must(io.ReadAll(r.Body)), &message), nil)
		equal(w, "the message", fmt.Sprint(message.Type, message.Data.Payment), "subscription.renewed{10.00 EUR}")
		w.db.MustExec("UPDATE members SET access_until = $1 WHERE subscription_id = $2", message.Data.Subscription.PaidUntil, message.Data.Subscription.ID)
	}))
}

func TestEveryRouteRepairsARenewalOnlyByARule(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]func(*club) string{
		"replay": func(w *club) string {
			return w.postingRoute(replaySettings, w.shop.StripeRenewalHandler(fakestripe.WebhookSecret)).settings
		},
		"hook": func(w *club) string { return w.renewalHook().settings },
		"sql":  func(*club) string { return renewalSQL(extendSQL, true) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newClub(t)
			w.stripeSettings = settings(w)
			lost, refunded, cutOff := w.join(10*day, 3, 2), w.join(10*day, 3, 2), w.join(10*day, 3, -1)
			refunded.last.Refund(w.ago(hour), 200)
			cutOff.grant(w.ago(day))
			w.json(exitComplete, "order", lost.ID(), "--fix").finds(lost.unapplied("open"))
			w.resendRenewals()
			w.run().finds(lost.unapplied("fixed"), refunded.ID()+" renewal_not_applied 8.00 withheld", cutOff.unapplied("withheld"))
			var extended []string
			w.check(w.db.Select(&extended, "SELECT subscription_id FROM members WHERE access_until = $1", lost.month(3)))
			equal(t, "the rows that were extended", fmt.Sprint(extended), "["+lost.ID()+"]")
		})
	}
}

func TestABraintreeRenewalIsRepairedBySQLAndLeftOpenForItsFulfilment(t *testing.T) {
	w := newBraintreeWorld(t)
	(&club{world: w.world}).resendRenewals()
	w.settings += membersSection
	w.check(w.shop.CreateLedgers(t.Context()))
	sub := w.braintree.Subscribe(instant("2026-11-14 09:00"), fakebraintree.Sale{Amount: "10.00", Currency: "EUR"}, 0)
	sub.Renew(fakebraintree.Paid...)
	sub.Renew(fakebraintree.Paid...)
	w.check(w.shop.Admit(t.Context(), sandbox.Member{Subscription: sub.ID, Until: instant("2026-12-14 00:00"), UpdatedAt: w.ago(30 * day)}))
	account := w.moreProviders

	w.set(sqlSettings(markPaidSQL, false))
	w.run().finds(sub.ID + " renewal_not_applied 10.00 open").explains("not set up for renewals")
	for statement, fault := range map[string]string{
		"UPDATE members SET access_until = :paid_until WHERE subscription_id = :subscription_id":                                "must also test the end of access",
		"UPDATE members SET access_until = :paid_until WHERE access_until < :paid_until":                                        "by :subscription_id",
		"UPDATE members SET access_until = access_until + 30 WHERE subscription_id = :subscription_id AND access_until < now()": "to :paid_until",
	} {
		w.moreProviders = account
		w.set(renewalSQL(statement, false))
		o := w.command("run")
		equal(t, "the exit code for "+statement, o.code, exitUsage)
		contains(t, o.stderr, "fix.renewal_statement", fault)
	}
	w.moreProviders = account
	w.set(renewalSQL(extendSQL, false))
	for range 2 {
		w.run().finds(sub.ID+" renewal_not_applied 0.00 open").explains("The subscription was marked paid", "fulfilment")
		w.wait(day)
	}
}

// The one listing that shows the payment comes too early to judge it, and the case's evidence does not have it.
func TestARenewalPaidAheadOutlivesTheCaseOfUnpaidAccess(t *testing.T) {
	w := newClub(t)
	m := w.join(20*day, 2, -1)
	ends := w.ago(-3 * hour)
	m.grant(ends)
	m.bill(2).Decline(m.month(2))
	next := m.BillAhead(w.ago(9*day), ends, ends.AddDate(0, 1, 0))
	w.run().finds(m.unpaid())

	w.wait(hour)
	next.Succeed(w.ago(hour / 2))
	w.run().finds(m.unpaid())
	w.wait(3 * hour)
	w.run().finds(m.unapplied("open"))
	w.wait(2 * day)
	w.run().finds(m.unapplied("open"))
}
