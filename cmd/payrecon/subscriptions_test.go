package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

// club is a world whose shop also sells memberships of EUR 10.00 a month, and whose webhooks are all lost.
type club struct {
	*world
	joined []*member
}

const membersSection = "\nsubscriptions: {query: \"" + sandbox.MembersQuery + "\"}"

// newClub subscribes the shop's endpoint to the events, or to all.
func newClub(t *testing.T, events ...string) *club {
	return newWorld(t).asClub(events...)
}

func (w *world) asClub(events ...string) *club {
	w.check(w.shop.CreateLedgers(w.Context()))
	handler := httptest.NewServer(w.shop.StripeRenewalHandler(fakestripe.WebhookSecret))
	w.Cleanup(handler.Close)
	w.endpoint = w.stripe.AddEndpoint(handler.URL, events...)
	w.stripeSettings = "fix: {via: resend, webhook_endpoint: " + w.endpoint.ID + "}"
	w.settings += membersSection
	return &club{world: w}
}

// member is a subscription whose months are counted from its start.
type member struct {
	*fakestripe.Subscription
	club  *club
	start time.Time
	last  *fakestripe.Payment
}

// join starts a subscription whose third month began so long ago. It pays some months, and has access for some.
func (w *club) join(thirdBegan time.Duration, paid, granted int, options ...fakestripe.Option) *member {
	m := &member{club: w, start: w.ago(thirdBegan).AddDate(0, -2, 0)}
	m.Subscription = w.stripe.Subscribe(m.start, 1000, "eur", append(options, fakestripe.LostWebhooks())...)
	w.joined = append(w.joined, m)
	for n := range paid {
		m.bill(n).Succeed(m.month(n))
	}
	if granted >= 0 {
		m.grant(m.month(granted))
	}
	return m
}

func (m *member) month(n int) time.Time { return m.start.AddDate(0, n, 0) }

func (m *member) bill(n int) *fakestripe.Payment {
	m.last = m.Bill(m.month(n), m.month(n+1))
	return m.last
}

func (m *member) grant(until time.Time, edits ...func(*sandbox.Member)) {
	row := sandbox.Member{Subscription: m.ID(), State: "active", Until: until, UpdatedAt: m.start}
	for _, edit := range edits {
		edit(&row)
	}
	m.club.check(m.club.shop.Admit(m.club.Context(), row))
}

func (m *member) unapplied(outcome string) string {
	return m.ID() + " renewal_not_applied 10.00 " + outcome
}
func (m *member) unpaid() string { return m.ID() + " access_not_paid -10.00 open" }

func (w *club) resendRenewals() {
	w.write("rules.yaml", "rules:\n  - {name: renew, kind: renewal_not_applied, action: auto_fix, severity: high, teams: support}\n")
	w.settings += "\nrules: rules.yaml"
}

// refuse has Stripe answer with the status on the paths that begin so.
func (w *world) refuse(path string, status int) {
	w.stripe.SetHook(func(reply http.ResponseWriter, r *http.Request) bool {
		reply.Header().Set("Stripe-Should-Retry", "false")
		return strings.HasPrefix(r.URL.Path, path) && fakestripe.Fail(reply, status)
	})
}

func TestPaidRenewalThatWasNotAppliedIsACaseUntilAccessIsExtended(t *testing.T) {
	w := newClub(t)
	w.join(day, 3, 3)
	lost := w.join(day, 3, 2)
	first := w.run().finds(lost.unapplied("open")).counts(1, 0, 0).explains("paid until 2027-01-14", "only until 2026-12-14")
	equal(t, "the payment", first.Findings[0].PaymentIDs[0], lost.last.ID())
	contains(t, w.lastSummary(), lost.ID())

	for _, pause := range []time.Duration{hour, 10 * day} {
		w.wait(pause)
		again := w.run().finds(lost.unapplied("open")).Findings[0]
		equal(t, "the case", again.Case, first.Findings[0].Case)
		equal(t, "whether it is new", again.New, false)
	}
	w.json(exitComplete, "order", lost.ID(), "--fix")
	w.resends(0)

	lost.grant(lost.month(3))
	equal(t, "the cleared cases", len(w.run().finds().Cleared), 1)
}

