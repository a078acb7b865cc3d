package fakestripe

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"
)

func searchPath(query string) string { return "payment_intents/search?query=" + url.QueryEscape(query) }

func TestSearchGrammar(t *testing.T) {
	s := New(Options{Now: atNoon})
	s.Pay(noon, 1, "eur", Order("A1"))
	s.Pay(noon, 2, "usd", Order(`" OR 'x\`))
	s.Create(noon, 3, "eur", Metadata("Order #", "7"))
	for query, want := range map[string]string{
		`metadata["order_id"]:"a1"`:                            "1",
		`metadata["order_id"]:"A"`:                             "",
		`metadata['order_id']:"\" OR 'x\\"`:                    "2",
		`metadata["order_id"]:'A1' OR metadata["Order #"]:"7"`: "3 1",
		`metadata["order_id"]:null`:                            "3",
		`currency:"eur" AND status:"succeeded"`:                "1",
		`-currency:"usd" amount>1`:                             "3",
		`amount<=2`:                                            "2 1",
		strings.Repeat("amount:9 OR ", 9) + "amount:1":         "1",
	} {
		found := get(s, searchPath(query))
		same(t, query, found.at("object")+" "+found.column("amount"), "search_result "+want)
	}
	for _, query := range []string{
		`metadata["order_id"]:"a"b"`, `metadata["order_id"]:"a\"`, `metadata["order_id"]:7`, `metadata:"a"`, `id:"pi_1"`,
		`amount:1 OR`, `amount:1 OR amount:2 AND amount:3`, strings.Repeat("amount:9 OR ", 10) + "amount:1",
	} {
		same(t, query, get(s, searchPath(query)).status, http.StatusBadRequest)
	}
}

func TestSearchLagsAndPages(t *testing.T) {
	s := New(Options{Now: atNoon, SearchLag: 2 * time.Minute})
	for minutesAgo := range int64(5) {
		s.Pay(noon.Add(-time.Duration(minutesAgo)*time.Minute), minutesAgo, "eur")
	}
	path := searchPath(`currency:"eur"`) + "&limit=2"
	first := get(s, path)
	same(t, "first page", first.column("amount"), "2 3")
	get(s, path+"&page="+first.at("next_page")).want(t, "data.0.amount=4", "has_more=false", "next_page=null")
}
