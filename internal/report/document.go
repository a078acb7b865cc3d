package report

import (
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"payrecon/reconcile"
)

// Document is what the files are written from. Its cases are streamed, and may be ranged over more than once.
type Document struct {
	// Report.Findings is not used; the cases come from Open and Ended.
	Report *reconcile.Report
	Zone   *time.Location
	// AsOf is when the cases stood as they are listed.
	AsOf time.Time
	// Open has the worst first. Ended has those that were fixed, cleared or accepted.
	Open, Ended iter.Seq2[Row, error]
	// Stored is set when the document comes from the store, and not from a run that has just ended.
	Stored bool

	// Period and Runs are set in a report on several runs. Report is then the last one's.
	Period reconcile.Window
	Runs   []PastRun
	// Close and its frozen Movements and Lines are set in a month's close.
	Close     *reconcile.Close
	Movements iter.Seq2[reconcile.Movement, error]
	Lines     iter.Seq2[reconcile.BalanceLine, error]
	// SignIn is set when a close can be signed only on the pages.
	SignIn bool
}

// Row is a case in a document.
type Row struct {
	*reconcile.Finding
	// Ending is the event that ended it, or blank while it is open.
	Ending               reconcile.EventType
	ClosedAt             time.Time
	Assignee, Acceptance string
}

// PastRun is a line about one of a period's runs.
type PastRun struct {
	Report  *reconcile.Report
	Changes reconcile.Changes
	// NewBasis is set if the settings or rules differ from those of the run before.
	NewBasis bool
}

// Of is the document of a run that has just ended.
func Of(r *reconcile.Report, zone *time.Location) *Document {
	rows := func(ending reconcile.EventType, findings []*reconcile.Finding, yield func(Row, error) bool) (more bool) {
		return !slices.ContainsFunc(findings, func(f *reconcile.Finding) bool { return !yield(Row{Finding: f, Ending: ending}, nil) })
	}
	fixed, open := Split(r.Findings)
	return &Document{
		Report: r, Zone: zone, AsOf: r.StartedAt,
		Open: func(yield func(Row, error) bool) { rows("", open, yield) },
		Ended: func(yield func(Row, error) bool) {
			if rows(reconcile.EventFixed, fixed, yield) {
				rows(reconcile.EventCleared, r.Cleared, yield)
			}
		},
	}
}

// each visits the cases that have one of the endings. A blank ending selects the open cases.
func (d *Document) each(visit func(Row) error, endings ...reconcile.EventType) error {
	var lists []iter.Seq2[Row, error]
	if slices.Contains(endings, "") {
		lists = append(lists, d.Open)
	}
	if !slices.Equal(endings, []reconcile.EventType{""}) {
		lists = append(lists, d.Ended)
	}
	for _, list := range lists {
		for row, err := range list {
			if err == nil && slices.Contains(endings, row.Ending) {
				err = visit(row)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// Format is a kind of file. Its Name is also the file's extension.
type Format struct {
	Name, Label, ContentType string
	Write                    func(io.Writer, *Document) error
}

var Formats = []Format{
	{"xlsx", "Excel", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", XLSX},
	{"html", "HTML", "text/html; charset=utf-8", HTML},
	{"csv", "CSV", "text/csv; charset=utf-8", documentCSV},
	{"json", "JSON", "application/json", DocumentJSON},
}

// FormatOf goes by the end of a file's name.
func FormatOf(path string) (Format, bool) {
	for _, f := range Formats {
		if strings.HasSuffix(strings.ToLower(path), "."+f.Name) {
			return f, true
		}
	}
	return Format{}, false
}