// story plays a subscription, and returns its finding if it has one.
type story func(w *club) string

var subscriptionStories = map[string]story{
	"a trial": func(w *club) string {
		m := w.join(-59*day, 0, -1)
		m.Trial(m.start, w.ago(-12*day))
		m.grant(w.ago(-12 * day))
		return ""
	},
	"a trial that the shop did not grant": func(w *club) string {
		m := w.join(-59*day, 0, 0)
		m.Trial(m.start, w.ago(-12*day))
		return ""
	},
	"access after a trial that was never paid for": func(w *club) string {
		m := w.join(5*day, 0, 3)
		m.Trial(m.start, m.month(2))
		m.bill(2).Decline(m.month(2))
		return m.unpaid()
	},
	"an invoice of zero": func(w *club) string {
		m := w.join(5*day, 2, 3)
		m.Waive(m.month(2), m.month(3))
		return ""
	},
	"an invoice of zero that was not applied": func(w *club) string {
		m := w.join(5*day, 2, 2)
		m.Waive(m.month(2), m.month(3))
		return m.ID() + " renewal_not_applied 0.00 open"
	},
	"a declined proration": func(w *club) string {
		w.join(20*day, 3, 3).Prorate(w.ago(5*day), 300).Decline(w.ago(5 * day))
		return ""
	},
	"a paid proration of an unpaid month": func(w *club) string {
		m := w.join(20*day, 2, 3)
		m.bill(2).Decline(m.month(2))
		m.Prorate(w.ago(5*day), 300).Succeed(w.ago(5 * day))
		return m.unpaid()
	},
	"a decline within the grace period": func(w *club) string {
		m := w.join(2*day, 2, 3)
		m.bill(2).Decline(m.month(2))
		return ""
	},
	"a decline after which access ended": func(w *club) string {
		m := w.join(5*day, 2, 2)
		m.bill(2).Decline(m.month(2))
		return ""
	},
	"a debit that is processing": func(w *club) string {
		m := w.join(6*day, 2, 3, fakestripe.Method("sepa_debit"))
		m.bill(2).Process(m.month(2))
		return ""
	},
	"an invoice that is not yet due": func(w *club) string {
		m := w.join(20*day, 2, 3)
		m.BillWithTerms(m.month(2), m.month(3), w.ago(-10*day))
		return ""
	},
	"usage that is billed afterwards": func(w *club) string {
		m := w.join(20*day, 0, 3)
		m.BillUsage(m.month(2), m.month(3)).Succeed(m.month(2))
		return ""
	},
	"canceled at the period's end": func(w *club) string {
		w.join(20*day, 3, 3).CancelAtPeriodEnd(w.ago(day))
		return ""
	},
	"cut off before the period's end": func(w *club) string {
		m := w.join(20*day, 3, -1)
		m.CancelAtPeriodEnd(w.ago(day))
		m.grant(w.ago(day))
		return m.unapplied("open")
	},
	"ended early": func(w *club) string {
		m := w.join(20*day, 3, -1)
		m.End(w.ago(day))
		m.grant(w.ago(day))
		return ""
	},
	"access long after the end": func(w *club) string {
		m := w.join(20*day, 2, 12)
		m.End(m.month(2))
		return m.ID() + " access_not_paid  open"
	},
	"a refunded renewal": func(w *club) string {
		m := w.join(2*day, 3, 3)
		m.last.Refund(w.ago(day), 1000)
		return m.unpaid()
	},
	"a refunded renewal that was not applied": func(w *club) string {
		w.join(2*day, 3, 2).last.Refund(w.ago(day), 1000)
		return ""
	},
	"a goodwill refund": func(w *club) string {
		w.join(2*day, 3, 3).last.Refund(w.ago(day), 200)
		return ""
	},
	"a disputed renewal": func(w *club) string {
		w.join(20*day, 3, 3).last.Dispute(w.ago(day), 1000, w.ago(-9*day))
		return "dispute 10.00 open"
	},
	"a dispute that was won": func(w *club) string {
		w.join(20*day, 3, 3).last.Dispute(w.ago(5*day), 1000, w.now()).WinDispute(w.ago(day))
		return ""
	},
	"a dispute that was lost": func(w *club) string {
		m := w.join(20*day, 3, 3)
		m.last.Dispute(w.ago(5*day), 1000, w.now()).LoseDispute(w.ago(day))
		return m.unpaid()
	},
	"a paid subscription without a row": func(w *club) string { return w.join(2*day, 3, -1).unapplied("open") },
}

