package main

import (
	"payrecon/internal/desk"
	"payrecon/internal/report"
	"payrecon/internal/store"
)

func caseSheet(d *desk.Desk, c *store.Case) report.CaseSheet {
	return report.CaseSheet{
		Case: &c.Case, Ref: desk.RefOf(c).String(), Status: d.Status(c), AgeDays: d.Age(c),
		Assignee: c.Assignee, ProposedBy: c.ProposedBy, NeedsTwo: d.NeedsTwo(c),
	}
}

func (a *app) printCases(d *desk.Desk, listing desk.Listing) error {
	sheets := make([]report.CaseSheet, len(listing.Cases))
	for i, c := range listing.Cases {
		sheets[i] = caseSheet(d, c)
	}
	if a.format == formatJSON {
		return report.CasesJSON(a.stdout, sheets, listing.Total, d.Zone)
	}
	return report.CasesText(a.stdout, sheets, listing.Total)
}

func (a *app) printCase(d *desk.Desk, file *desk.File) error {
	write := report.CaseText
	if a.format == formatJSON {
		write = report.CaseJSON
	}
	return write(a.stdout, caseSheet(d, file.Case), file.Sides, file.History, d.Zone)
}
