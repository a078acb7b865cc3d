package desk

import (
	"testing"
	"time"

	"payrecon/internal/duration"
	"payrecon/internal/store"
	"payrecon/reconcile"
)

func TestASnoozeForSomeDaysIsMadeOnce(t *testing.T) {
	t.Parallel()
	first := time.Date(2026, 12, 15, 9, 0, 0, 0, time.UTC)
	d := &Desk{Zone: time.UTC, Now: func() time.Time { return first.Add(5 * time.Minute) }}
	var c store.Case
	c.SnoozedUntil = first.Add(7 * duration.Day)
	meanwhile := []reconcile.Event{
		{At: first, Actor: "ana", Type: reconcile.EventSnoozed, Detail: "Until 2026-12-22 09:00 UTC. Asked the buyer"},
		{At: first, Actor: "ben", Type: reconcile.EventNoted, Detail: "Seen"},
	}
	for until, want := range map[string]bool{"7d": true, "8d": false, "2026-12-22": false} {
		checked, _, err := d.checkChange(Person{Name: "ana"}, Change{Verb: Snooze, Cases: []string{"C-1"}, Reason: "Asked the buyer", Until: until, Since: 1})
		if got := checked.isRepeat(&c, meanwhile); err != nil || got != want {
			t.Errorf("until %s: done already is %t, want %t (%v)", until, got, want, err)
		}
	}
}
