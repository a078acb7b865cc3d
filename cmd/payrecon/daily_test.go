package main

import (
	"net/http"
	"testing"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

func TestTheNextRunMakesUpForADailyRunThatAProviderFailed(t *testing.T) {
	w := newWorld(t)
	w.soundTrade(3)
	w.run().finds()
	w.wait(day)
	w.run().finds()

	w.wait(3 * hour)
	w.pay("nobody", 77700)
	w.order("paid", sandbox.Paid)
	w.pay("paid", 10000)
	w.stripe.SetHook(fakestripe.EmptyLists)
	for range 2 {
		w.wait(hour)
		w.jsonWhateverTheExit("run")
	}
	w.stripe.SetHook(func(reply http.ResponseWriter, _ *http.Request) bool {
		fakestripe.Fail(reply, http.StatusForbidden)
		return true
	})
	w.wait(day)
	w.jsonWhateverTheExit("run")

	w.stripe.SetHook(nil)
	w.wait(hour)
	w.run().finds("missing_order 777.00 open")
}
