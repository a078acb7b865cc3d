// Command autopager is the baseline of the Stripe benchmark: it reads the payments since a time with stripe-go's
// auto-pager, and prints their number. It is a module of its own, so that the product does not depend on stripe-go.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"

	"github.com/stripe/stripe-go/v85"
)

func main() {
	url := flag.String("url", "", "the address of the fake Stripe")
	key := flag.String("key", "", "its API key")
	since := flag.Int64("since", 0, "the earliest time of creation, in Unix seconds")
	flag.Parse()
	if *url == "" {
		log.Fatal("give -url")
	}
	backends := stripe.NewBackendsWithConfig(&stripe.BackendConfig{URL: url, EnableTelemetry: new(false)})
	params := &stripe.PaymentIntentListParams{CreatedRange: &stripe.RangeQueryParams{GreaterThanOrEqual: *since}}
	params.Limit = new(int64(100))
	params.AddExpand("data.latest_charge")
	ctx, read := context.Background(), 0
	for _, err := range stripe.NewClient(*key, stripe.WithBackends(backends)).V1PaymentIntents.List(ctx, params).All(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		read++
	}
	fmt.Println(read)
}
