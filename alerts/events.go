package alerts

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/cases"
)

// These limits keep a run that changes very many cases from sending a request for each.
const (
	// A change gets an event of its own while fewer events than this are waiting.
	maxSingleEventsWaiting = 1000
	// This many changes of each write get their own events however many are waiting, so that a person's changes are not batched.
	minSingleEventsPerWrite = 20
	// The rest go in batches.
	batchSize = 1000
)

type eventType string

const (
	caseOpened  eventType = "case.opened"
	caseChanged eventType = "case.changed"
	caseClosed  eventType = "case.closed"
	caseBatch   eventType = "case.batch"
)

// event is the published format of an event. Fields may be added, but never renamed or removed.
type event[Data caseData | batchData] struct {
	ID        string    `json:"id"`
	Type      eventType `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Shop      string    `json:"shop"`
	Data      Data      `json:"data"`
}

type caseData struct {
	Case        string              `json:"case"`
	State       reconcile.CaseState `json:"state"`
	Kind        reconcile.Kind      `json:"kind"`
	Severity    reconcile.Severity  `json:"severity"`
	Teams       []string            `json:"teams"`
	Outcome     reconcile.Outcome   `json:"outcome"`
	Provider    string              `json:"provider"`
	OrderIDs    []string            `json:"order_ids"`
	PaymentIDs  []string            `json:"payment_ids"`
	Currency    reconcile.Currency  `json:"currency"`
	AtRisk      string              `json:"at_risk"`
	Explanation string              `json:"explanation"`
	NextStep    string              `json:"next_step"`
	Changes     []historyLine       `json:"changes"`
}

// historyLine leaves out the text, in which a person may have named the buyer.
type historyLine struct {
	Type  reconcile.EventType `json:"type"`
	Actor string              `json:"actor"`
}

type batchData struct {
	Cases []batchEntry `json:"cases"`
}

type batchEntry struct {
	Type eventType `json:"type"`
	Case string    `json:"case"`
}

// Compose writes the events for the changes of one write to the store. If some must be batched, the worst cases get the single events.
func (h *EventHook) Compose(changes []reconcile.CaseChange, waiting int) ([][]byte, error) {
	singles := min(len(changes), max(maxSingleEventsWaiting-waiting, minSingleEventsPerWrite))
	if singles < len(changes) {
		changes = slices.Clone(changes)
		cases.SortWorstFirst(changes, func(c reconcile.CaseChange) *reconcile.Finding { return &c.Case.Finding })
	}
	var bodies [][]byte
	for _, change := range changes[:singles] {
		body, err := encodeEvent(h, typeOf(change), dataOf(change))
		if err != nil {
			return nil, err
		}
		bodies = append(bodies, body)
	}
	for batch := range slices.Chunk(changes[singles:], batchSize) {
		entries := make([]batchEntry, len(batch))
		for i, change := range batch {
			entries[i] = batchEntry{typeOf(change), change.Case.Case}
		}
		body, err := encodeEvent(h, caseBatch, batchData{entries})
		if err != nil {
			return nil, err
		}
		bodies = append(bodies, body)
	}
	return bodies, nil
}

func encodeEvent[Data caseData | batchData](h *EventHook, kind eventType, data Data) ([]byte, error) {
	body, err := json.Marshal(event[Data]{"evt_" + rand.Text(), kind, h.now().UTC(), h.shop, data})
	if err != nil {
		return nil, fmt.Errorf("write an event: %w", err)
	}
	return body, nil
}

// typeOf counts an acceptance as a closing, since nobody has to act any more.
func typeOf(change reconcile.CaseChange) eventType {
	switch change.State {
	case change.Was:
		return caseChanged
	case reconcile.CaseOpen:
		return caseOpened
	}
	return caseClosed
}

func dataOf(change reconcile.CaseChange) caseData {
	f := maskFinding(&change.Case.Finding)
	lines := []historyLine{}
	if change.Was == "" {
		lines = append(lines, historyLine{reconcile.EventOpened, reconcile.SystemActor})
	}
	for _, e := range change.History {
		lines = append(lines, historyLine{e.Type, e.Actor})
	}
	atRisk := f.AtRisk
	if change.State != reconcile.CaseOpen {
		atRisk = reconcile.Amount{}
	}
	return caseData{
		Case: f.Case, State: change.State, Kind: f.Kind, Severity: f.Severity, Teams: append([]string{}, f.Teams...),
		Outcome: f.Outcome, Provider: f.Provider, OrderIDs: f.OrderIDs, PaymentIDs: f.PaymentIDs,
		Currency: f.Currency, AtRisk: f.Currency.Format(atRisk), Changes: lines,
		Explanation: maskEmails(change.Case.Summary()), NextStep: maskEmails(change.Case.Advice()),
	}
}
