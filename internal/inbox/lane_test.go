package inbox

import (
	"strings"
	"testing"
	"time"

	"payrecon/internal/store"
	"payrecon/reconcile"
	"payrecon/sources"
)

var noon = time.Date(2026, 12, 15, 12, 0, 0, 0, time.UTC)

func TestWhatMovesAPaymentBackwards(t *testing.T) {
	// What the shop has, what comes, and its fate if it is older, as old, newer, or has no time: s for stale, d for delivered.
	for _, row := range []string{
		"succeeded pending ssss", "succeeded authorized ssss", "refunded succeeded ssss", "disputed created ssss",
		"succeeded failed ssds", "succeeded canceled sdds", "succeeded expired sdds", "succeeded underpaid ssss",
		"partially_refunded succeeded sdds", "refunded partially_refunded ssds",
		"partially_refunded partially_refunded dddd", "succeeded succeeded dddd", "failed failed dddd",
		"failed succeeded sddd", "expired succeeded sddd", "disputed succeeded sddd", "underpaid succeeded dddd", "pending succeeded dddd",
		"refunded disputed dddd", "disputed refunded dddd", "disputed partially_refunded dddd",
		"refunded unknown dddd", "unknown created dddd",
		"failed pending sddd", "failed created ssss", "pending failed sddd", "canceled pending ssds", "authorized pending sddd",
		"pending requires_action dddd", "pending authorized dddd", "pending created ssds", "authorized canceled dddd", "failed expired dddd",
	} {
		fields := strings.Fields(row)
		from, _ := reconcile.ParseStatus(fields[0])
		to, _ := reconcile.ParseStatus(fields[1])
		got := ""
		for _, at := range []time.Time{noon.Add(-time.Second), noon, noon.Add(time.Second), {}} {
			got += map[bool]string{true: "s", false: "d"}[wouldUndo(&Event{Event: sources.Event{Status: from, At: noon}}, &Event{Event: sources.Event{Status: to, At: at}})]
		}
		if got != fields[2] {
			t.Errorf("%s after %s: %s, want %s", to, from, got, fields[2])
		}
	}
}

func TestAnEventThatTheShopFulfilsOnIsWithheldOnlyWhenItIsCertainlyOver(t *testing.T) {
	for _, c := range []struct {
		known string
		from  reconcile.Status
		comes string
		to    reconcile.Status
		stale bool
	}{
		{"payment_intent.amount_capturable_updated", reconcile.Authorized, checkoutCompleted, reconcile.Pending, false},
		{"charge.succeeded", reconcile.Authorized, checkoutCompleted, reconcile.Pending, false},
		{"payment_intent.succeeded", reconcile.Succeeded, checkoutCompleted, reconcile.Pending, false},
		{"charge.refunded", reconcile.PartiallyRefunded, checkoutCompleted, reconcile.Succeeded, false},
		{"checkout.session.async_payment_succeeded", reconcile.Succeeded, checkoutCompleted, reconcile.Pending, true},
		{"checkout.session.async_payment_failed", reconcile.Failed, checkoutCompleted, reconcile.Pending, true},
		{"payment_intent.canceled", reconcile.Canceled, checkoutCompleted, reconcile.Pending, true},
		{"charge.refunded", reconcile.Refunded, checkoutCompleted, reconcile.Succeeded, true},
		{"EXPIRE", reconcile.Expired, adyenCapture, reconcile.Succeeded, false},
		{"EXPIRE", reconcile.Expired, "AUTHORISATION", reconcile.Succeeded, true},
	} {
		known := &Event{Event: sources.Event{Type: c.known, Status: c.from, At: noon}}
		if got := wouldUndo(known, &Event{Event: sources.Event{Type: c.comes, Status: c.to, At: noon.Add(-time.Second)}}); got != c.stale {
			t.Errorf("an older %s after %s: stale is %v", c.comes, c.known, got)
		}
	}
}

func TestAFailedEventGetsOneTryAheadOfTheNext(t *testing.T) {
	failed := &Event{State: store.Failed, Due: noon.Add(time.Hour), History: []store.InboxAttempt{{At: noon.Add(-time.Minute)}}}
	following := &Event{State: store.Waiting, Due: noon}
	if next, _ := nextToDeliver([]*Event{failed, following}, noon); next != failed {
		t.Error("the failed event was overtaken without a try")
	}
	failed.History[0].At = noon
	if next, _ := nextToDeliver([]*Event{failed, following}, noon); next != following {
		t.Error("the failed event holds up the next")
	}
}

func TestNothingGoesBehindAnEventWhoseAnswerWasLost(t *testing.T) {
	for attempt, want := range map[store.InboxAttempt]store.InboxState{
		{}: store.Stale, {Finished: true, TimedOut: true, Error: "slow"}: store.Stale, {Finished: true, Error: "down"}: store.Waiting,
	} {
		paid := &Event{Event: sources.Event{Status: reconcile.Succeeded, At: noon}, State: store.Waiting, Due: noon, History: []store.InboxAttempt{attempt}}
		late := &Event{Event: sources.Event{Status: reconcile.Pending, At: noon.Add(-time.Hour)}, State: store.Waiting, Due: noon}
		nextToDeliver([]*Event{paid, late}, noon)
		if late.State != want {
			t.Errorf("after the attempt %+v the earlier event is %s, want %s", attempt, late.State, want)
		}
	}
}