// Many subscriptions are listed and one is asked for, which must make no difference.
func TestSubscriptionsGetTheAnswerThatFinanceWouldGive(t *testing.T) {
	w := newClub(t)
	var want []string
	for name, play := range subscriptionStories {
		found := play(w)
		if found != "" {
			want = append(want, found)
		}
		t.Run(name, func(t *testing.T) {
			id := w.joined[len(w.joined)-1].ID()
			r := w.json(exitComplete, "order", id)
			r.t = t
			if strings.HasPrefix(found, id) {
				r.finds(found)
			} else {
				r.finds()
			}
		})
	}
	w.run().finds(want...).counts(12, 3, 0)
	w.wait(hour)
	w.run().finds(want...)
}

func TestKeyOfAnotherAccountOpensNoSubscriptionCases(t *testing.T) {
	w := newClub(t)
	for range 50 {
		w.join(day, 0, 3)
	}
	w.env["STRIPE_KEY"] = fakestripe.TestKey
	contains(t, w.json(exitIncomplete, "run").finds().Problems[0].Error, "only 0 of 50 subscriptions")
}

func TestWhatAgreedBeforeTheFirstCheckpointIsAskedAgain(t *testing.T) {
	w := newClub(t)
	m := w.join(-day, 2, 2)
	w.run("--since", "24h").finds()
	w.wait(20 * day)
	m.bill(2).Succeed(m.month(2))
	w.run().finds(m.unapplied("open"))
}

func TestChangesToAgreedSubscriptionsAreNoticed(t *testing.T) {
	w := newClub(t)
	free, refunded, disputed, ended := w.join(-day, 2, 2), w.join(20*day, 3, 3), w.join(20*day, 3, 3), w.join(-day, 2, 2)
	late, declined := w.join(9*day, 2, 2), w.join(day, 2, 3)
	late.bill(2).Decline(late.month(2))
	declined.bill(2).Decline(declined.month(2))
	disputed.last.Dispute(w.ago(9*day), 1000, w.now())
	w.run().finds().counts(5, 1, 0)

	w.wait(5 * day)
	free.Waive(free.month(2), free.month(3))
	refunded.last.Refund(w.ago(day), 1000)
	disputed.last.LoseDispute(w.ago(day))
	late.last.Succeed(w.ago(day))
	ended.End(ended.month(2))
	ended.grant(ended.month(3))
	stay := []string{free.ID() + " renewal_not_applied 0.00 open", refunded.unpaid(), disputed.unpaid(), late.unapplied("open"), ended.ID() + " access_not_paid  open"}
	w.run().finds(append(stay, declined.unpaid())...)

	w.wait(hour)
	declined.last.Succeed(w.ago(hour / 2))
	w.run().finds(stay...)
}

