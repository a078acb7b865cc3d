package statement

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"payrecon/reconcile"
)

// summary is what is worth knowing of a file without reading it again.
type summary struct {
	Coverage coverage `json:"coverage,omitempty"`
	// Times holds every time in its rows. It is all time if a row has no readable date.
	Times        reconcile.Window   `json:"times"`
	ShowsPayouts bool               `json:"payouts,omitempty"`
	HidesHolds   bool               `json:"hides_holds,omitempty"`
	Notes        []string           `json:"notes,omitempty"`
	Caveats      []reconcile.Caveat `json:"caveats,omitempty"`
	// WithIDs and WithoutIDs are the times of the generic tables that have a column of ids, and of those that have none.
	WithIDs    reconcile.Window `json:"with_ids,omitzero"`
	WithoutIDs reconcile.Window `json:"without_ids,omitzero"`
	// Thinned are the times in which an earlier version of the file had more rows.
	Thinned []reconcile.Window `json:"thinned,omitempty"`
	// SwappedDate is a date that seems to have its day and month swapped, if several do.
	SwappedDate time.Time `json:"swapped_date,omitzero"`
	// Foreign is all that a Catalog keeps of a file.
	Foreign json.RawMessage `json:"foreign,omitempty"`

	// These are only for Inspect, and are not stored.
	unreadSheets []string
	unlabelled   int
}

// allTime is wider than any date that a file can hold.
var allTime = reconcile.Window{To: time.Date(3000, 1, 1, 0, 0, 0, 0, time.UTC)}

func (s *summary) add(table summary) {
	s.Coverage = append(s.Coverage, table.Coverage...)
	s.Times = union(s.Times, table.Times)
	s.ShowsPayouts = s.ShowsPayouts || table.ShowsPayouts
	s.HidesHolds = s.HidesHolds || table.HidesHolds
	s.SwappedDate = later(s.SwappedDate, table.SwappedDate)
	s.WithIDs = union(s.WithIDs, table.WithIDs)
	s.WithoutIDs = union(s.WithoutIDs, table.WithoutIDs)
	s.unlabelled += table.unlabelled
	s.Notes = append(s.Notes, table.Notes...)
	s.Caveats = append(s.Caveats, table.Caveats...)
}

func union(a, b reconcile.Window) reconcile.Window {
	switch {
	case a.Empty():
		return b
	case b.Empty():
		return a
	}
	return reconcile.Window{From: earlier(a.From, b.From), To: later(a.To, b.To)}
}

func overlap(a, b reconcile.Window) bool { return a.From.Before(b.To) && b.From.Before(a.To) }

func (s *summary) overlaps(w reconcile.Window) bool { return overlap(s.Times, w) }

// checkIDs refuses exports of the same time with and without ids, in which one payment would go by two.
func (r *run) checkIDs() error {
	var withIDs reconcile.Window
	for _, s := range r.summaries {
		withIDs = union(withIDs, s.WithIDs)
	}
	for _, file := range r.files {
		if overlap(r.summaries[file].WithoutIDs, withIDs) {
			return fmt.Errorf(`%s: a table has no column of payment ids, though others of the same time have one, so its payments could count twice; `+
				`export it again with that column, or set columns.payment_id to "" to read all without`, file.Name)
		}
	}
	return nil
}

func (s *scan) summary(file *File) summary {
	table := summary{Coverage: s.coverage(file), ShowsPayouts: s.hasPayouts || s.columns[PayoutID] >= 0 || s.columns[PayoutAt] >= 0}
	for _, day := range s.days.seen {
		table.Times = union(table.Times, reconcile.Window{From: time.Unix(day.first, 0).UTC(), To: s.changed.Add(time.Second)})
	}
	if isGeneric(s.original) && s.columns[PaymentID] >= 0 {
		table.WithIDs = table.Times
	} else if isGeneric(s.original) {
		table.WithoutIDs = table.Times
	}
	table.HidesHolds = s.hidesHolds()
	table.unlabelled = s.unlabelled.count
	table.SwappedDate = s.swappedDate()
	table.Caveats = slices.Concat(s.layoutCaveats(table.Times), s.unknownDebitCaveats(), s.caveats)
	if s.undated {
		table.Times = allTime
	}
	for field := range fieldCount {
		if note := s.Without[field]; note != "" && s.columns[field] < 0 {
			table.Notes = append(table.Notes, note)
		}
	}
	return table
}
