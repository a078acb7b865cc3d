package main

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"payrecon/internal/sandbox"
	p24 "payrecon/internal/sandbox/fakeprzelewy24"
	"payrecon/internal/sandbox/fakestripe"
)

func TestInboxDeliversAResendUntilTheOrderIsPaid(t *testing.T) {
	onBothStores(t, func(world *world) {
		w := world.withInbox("").serve()
		w.order("1", sandbox.AwaitingPayment)
		w.shop.SetBehaviour(sandbox.Ignores)
		w.notify("evt_1", succeeded, "1")
		w.notify("evt_1", succeeded, "1")
		w.got("evt_1")

		w.shop.SetBehaviour(sandbox.Works)
		w.wait(hour)
		w.notify("evt_1", succeeded, "1")
		w.got("evt_1")
		equal(w, "the order", w.state("1"), sandbox.Paid)

		w.wait(hour)
		w.notify("evt_1", succeeded, "1")
		w.got()
	})
}

func TestInboxRefusesARepeatThatItCannotCheck(t *testing.T) {
	w := newWorld(t)
	w.query = "SELECT * FROM no_such_table"
	in := w.withInbox("").serve()
	in.notify("evt_1", succeeded, "1")
	w.wait(hour)
	body := stripeEvent("evt_1", succeeded, "1", w.now())
	in.send(http.StatusServiceUnavailable, fakestripe.WebhookSecret, body)
	in.got("evt_1")
}

func TestInboxDeliversPrzelewy24sRepeatOnlyWhileItIsOfUse(t *testing.T) {
	w := newWorld(t).withInbox("")
	account := p24.New(p24.Options{Now: w.now})
	w.moreProviders = fmt.Sprintf("p24: {type: przelewy24, base_url: %q, pos_id: %d, api_key: %s, webhook: {url: %q, secret: %s}}",
		w.serving(account), p24.PosID, p24.APIKey, w.serving(answering(http.StatusOK, "")), p24.CRC)
	w.serve()
	transaction := account.Register(w.ago(hour), "1", 10000, "PLN").Pay(w.ago(hour))
	members := fmt.Sprintf(`"merchantId":%d,"posId":%[1]d,"sessionId":"1","amount":10000,"originAmount":10000,"currency":"PLN",`+
		`"orderId":%d,"methodId":25,"statement":"p24"`, p24.PosID, transaction.OrderID)
	deliveries := func() int {
		w.wait(5 * time.Minute)
		w.post(http.StatusOK, "p24", http.Header{}, fmt.Sprintf(`{%s,"sign":%q}`, members, p24.Sign(members, p24.CRC)))
		w.after(0)
		return w.events()[0].Attempts
	}
	w.order("1", sandbox.Paid, atPrzelewy24)
	equal(t, "the first delivery", deliveries(), 1)
	equal(t, "deliveries while the transaction is not verified", deliveries(), 2)
	transaction.Verify(w.now())
	equal(t, "deliveries once it is verified", deliveries(), 2)
	transaction.Refund(w.now(), 10000, p24.RefundDone).Return()
	w.setState("1", sandbox.Cancelled)
	equal(t, "deliveries once the money has gone back", deliveries(), 2)
}

func TestInboxDropsARepeatUnlessTheOrderShowsItHadNoEffect(t *testing.T) {
	w := newWorld(t).withInbox("").serve()
	w.order("1", sandbox.AwaitingPayment)
	w.order("2", sandbox.Cancelled)
	w.shop.SetBehaviour(sandbox.Ignores)
	send := func() {
		w.notify("evt_unconfirmable", "payment_intent.processing", "1")
		w.notify("evt_canceled", succeeded, "2")
		w.notify("evt_no_order", succeeded, "3")
	}
	send()
	w.after(0)
	w.wait(hour)
	send()
	w.after(0)
	equal(t, "events that were delivered once", countIn(w.store, "inbox_events WHERE attempts = 1"), 3)
}
