package store

import (
	"encoding/json"
	"slices"
	"time"

	"payrecon/reconcile"
)

// decodeProgress also reads the progress of format 1, which a store keeps until its next run.
// listedSince is only called then.
func decodeProgress(body []byte, listedSince func() (time.Time, error)) (progress reconcile.Progress, err error) {
	if err := json.Unmarshal(body, &progress); err != nil || progress.Coverage != nil {
		return progress, err
	}
	var old progressFormat1
	if err := json.Unmarshal(body, &old); err != nil {
		return progress, err
	}
	if progress, err = old.upgrade(progress, body); err != nil {
		return progress, err
	}
	since, err := listedSince()
	return withRecheck(progress, since), err
}

// withRecheck has the payments that format 1 listed checked again. It kept no record of the orders that had been paid,
// or of the findings that a rule ignored, so only the payments can show what has become of those.
func withRecheck(p reconcile.Progress, since time.Time) reconcile.Progress {
	// The first runs may have been pruned.
	if first := p.Routine.Began.Add(-firstWindowFormat1); !p.Routine.Began.IsZero() && (since.IsZero() || first.Before(since)) {
		since = first
	}
	for source, checkpoint := range p.Coverage {
		if source.Topic == reconcile.OrderTopic && source.Provider != "" && !since.IsZero() && since.Before(checkpoint.Reached) {
			checkpoint.Since = since
			checkpoint.Recheck = reconcile.Window{From: since, To: checkpoint.Reached}
			p.Coverage[source] = checkpoint
		}
	}
	return p
}

const firstWindowFormat1 = 7 * 24 * time.Hour

// earliestWindow is the start of the earliest window of the runs that are kept, or zero.
func (s *Store) earliestWindow(t tx) (earliest time.Time, err error) {
	var summaries [][]byte
	if err := t.all(&summaries, "SELECT summary FROM runs WHERE shop = ?", s.shop); err != nil {
		return earliest, err
	}
	for _, body := range summaries {
		var run struct {
			Window reconcile.Window `json:"window"`
		}
		if err := json.Unmarshal(body, &run); err != nil {
			return earliest, err
		}
		if from := run.Window.From; !from.IsZero() && (earliest.IsZero() || from.Before(earliest)) {
			earliest = from
		}
	}
	return earliest, nil
}

// progressFormat1 has the fields that have since moved. It kept checkpoints in four places.
type progressFormat1 struct {
	checkpointsFormat1
	Types         map[string]string `json:"types"`
	Subscriptions json.RawMessage   `json:"subscriptions"`
	Payouts       json.RawMessage   `json:"payouts"`
	Routine       struct {
		Recaps map[string]checkpointsFormat1 `json:"recaps"`
	} `json:"routine"`
}

type checkpointsFormat1 struct {
	Orders    time.Time `json:"orders"`
	Providers map[string]struct {
		Reached time.Time `json:"reached"`
		Cursor  []byte    `json:"cursor"`
		Since   time.Time `json:"since"`
		Heard   time.Time `json:"heard"`
	} `json:"providers"`
}

func (old checkpointsFormat1) addTo(coverage reconcile.Coverage, topic reconcile.Topic) {
	if !old.Orders.IsZero() {
		coverage[reconcile.Source{Topic: topic}] = reconcile.Checkpoint{Reached: old.Orders}
	}
	for name, c := range old.Providers {
		checkpoint := reconcile.Checkpoint{Reached: c.Reached, Cursor: c.Cursor, Since: c.Since}
		if topic != reconcile.PayoutTopic {
			checkpoint.Since = c.Reached
		}
		if !c.Reached.IsZero() {
			// The last day was listed only once.
			checkpoint.Confirmed = c.Reached.Add(-24 * time.Hour)
		}
		coverage[reconcile.Source{Topic: topic, Provider: name}] = checkpoint
		if !c.Heard.IsZero() {
			coverage[reconcile.Source{Topic: reconcile.InboxTopic, Provider: name}] = reconcile.Checkpoint{Reached: c.Heard}
		}
	}
}

// upgrade fills in the moved fields. Each checker's state has kept its field names, and ignores the others.
func (old progressFormat1) upgrade(p reconcile.Progress, body []byte) (reconcile.Progress, error) {
	p.Coverage = reconcile.Coverage{}
	old.addTo(p.Coverage, reconcile.OrderTopic)
	p.States = map[reconcile.Topic]json.RawMessage{reconcile.OrderTopic: body}
	for topic, state := range map[reconcile.Topic]json.RawMessage{reconcile.SubscriptionTopic: old.Subscriptions, reconcile.PayoutTopic: old.Payouts} {
		if state == nil {
			continue
		}
		var checkpoints checkpointsFormat1
		if err := json.Unmarshal(state, &checkpoints); err != nil {
			return p, err
		}
		checkpoints.addTo(p.Coverage, topic)
		p.States[topic] = state
	}
	for source, checkpoint := range p.Coverage {
		// A source that the last run could read was asked as far as the orders, however its data lag.
		if !slices.Contains(p.Routine.Failing, source.String()) {
			checkpoint.Through = old.Orders
		} else if !checkpoint.Reached.IsZero() {
			checkpoint.Lacking = []string{"the last run could not read it; `payrecon run` tries again"}
		}
		p.Coverage[source] = checkpoint
	}
	p.Accounts = map[string]reconcile.KnownAccount{}
	for name := range old.Providers {
		p.Accounts[name] = reconcile.KnownAccount{}
	}
	for name, kind := range old.Types {
		p.Accounts[name] = reconcile.KnownAccount{Type: kind}
	}
	for name, checkpoints := range old.Routine.Recaps {
		recap := reconcile.Recap{Run: p.Routine.Recaps[name].Run, Coverage: reconcile.Coverage{}}
		checkpoints.addTo(recap.Coverage, reconcile.OrderTopic)
		p.Routine.Recaps[name] = recap
	}
	return p, nil
}
