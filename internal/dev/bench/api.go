package main

import (
	"fmt"
	"net/http"
	"strings"
)

const apiToken = "the-token-of-a-benchmark-on-loopback-0123456789"

// apiRequest is a request to the API, and a text that its answer must hold.
type apiRequest struct {
	name, path, body, want string
	readsFile              bool
}

// api times each request with the open cases of a bad night in a SQLite store. The goal is that of the pages.
// It does not hold for the look-up of an order, which reads the whole statement.
func (b *bench) api() {
	sizes := []int{smallRows, b.rows / 10, b.rows}
	var requests []apiRequest
	took := make([][]usage, len(sizes))
	for i, rows := range sizes {
		d := b.dataset(shape{rows: rows, percent: 20})
		requests = d.apiRequests()
		took[i] = d.timeAPI(requests)
	}
	for r, request := range requests {
		if what, large := "milliseconds for "+request.name, took[2][r].milliseconds(); request.readsFile {
			b.show(what, fmt.Sprintf("%.3g", large))
		} else {
			b.atMost(what, large, 100)
		}
		b.show(fmt.Sprintf("  with %d orders, and with %d", sizes[0], sizes[1]), fmt.Sprintf("%.1f, %.1f", took[0][r].milliseconds(), took[1][r].milliseconds()))
	}
}

func (d *dataset) apiRequests() []apiRequest {
	order := runSQL(d.url, "SELECT min(id) FROM orders WHERE status = 'pending'")
	total := fmt.Sprintf(`"total": %d,`, d.mismatches)
	return []apiRequest{
		{name: "an order", path: "orders/" + order, want: `"missed_completion"`, readsFile: true},
		{name: "the cases", path: "cases", want: total},
		{name: "1,000 cases", path: "cases?limit=1000", want: total},
		{name: "the last page of 1,000", path: fmt.Sprintf("cases?limit=1000&page=%d", (d.mismatches+999)/1000), want: `"order_ids"`},
		{name: "the cases with three filters", path: "cases?kind=missed_completion&currency=PLN&assignee=nobody", want: `"missed_completion"`},
		{name: "a case", path: "cases/C-1", want: `"C-1"`},
		{name: "a note", path: "cases/C-1/changes", body: `{"verb": "note", "reason": "Called the buyer"}`, want: "Called the buyer"},
		{name: "the runs", path: "runs", want: fmt.Sprintf(`"mismatched": %d`, d.mismatches)},
		{name: "the coverage", path: "coverage", want: `"bank"`},
	}
}

func (d *dataset) timeAPI(requests []apiRequest) []usage {
	j := d.newJob(statementConfiguration(d.url, d.statement) +
		fmt.Sprintf("serve: {listen: \"127.0.0.1:0\", tokens: {bench: {secret: %s, role: reviewer}}}\n", apiToken))
	d.checked(j.firstRun())
	entrance, stop := j.serve()
	defer stop()
	var contenders []func() usage
	for _, each := range requests {
		contenders = append(contenders, func() usage {
			method := http.MethodGet
			if each.body != "" {
				method = http.MethodPost
			}
			request := must(http.NewRequest(method, must(entrance.Parse("/api/v1/"+each.path)).String(), strings.NewReader(each.body)))
			request.Header.Set("Authorization", "Bearer "+apiToken)
			request.Header.Set("Content-Type", "application/json")
			return timeRequest(http.DefaultClient, request, each.want)
		})
	}
	return d.medians(contenders...)
}
