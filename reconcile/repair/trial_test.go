package repair

import (
	"errors"
	"strings"
	"testing"
	"time"

	"payrecon/reconcile"
)

func TestTrialTellsASlowShopFromABrokenOne(t *testing.T) {
	t.Parallel()
	sent, queued := &fix{}, &fix{delivery: reconcile.Delivery{Queued: true}}
	failed := &fix{delivery: reconcile.Delivery{Queued: true}, err: errors.New("HTTP 500")}
	for name, c := range map[string]struct {
		trial         trial
		waits, blames bool
	}{
		"delivered":                     {trial{[]*fix{sent, sent, sent}, 0}, true, false},
		"queued":                        {trial{[]*fix{sent, queued, sent}, 0}, false, false},
		"queued, beside two stuck ones": {trial{[]*fix{queued, queued, queued}, 2}, false, false},
		"queued, as were three overdue": {trial{[]*fix{queued, queued, queued}, 3}, true, true},
		"one delivered":                 {trial{[]*fix{failed, failed, sent}, 0}, true, false},
		"none delivered":                {trial{[]*fix{failed, failed, failed}, 0}, true, true},
	} {
		nextStep, incident := c.trial.withoutEffect("the handler", 7, time.Minute)
		blames := strings.Contains(nextStep, "Mend the handler") && strings.Contains(incident, "Check the handler")
		if c.trial.needsNoWait() == c.waits || blames != c.blames {
			t.Errorf("%s: needs no wait: %t; %s %s", name, c.trial.needsNoWait(), nextStep, incident)
		}
	}
}

func TestWhichAttemptsAreOverdue(t *testing.T) {
	t.Parallel()
	now := time.Date(2026, 12, 15, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		ago     time.Duration
		outcome reconcile.Outcome
		state   reconcile.CaseState
		want    bool
	}{
		{14 * time.Minute, reconcile.Sent, reconcile.CaseOpen, false},
		{15 * time.Minute, reconcile.Sent, reconcile.CaseOpen, true},
		{25 * time.Hour, reconcile.Sent, reconcile.CaseOpen, true},
		{48 * time.Hour, reconcile.Sent, reconcile.CaseOpen, false},
		{time.Hour, reconcile.NotSent, reconcile.CaseOpen, false},
		{time.Hour, reconcile.Sent, reconcile.CaseClosed, false},
	} {
		attempted := reconcile.Case{State: c.state, Repair: reconcile.Repair{Attempts: 1, LastAttempt: now.Add(-c.ago), LastOutcome: c.outcome}}
		if isOverdue(&attempted, now) != c.want {
			t.Errorf("%+v: got the opposite", c)
		}
	}
}
