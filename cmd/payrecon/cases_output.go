package main

import (
	"payrecon/internal/desk"
	"payrecon/internal/report"
)

func (a *app) printCases(d *desk.Desk, listing desk.Listing) error {
	sheets := d.Sheets(listing.Cases)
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
	return write(a.stdout, d.Sheet(file.Case), file.Sides, file.History, d.Zone)
}
