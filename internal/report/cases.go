package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"payrecon/reconcile"
)

// CaseSheet is a case with its assignee, status and age, ready to show.
type CaseSheet struct {
	*reconcile.Case
	// Ref names the case with its present amounts.
	Ref, Status          string
	Assignee, ProposedBy string
	AgeDays              int
	NeedsTwo             bool
}

// CasesText writes one page of a list that has total cases in all.
func CasesText(w io.Writer, cases []CaseSheet, total int) error {
	var p textPage
	rows := [][]string{{"CASE", "SEVERITY", "KIND", "AT STAKE", "ABOUT", "AGE", "ASSIGNEE", "STATUS"}}
	for _, c := range cases {
		rows = append(rows, []string{
			c.Ref, string(c.Severity), string(c.Kind), Stake(&c.Finding), Subject(&c.Finding, clipID), fmt.Sprintf("%dd", c.AgeDays), c.Assignee, c.Status,
		})
	}
	if len(cases) > 0 {
		for _, line := range columns(rows) {
			p.line(line)
		}
	}
	if total == 0 {
		p.line("No cases.")
	} else if len(cases) < total {
		p.line(Number(len(cases)) + " of " + Count(total, "case"))
	}
	_, err := p.WriteTo(w)
	return err
}

// SideBySide compares the records, in rows of a label, the shop's value and the provider's.
// The first row is the heading, and an empty one starts the next pair of records.
func SideBySide(d *reconcile.Dossier, checked bool, zone *time.Location) [][]string {
	return sides(d, checked, zone)
}

// Evidence converts the stored sides of a case to the form in which a look-up shows them.
func Evidence(c *reconcile.Case, s reconcile.Sides) *reconcile.Dossier {
	d := &reconcile.Dossier{Topic: c.Topic(), Sides: s}
	if d.Topic != reconcile.OrderTopic {
		d.ID = c.OrderID()
	}
	return d
}

// EvidenceTitle says when a case's sides were read. A case that has ended keeps the sides from when they disagreed.
func EvidenceTitle(c *reconcile.Case) string {
	if c.State == reconcile.CaseClosed {
		return "As they stood while the case was open"
	}
	return "As last read"
}

// CaseText shows one case with both sides and its history.
func CaseText(w io.Writer, c CaseSheet, s reconcile.Sides, history []reconcile.Event, zone *time.Location) error {
	var p textPage
	p.line(Join(" · ", c.Ref, Label(c.Kind), Stake(&c.Finding), Subject(&c.Finding, clipID)))
	p.field("", reconcile.InZone(c.Summary(), zone))
	p.line("")
	p.field("  Status    ", c.Status)
	p.field("  Rule      ", c.Rule+" ("+Join(", ", Label(c.Action), string(c.Severity))+")")
	p.field("  Assignee  ", cmp.Or(c.Assignee, "nobody"))
	if c.State == reconcile.CaseOpen {
		p.field("  Next      ", nextStep(reconcile.InZone(c.Advice(), zone), c.Teams))
	}
	p.field("  Link      ", c.Link)
	p.list(EvidenceTitle(c.Case), columns(SideBySide(Evidence(c.Case, s), true, zone)))
	var rows [][]string
	for _, e := range reconcile.InSequence(history) {
		rows = append(rows, []string{timeText(e.At, zone), e.Actor, string(e.Type), reconcile.InZone(e.Detail, zone)})
	}
	p.list("History", columns(rows))
	_, err := p.WriteTo(w)
	return err
}

type caseJSON struct {
	findingJSON
	Ref          string              `json:"ref"`
	State        reconcile.CaseState `json:"state"`
	Status       string              `json:"status"`
	AgeDays      int                 `json:"age_days"`
	Assignee     string              `json:"assignee"`
	SnoozedUntil *string             `json:"snoozed_until"`
	ProposedBy   string              `json:"proposed_by"`
	NeedsTwo     bool                `json:"needs_second_person"`
	Approved     bool                `json:"fix_approved"`
	ClosedAt     *string             `json:"closed_at"`
}

type eventJSON struct {
	At     *string             `json:"at"`
	Actor  string              `json:"actor"`
	Type   reconcile.EventType `json:"type"`
	Detail string              `json:"detail"`
}

func newCaseJSON(c CaseSheet, zone *time.Location) caseJSON {
	finding := c.Finding
	finding.NextStep = c.Advice()
	return caseJSON{
		newFindingJSON(&finding, zone), c.Ref, c.State, c.Status, c.AgeDays, c.Assignee, timeJSON(c.SnoozedUntil, zone),
		c.ProposedBy, c.NeedsTwo, c.Approved, timeJSON(c.ClosedAt, zone),
	}
}

// CaseList is what CasesJSON writes.
type CaseList struct {
	Total int        `json:"total"`
	Cases []caseJSON `json:"cases"`
}

// CaseDocument is what CaseJSON writes.
type CaseDocument struct {
	caseJSON
	Sides   reconcile.Sides `json:"sides"`
	History []eventJSON     `json:"history"`
}

func CasesJSON(w io.Writer, cases []CaseSheet, total int, zone *time.Location) error {
	return writeIndented(w, CaseList{total, each(cases, func(c CaseSheet) caseJSON { return newCaseJSON(c, zone) })})
}

func CaseJSON(w io.Writer, c CaseSheet, s reconcile.Sides, history []reconcile.Event, zone *time.Location) error {
	return writeIndented(w, CaseDocument{newCaseJSON(c, zone), s, each(history, func(e reconcile.Event) eventJSON {
		return eventJSON{timeJSON(e.At, zone), e.Actor, e.Type, e.Detail}
	})})
}

func writeIndented[T any](w io.Writer, document T) error {
	encoded, err := json.MarshalIndent(document, "", "  ")
	if err == nil {
		_, err = w.Write(append(escapeInvisible(encoded), '\n'))
	}
	return err
}
