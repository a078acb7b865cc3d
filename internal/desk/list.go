package desk

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"payrecon/internal/report"
	"payrecon/internal/store"
	"payrecon/reconcile"
)

// View is a part of the cases, by where they stand.
type View string

const (
	ToDo     View = "todo" // open and not snoozed
	Proposed View = "proposed"
	Snoozed  View = "snoozed"
	Open     View = "open" // the three above together
	Accepted View = "accepted"
	Closed   View = "closed"
	All      View = "all"
)

var Views = []View{ToDo, Proposed, Snoozed, Open, Accepted, Closed, All}

const PageSize = 50

// Filter is as a person wrote it. A blank field selects all, except that View is then ToDo.
type Filter struct {
	View, Kind, Severity, Provider, Currency, Team, Assignee string
	// Age is a range of days: 8-30, 31- or 7.
	Age string
	// Page counts from 1.
	Page, Size int
}

// Listing is one page of cases, the worst first.
type Listing struct {
	Cases         []*store.Case
	Offset, Total int
}

func (l Listing) More() bool { return l.Offset+len(l.Cases) < l.Total }

func (d *Desk) List(ctx context.Context, f Filter) (l Listing, err error) {
	if f.Page < 1 || f.Page > 1e8 || f.Size < 1 || f.Size > MaxCases {
		return l, refuse(Invalid, "pages count from 1, and hold from 1 to %s", report.Count(MaxCases, "case"))
	}
	filter, err := d.parseFilter(f)
	if err == nil {
		err = d.checkNames(ctx, filter)
	}
	if err != nil {
		return l, err
	}
	l.Offset = (f.Page - 1) * f.Size
	// Each may scan the whole index, so they run side by side.
	var counting errgroup.Group
	counting.Go(func() (err error) {
		l.Total, err = d.Store.CountCases(ctx, filter)
		return err
	})
	l.Cases, err = d.Store.ListCases(ctx, filter, l.Offset, f.Size)
	err = cmp.Or(err, counting.Wait())
	return l, err
}

// oneOf refuses a misspelt value, which would give an empty list that looks as if no case were open.
func oneOf[T ~string](what, text string, known []T) error {
	if text == "" || slices.Contains(known, T(text)) {
		return nil
	}
	return refuse(Invalid, "there is no %s %q; use one of %v", what, report.Clip(text, 80), known)
}

func (d *Desk) parseFilter(f Filter) (filter store.CaseFilter, err error) {
	filter = store.CaseFilter{
		State: reconcile.CaseOpen, Kind: reconcile.Kind(f.Kind), Severity: reconcile.Severity(f.Severity),
		Provider: f.Provider, Team: strings.TrimSpace(f.Team),
	}
	if err := cmp.Or(oneOf("state", f.View, Views), oneOf("kind", f.Kind, reconcile.Kinds), oneOf("severity", f.Severity, reconcile.Severities)); err != nil {
		return filter, err
	}
	switch view := View(f.View); view {
	case ToDo, "":
		filter.AwakeAt = d.Now()
	case Snoozed:
		filter.SnoozedAt = d.Now()
	case Proposed:
		filter.Proposed = true
	case All:
		filter.State = ""
	default:
		filter.State = reconcile.CaseState(view)
	}
	if f.Currency != "" {
		if filter.Currency, err = reconcile.ParseCurrency(f.Currency); err != nil {
			return filter, refuse(Invalid, "currency %q: %v", report.Clip(f.Currency, 80), err)
		}
	}
	if assignee := strings.ToLower(strings.TrimSpace(f.Assignee)); assignee == Nobody {
		filter.Assignee = new("")
	} else if assignee != "" {
		filter.Assignee = &assignee
	}
	if f.Age != "" {
		filter.Opened, err = d.openedWithin(f.Age)
	}
	return filter, err
}

func (d *Desk) openedWithin(age string) (reconcile.Window, error) {
	from, to, isRange := strings.Cut(age, "-")
	if !isRange {
		to = from
	}
	youngest, errFrom := strconv.ParseUint(from, 10, 14)
	oldest, errTo := strconv.ParseUint(cmp.Or(to, "16000"), 10, 14)
	if errFrom != nil || errTo != nil || youngest > oldest {
		return reconcile.Window{}, refuse(Invalid, "age %q: write a range of days, such as 8-30, or 31- for 31 and more", report.Clip(age, 80))
	}
	today := store.DayOf(d.Now())
	return reconcile.Window{From: (today - store.Day(oldest)).Start(), To: (today - store.Day(youngest) + 1).Start()}, nil
}