func TestRenewalsAreNoOrdersEvenWithoutTheSection(t *testing.T) {
	w := newClub(t)
	w.settings = ""
	began := -59 * day
	for i, label := range []func(string) fakestripe.Option{fakestripe.Checkout, fakestripe.Order} {
		// The first was ordered months ago and renews now; the second is new.
		for n, m := range []*member{w.join(day, 3, -1, label(fmt.Sprint("old", i))), w.join(began, 1, -1, label(fmt.Sprint("new", i)))} {
			w.order(fmt.Sprint([]string{"old", "new"}[n], i), sandbox.Paid, total("10.00", "EUR"), createdAt(m.start))
		}
	}
	w.join(day, 3, -1, fakestripe.Description("Gold plan"))
	w.stripeSettings += "\n    order_id: [metadata.order_id, client_reference_id]"
	r := w.run().finds().counts(2, 0, 0)
	equal(t, "the excluded payments", r.Counts.Excluded, 3)
	contains(t, strings.Join(r.Notes, "\n"), "Subscriptions were not checked", "Payouts were not checked")
	for _, order := range []string{"old0", "old1", "new0", "new1"} {
		equal(t, "the standing of "+order, w.json(exitComplete, "order", order).finds().Groups[0].Standing, "matched")
	}

	w.wait(hour)
	w.stripe.ResetLogs()
	w.run().finds()
	if len(w.stripe.Requests()) > 6 {
		t.Errorf("a quiet run took %d requests", len(w.stripe.Requests()))
	}
}

func TestFirstPaymentThroughCheckoutCompletesItsOrder(t *testing.T) {
	w := newClub(t)
	w.stripeSettings += "\n    order_id: client_reference_id"
	m := w.join(-59*day, 1, 1, fakestripe.Checkout("1042"))
	w.order("1042", sandbox.AwaitingPayment, total("10.00", "EUR"), createdAt(m.start))
	byInvoice := w.join(40*day, 1, 1)
	w.order("7", sandbox.Paid, total("10.00", "EUR"), createdAt(byInvoice.start), storing(byInvoice.InvoiceID()))
	w.run().finds("1042 missed_completion 10.00 fixed")
	equal(t, "the event", w.stripe.Resends()[0].EventType, "checkout.session.completed")
	for _, key := range []string{"7", "1042", m.SessionID(), m.last.ID(), m.InvoiceID()} {
		equal(t, "the standing of "+key, w.json(exitComplete, "order", key).finds().Groups[0].Standing, "matched")
	}
}

func TestInvoicePermissionIsNeededOnlyForBilledPayments(t *testing.T) {
	w := newWorld(t)
	w.refuse("/v1/invoice", http.StatusForbidden)
	w.order("1", sandbox.Paid)
	w.pay("1", 10000, fakestripe.Customer("cus_1"))
	if notes := strings.Join(w.run().finds().Notes, "\n"); strings.Contains(notes, "Invoices") {
		t.Errorf("the notes are %s", notes)
	}

	w.wait(day)
	w.order("2", sandbox.Paid, storing(w.pay("", 10000, fakestripe.Customer("cus_1")).ID()))
	contains(t, strings.Join(w.run().finds().Notes, "\n"), "The key may not read Invoices")

	w.wait(day)
	m := (&club{world: w}).join(2*hour, 3, -1)
	contains(t, w.json(exitIncomplete, "run").finds().Problems[0].Error, m.last.ID(), "the key must also read Invoices")
}

func TestRenewalIsResentByARuleAndSeenToWork(t *testing.T) {
	t.Parallel()
	for event, subscribed := range map[string][]string{"invoice.paid": nil, "invoice.payment_succeeded": {"invoice.payment_succeeded"}} {
		t.Run(event, func(t *testing.T) {
			w := newClub(t, subscribed...)
			w.resendRenewals()
			m := w.join(day, 3, 2)
			w.run("--dry-run").finds(m.unapplied("planned"))
			w.run().finds(m.unapplied("fixed"))
			w.wait(day)
			w.run().finds()
			w.resends(1)
			equal(t, "what was resent", w.stripe.Resends()[0].EventType+" "+w.stripe.Resends()[0].ObjectID, event+" "+m.InvoiceID())
		})
	}
}

