package desk

import (
	"payrecon/internal/report"
	"payrecon/internal/store"
)

// Sheet is a case as the commands and the API show it.
func (d *Desk) Sheet(c *store.Case) report.CaseSheet {
	return report.CaseSheet{
		Case: &c.Case, Ref: RefOf(c).String(), Status: d.Status(c), AgeDays: d.Age(c),
		Assignee: c.Assignee, ProposedBy: c.ProposedBy, NeedsTwo: d.NeedsTwo(c),
	}
}

func (d *Desk) Sheets(cases []*store.Case) []report.CaseSheet {
	sheets := make([]report.CaseSheet, len(cases))
	for i, c := range cases {
		sheets[i] = d.Sheet(c)
	}
	return sheets
}
