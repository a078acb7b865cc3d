package przelewy24

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"payrecon/sources"
)

const maxReportDays = 31

// readHistory passes on every row of one type in the days from first to last.
func readHistory[D comparable](ctx context.Context, p *Provider, kind string, first, last time.Time, take func(*historyRow[D], D)) error {
	const layout = "20060102"
	takeRow := func(row *historyRow[D]) (records int, err error) {
		var empty D
		switch {
		case row.Type == "":
			return 0, errors.New("a row has no type")
		case row.Type != kind:
			return 1, nil
		case len(row.Details) == 0 || slices.Contains(row.Details, empty):
			return 0, errors.New("a row has no details")
		}
		for _, details := range row.Details {
			take(row, details)
		}
		return 1, nil
	}
	last = slices.MinFunc([]time.Time{last, p.env.Now()}, time.Time.Compare)
	lastDay := last.In(p.zone).Format(layout)
	for day := first.In(p.zone); day.Format(layout) <= lastDay; day = day.AddDate(0, 0, maxReportDays) {
		from, to := day.Format(layout), min(day.AddDate(0, 0, maxReportDays-1).Format(layout), lastDay)
		request := sources.Request{Path: "/report/history", Query: url.Values{"type": {kind}, "dateFrom": {from}, "dateTo": {to}}}
		missing, err := readPages(ctx, p.client, request, takeRow)
		if missing > 0 {
			err = errShort(missing)
		}
		if err != nil {
			return fmt.Errorf("read the history from %s to %s: %w", from, to, p.needs("history", err))
		}
	}
	return nil
}

func errShort(missing int) error {
	return fmt.Errorf("it ended %d records short of its own count", missing)
}

// readPages goes by the count of records as well as the token, since how the last page shows is not specified.
func readPages[Row any](ctx context.Context, client *sources.Client, request sources.Request, take func(*Row) (records int, err error)) (missing int, err error) {
	endpoint, tokens := request.Path, map[string]bool{}
	for read, stated := 0, 0; ; {
		var part page[Row]
		if err := client.Read(ctx, request, &part); err != nil {
			return 0, err
		}
		if part.Rows == nil {
			return 0, errors.New("the reply has no data")
		}
		before := read
		for i := range part.Rows {
			records, err := take(&part.Rows[i])
			read += records
			if err != nil {
				return 0, err
			}
		}
		if len(part.Pages) > 0 {
			stated = part.Pages[0].RecordsAll
		}
		switch {
		case part.Token == "" || read == before || read == stated:
			return max(stated-read, 0), nil
		case tokens[part.Token]:
			return 0, errors.New("its pages go round in a circle")
		}
		tokens[part.Token] = true
		request = sources.Request{Path: endpoint + "/" + url.PathEscape(part.Token), Endpoint: endpoint}
	}
}
