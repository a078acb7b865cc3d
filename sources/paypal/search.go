package paypal

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"time"

	"payrecon/reconcile"
	"payrecon/sources"
)

const (
	searchPath = "/v1/reporting/transactions"
	searchLag  = 3 * time.Hour
	// After Sunday the search is known to fall hours behind, but not days.
	outageLag   = 2 * day
	maxSpan     = 31 * day
	maxResults  = 10_000
	pageSize    = 500
	searchYears = 3
)

type searchPage struct {
	Details []*struct {
		Row row `json:"transaction_info"`
	} `json:"transaction_details"`
	Items     *int    `json:"total_items"`
	Pages     int     `json:"total_pages"`
	Refreshed instant `json:"last_refreshed_datetime"`
}

// search asks for the rows of a window, both ends included, with one event code or any.
type search struct {
	reconcile.Window
	code string
}

var errShifted = errors.New("the pages of Transaction Search do not add up to its own count; run again")

// page leaves `fields` at its default, so that no payer's name or address is even fetched.
func (p *Provider) page(ctx context.Context, s search, number int) (page searchPage, err error) {
	query := url.Values{
		"start_date": {stamp(s.From)}, "end_date": {stamp(s.To)}, "balance_affecting_records_only": {"N"},
		"page_size": {strconv.Itoa(pageSize)}, "page": {strconv.Itoa(number)},
	}
	if s.code != "" {
		query.Set("transaction_type", s.code)
	}
	err = p.client.Read(ctx, sources.Request{Path: searchPath, Query: query}, &page)
	if err == nil && (page.Items == nil || page.Refreshed.at.IsZero()) {
		err = errors.New("GET " + searchPath + ": the reply lacks total_items or last_refreshed_datetime")
	}
	return page, err
}

// reach returns the span that the search has in full. It asks for an old second, as a recent one may be refused.
func (p *Provider) reach(ctx context.Context) (reconcile.Window, error) {
	now := p.env.Now().Truncate(time.Second)
	page, err := p.page(ctx, search{between(now.Add(-maxSpan), now.Add(time.Second-maxSpan)), refundCode}, 1)
	if err != nil {
		return reconcile.Window{}, err
	}
	to := earliest(page.Refreshed.at, now.Add(-searchLag))
	if now.Sub(to) > outageLag {
		return reconcile.Window{}, fmt.Errorf("the data of Transaction Search end at %s, far more than the usual 3 hours ago; run again once PayPal has caught up", stamp(to))
	}
	return between(now.AddDate(-searchYears, 0, 1), to), nil
}

// rows returns the rows of the spans that have one of the codes, or any code. A row on a boundary may come twice.
func (p *Provider) rows(ctx context.Context, within spans, codes ...string) ([]row, error) {
	if len(codes) == 0 {
		codes = []string{""}
	}
	var searches []search
	for _, w := range within {
		for from := w.From; from.Before(w.To); from = from.Add(maxSpan) {
			for _, code := range codes {
				searches = append(searches, search{between(from, earliest(from.Add(maxSpan), w.To)), code})
			}
		}
	}
	return p.searchAll(ctx, searches...)
}

func (p *Provider) searchAll(ctx context.Context, searches ...search) ([]row, error) {
	parts, err := sources.Each(ctx, searches, func(ctx context.Context, s search) ([]row, error) {
		rows, err := p.search(ctx, s)
		if errors.Is(err, errShifted) {
			// A row that changes leaves the window, and the later ones move up a page.
			return p.search(ctx, s)
		}
		return rows, err
	})
	return slices.Concat(parts...), err
}

// search halves the window until it fits under the cap.
func (p *Provider) search(ctx context.Context, s search) ([]row, error) {
	first, err := p.page(ctx, s, 1)
	failure, _ := errors.AsType[*sources.StatusError](err)
	if failure != nil && failure.Code == "RESULTSET_TOO_LARGE" || err == nil && *first.Items >= maxResults {
		middle := s.From.Add(s.To.Sub(s.From) / 2).Truncate(time.Second)
		if !middle.After(s.From) {
			return nil, fmt.Errorf("more transactions at %s than Transaction Search can return; read that day from an export, with type: statement", stamp(s.From))
		}
		return p.searchAll(ctx, search{between(s.From, middle), s.code}, search{between(middle, s.To), s.code})
	} else if err != nil {
		return nil, err
	}
	var numbers []int
	for number := 2; number <= min(first.Pages, *first.Items); number++ {
		numbers = append(numbers, number)
	}
	pages, err := sources.Each(ctx, numbers, func(ctx context.Context, number int) (searchPage, error) { return p.page(ctx, s, number) })
	if err != nil {
		return nil, err
	}
	var rows []row
	for _, page := range append(pages, first) {
		if *page.Items != *first.Items || page.Refreshed.at.Before(s.To) {
			return nil, errShifted
		}
		for _, detail := range page.Details {
			rows = append(rows, detail.Row)
		}
	}
	if len(rows) != *first.Items {
		return nil, errShifted
	}
	if p.env.Progress != nil {
		p.env.Progress(len(rows))
	}
	return rows, nil
}
