package store

import (
	"encoding/json"
	"slices"
	"time"

	"payrecon/reconcile"
)

// decodeProgress also reads the progress of format 1, which a store keeps until its next run.
func decodeProgress(body []byte) (progress reconcile.Progress, err error) {
	if err := json.Unmarshal(body, &progress); err != nil || progress.Coverage != nil {
		return progress, err
	}
	var old progressFormat1
	if err := json.Unmarshal(body, &old); err != nil {
		return progress, err
	}
	return old.upgrade(progress, body)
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