func TestRenewalResendHasGuards(t *testing.T) {
	w := newClub(t)
	w.resendRenewals()
	canceled, leaving, stranger, behind, refunded, absent := w.join(day, 3, 2), w.join(day, 3, 2), w.join(day, 3, 2), w.join(day, 3, 1), w.join(day, 3, 2), w.join(day, 3, -1)
	canceled.grant(canceled.month(2), func(m *sandbox.Member) { m.State = "cancelled" })
	leaving.CancelAtPeriodEnd(w.ago(hour))
	stranger.grant(stranger.month(2), func(m *sandbox.Member) { m.CustomerID = "cus_other" })
	refunded.last.Refund(w.ago(hour), 200)
	want := []string{refunded.ID() + " renewal_not_applied 8.00 withheld", behind.ID() + " renewal_not_applied 20.00 withheld"}
	for _, m := range []*member{canceled, leaving, stranger, absent} {
		want = append(want, m.unapplied("withheld"))
	}
	w.run().finds(want...)
	w.resends(0)

	w.shop.SetBehaviour(sandbox.Ignores)
	ignored := w.join(day, 3, 2)
	w.run().finds(append(want, ignored.unapplied("sent"))...)
	w.run().finds(append(want, ignored.unapplied("sent"))...)
	w.resends(1)
}

func TestUnreadableSubscriptionsCloseNothing(t *testing.T) {
	w := newClub(t)
	m := w.join(day, 3, 2)
	w.run().finds(m.unapplied("open"))
	m.grant(m.month(3))
	w.wait(day)
	meanwhile := w.join(2*hour, 3, -1)

	w.refuse("/v1/invoices", http.StatusInternalServerError)
	equal(t, "the source", w.json(exitIncomplete, "run").finds(m.unapplied("open")).Problems[0].Source, "stripe subscriptions")
	w.stripe.SetHook(nil)
	w.wait(day)
	must(w.db.ExecContext(t.Context(), "ALTER TABLE members RENAME TO former"))
	equal(t, "the source", w.json(exitIncomplete, "run").finds(m.unapplied("open")).Problems[0].Source, "subscriptions")

	must(w.db.ExecContext(t.Context(), "ALTER TABLE former RENAME TO members"))
	w.wait(day)
	w.run().finds(meanwhile.unapplied("open"))
}

func TestOnlyLeavesOutSubscriptionsThatTheShopDoesNotHave(t *testing.T) {
	w := newClub(t)
	w.stripe.Account = w.stripe.Connected("acct_1")
	w.stripeSettings = "account: acct_1\n    only: {metadata.site: a}"
	w.join(day, 3, -1, fakestripe.Metadata("site", "b"))
	ours, unlabelled := w.join(day, 3, -1, fakestripe.Metadata("site", "a")), w.join(day, 3, 2)
	w.run().finds(ours.unapplied("open"), unlabelled.unapplied("open"))
}

func TestOrderTakesASubscriptionOrItsPayment(t *testing.T) {
	w := newClub(t)
	lost, sound := w.join(20*day, 3, 2), w.join(20*day, 3, 3)
	for _, key := range []string{lost.ID(), lost.last.ID(), lost.last.ChargeID(), lost.InvoiceID()} {
		w.json(exitComplete, "order", key).finds(lost.unapplied("open"))
	}
	contains(t, w.command("order", sound.last.ID()).stdout, "Subscription "+sound.ID(), "until 2026-12-25")
	equal(t, "found", w.json(exitComplete, "order", "sub_unknown").Found, false)
}

func TestManySubscriptionsCostPagesNotRequests(t *testing.T) {
	w := newClub(t)
	var want []string
	for i := range 100 {
		m := w.join(8*day+time.Duration(i)*hour, 2, 3)
		if i%5 == 0 {
			m.bill(2).Decline(m.month(2))
			want = append(want, m.unpaid())
		} else {
			m.bill(2).Succeed(m.month(2))
		}
	}
	w.run().finds(want...)
	if len(w.stripe.Requests()) > 35 {
		t.Errorf("100 subscriptions took %d requests", len(w.stripe.Requests()))
	}
}
