package report

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// EventSheet is an event of the inbox as people see it.
type EventSheet struct {
	Ref         string    `json:"event"`
	Provider    string    `json:"provider"`
	EventID     string    `json:"event_id"`
	Type        string    `json:"type"`
	PaymentID   string    `json:"payment_id"`
	OrderID     string    `json:"order_id"`
	Says        string    `json:"payment_status,omitempty"`
	OccurredAt  time.Time `json:"occurred_at,omitzero"`
	ReceivedAt  time.Time `json:"received_at"`
	Signature   string    `json:"signature"`
	State       string    `json:"state"`
	Attempts    int       `json:"attempts"`
	NextAttempt time.Time `json:"next_attempt,omitzero"`
	// WaitsFor is an earlier event of the same payment, which must be delivered first.
	WaitsFor  string        `json:"waits_for,omitempty"`
	LastError string        `json:"last_error"`
	History   []EventTry    `json:"history"`
	Payload   *EventPayload `json:"payload,omitempty"`
	Erased    bool          `json:"payload_erased,omitempty"`
}

// EventTry is an attempt to deliver. One that is not Finished is under way, or was cut off by a crash.
type EventTry struct {
	At       time.Time `json:"at"`
	Finished bool      `json:"finished"`
	Status   int       `json:"http_status,omitempty"`
	Outcome  string    `json:"outcome"`
}

type EventPayload struct {
	Header http.Header `json:"headers"`
	Body   string      `json:"body"`
}

// Lines are the payload as it came.
func (p *EventPayload) Lines() (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(p.Header)) {
		lines = append(lines, name+": "+strings.Join(p.Header[name], ", "))
	}
	return append(append(lines, ""), strings.Split(p.Body, "\n")...)
}

// Remark is why the event is not delivered.
func (e *EventSheet) Remark() string {
	if e.WaitsFor != "" {
		return "waits behind " + e.WaitsFor
	}
	return e.LastError
}

// Facts are the event's labels and values, without the blank ones.
func (e *EventSheet) Facts(zone *time.Location) [][]string {
	when := func(t time.Time) string {
		if t.IsZero() {
			return ""
		}
		return timeText(t, zone)
	}
	facts := [][]string{
		{"State", e.State}, {"Provider", e.Provider}, {"Type", e.Type}, {"Event id", e.EventID}, {"Payment", e.PaymentID}, {"Order", e.OrderID},
		{"Says", e.Says}, {"Occurred", when(e.OccurredAt)}, {"Received", when(e.ReceivedAt)}, {"Signature", e.Signature},
		{"Attempts", strconv.Itoa(e.Attempts)}, {"Next attempt", when(e.NextAttempt)}, {"Waits behind", e.WaitsFor}, {"Last error", e.LastError},
	}
	if e.Erased {
		facts = append(facts, []string{"Payload", "erased"})
	}
	return slices.DeleteFunc(facts, func(fact []string) bool { return fact[1] == "" })
}

func EventsText(w io.Writer, events []*EventSheet, zone *time.Location) error {
	if len(events) == 0 {
		_, err := fmt.Fprintln(w, "No events.")
		return err
	}
	rows := [][]string{{"EVENT", "RECEIVED", "PROVIDER", "TYPE", "PAYMENT", "ORDER", "STATE", "ATTEMPTS", "LAST ERROR"}}
	for _, e := range events {
		rows = append(rows, []string{
			e.Ref, timeText(e.ReceivedAt, zone), e.Provider, clipID(e.Type), clipID(e.PaymentID), clipID(e.OrderID),
			e.State, strconv.Itoa(e.Attempts), Clip(e.Remark(), 70),
		})
	}
	var p textPage
	for _, line := range columns(rows) {
		p.line(line)
	}
	_, err := p.WriteTo(w)
	return err
}

func EventText(w io.Writer, e *EventSheet, zone *time.Location) error {
	var p textPage
	p.line(e.Ref)
	for _, line := range columns(e.Facts(zone)) {
		p.line("  " + line)
	}
	p.list("Deliveries", columns(each(e.History, func(try EventTry) []string { return []string{timeText(try.At, zone), try.Outcome} })))
	if e.Payload != nil {
		p.list("Payload", e.Payload.Lines())
	}
	_, err := p.WriteTo(w)
	return err
}

func EventsJSON(w io.Writer, events []*EventSheet, more bool) error {
	return writeIndented(w, struct {
		Events []*EventSheet `json:"events"`
		More   bool          `json:"more"`
	}{orEmpty(events), more})
}

func EventJSON(w io.Writer, e *EventSheet) error { return writeIndented(w, e) }
