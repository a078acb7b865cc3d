package web

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"payrecon/internal/desk"
	"payrecon/internal/report"
	"payrecon/internal/store"
	"payrecon/reconcile"
)

const (
	trendDays = 30
	// After this long without a run, even a nightly job has missed one.
	staleAfter = 36 * time.Hour
)

type overviewView struct {
	desk.Overview
	Currencies []currencyCard
	Ages       []shareRow
	Kinds      []shareRow
	Owed       []shareRow
	OwedIsCut  bool
	Trend      trend
	Runs       runTable
	Last       *store.PastRun
	Stale      bool
}

type currencyCard struct {
	*desk.Share
	Amount string
	// Line is the points of the last days' money at risk, in a box of 100 by 30.
	Line string
}

type shareRow struct {
	*desk.Share
	Filter  string
	Percent int // of the largest
}

func (p *Pages) overview(req *request) (err error) {
	d, view := p.Desk, overviewView{}
	if view.Overview, err = d.Overview(req.Context()); err != nil {
		return err
	}
	firstDay := store.DayOf(d.Now()) - trendDays + 1
	daily, err := d.Store.DailyRuns(req.Context(), firstDay.Start())
	if err != nil {
		return err
	}
	runs, err := p.lastRuns(req)
	if err != nil {
		return err
	}
	view.Runs = runTable{runs, d.Zone}
	if len(runs) > 0 {
		view.Last = &runs[0]
		view.Stale = d.Now().Sub(runs[0].Report.StartedAt) > staleAfter
	}
	for _, share := range view.ByCurrency {
		c := reconcile.Currency(share.Value)
		view.Currencies = append(view.Currencies, currencyCard{share, amount(c, share.AtRisk.Of(c)), riskLine(daily, c, share.AtRisk.Of(c))})
	}
	view.Ages = shareRows("age", view.ByAge)
	view.Kinds = shareRows("kind", view.ByKind)
	owed, err := d.Owed(req.Context())
	if err != nil {
		return err
	}
	view.Owed = shareRows("kind", owed.ByAge)
	view.OwedIsCut = owed.Cut
	view.Trend = newTrend(daily, firstDay)
	return render(p, req, http.StatusOK, "overview", "Overview", view)
}

// lastRuns returns the latest runs with a full report, preceded by the very last run if that reported only changes.
func (p *Pages) lastRuns(req *request) ([]store.PastRun, error) {
	last, err := p.Desk.Store.PastRuns(req.Context(), math.MaxInt64, 1)
	if err != nil || len(last) == 0 {
		return nil, err
	}
	full, err := p.Desk.Store.FullRuns(req.Context(), last[0].Number, 7)
	return append(last, full...), err
}

func shareRows(filter string, shares []*desk.Share) (rows []shareRow) {
	most := 1
	for _, share := range shares {
		most = max(most, share.Cases)
	}
	for _, share := range shares {
		rows = append(rows, shareRow{share, "/cases?state=open&" + filter + "=" + share.Value, (100*share.Cases + most - 1) / most})
	}
	return rows
}

// riskLine returns the points of a chart of the money at risk, ending at the present sum. Floats are safe here, since they only place
// pixels.
func riskLine(daily []store.PastRun, c reconcile.Currency, present reconcile.Amount) string {
	var sums []float64
	for _, run := range daily {
		sums = append(sums, run.AtRisk.Of(c).Decimal().InexactFloat64())
	}
	sums = append(sums, present.Decimal().InexactFloat64())
	if len(sums) < 3 {
		return ""
	}
	var points strings.Builder
	highest := cmp.Or(slices.Max(sums), 1)
	for i, sum := range sums {
		fmt.Fprintf(&points, "%.1f,%.1f ", 100*float64(i)/float64(len(sums)-1), 29-28*sum/highest)
	}
	return points.String()
}

// trend is a bar chart of the open cases after each day's last run. Positions are percentages of its area.
type trend struct {
	Bars       []bar
	Grid, Days []tick
	Incomplete bool
}

type bar struct {
	X, Y, Height float64
	Title        string
	Complete     bool
}

type tick struct {
	At    float64
	Label string
}

func newTrend(daily []store.PastRun, firstDay store.Day) (t trend) {
	open := func(run store.PastRun) int { return run.Changes.New + run.Changes.StillOpen }
	most, step := 1, 1
	for _, run := range daily {
		most = max(most, open(run))
	}
	for i := 0; 5*step < most; i++ {
		step = []int{1, 2, 5}[i%3] * int(math.Pow10(i/3))
	}
	lines := (most + step - 1) / step
	for i := range lines + 1 {
		t.Grid = append(t.Grid, tick{100 - 100*float64(i)/float64(lines), report.Number(i * step)})
	}
	centre := func(day store.Day) float64 { return 100 * (float64(day-firstDay) + 0.5) / trendDays }
	for day := firstDay + trendDays - 2; day >= firstDay; day -= 7 {
		t.Days = append(t.Days, tick{centre(day), day.Start().Format("2 Jan")})
	}
	for _, run := range daily {
		day := store.DayOf(run.Report.StartedAt)
		b := bar{X: centre(day) - 1.2, Height: max(100*float64(open(run))/float64(step*lines), 1), Complete: run.Report.Complete()}
		b.Y = 100 - b.Height
		b.Title = day.Start().Format("2 Jan: ") + report.Count(open(run), "open case")
		if !b.Complete {
			b.Title, t.Incomplete = b.Title+", incomplete", true
		}
		t.Bars = append(t.Bars, b)
	}
	return t
}
