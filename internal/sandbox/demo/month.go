package demo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

// MonthDays is how far back the history goes. Stripe keeps its events for 30 days.
const MonthDays = 28

const monthSettings = `cases: {second_person_above: {EUR: 150, USD: 150}}
serve: {listen: "127.0.0.1:0"}
inbox: {listen: "127.0.0.1:0"}
`

// PlayDay adds the trade of the day that ends at end, which is the given number of days after the history began.
func (w *World) PlayDay(ctx context.Context, day int, end time.Time) error {
	const salesADay = 12
	var orders []sandbox.Order
	for i := range salesADay {
		n, at := day*salesADay+i, end.Add(time.Duration(i-22)*time.Hour+time.Duration(day*i*7%60)*time.Minute)
		cents, currency := int64(2490+n*7919%450*100), []string{"eur", "eur", "usd", "eur", "eur"}[n%5]
		order := sandbox.Order{Number: strconv.Itoa(601 + n), State: sandbox.Shipped, Total: major(cents), Currency: currency, Provider: "stripe", CreatedAt: at}
		checkout := func(cents int64) *fakestripe.Payment {
			return w.stripe.Create(at, cents, currency, fakestripe.Order(order.Number), fakestripe.LostWebhooks())
		}
		fault := -1
		// A bad release in the second week brings more.
		if i == 3 || i == 8 && day%3 == 0 || day >= 9 && day <= 12 && i%4 == 1 {
			fault = (day + i) % 7
		}
		switch fault {
		case 0:
			checkout(cents - cents/1000*100).Succeed(at)
		case 1:
			checkout(cents).Succeed(at)
			checkout(cents).Succeed(at.Add(time.Minute))
		case 2:
			checkout(cents).Succeed(at).Refund(at.Add(time.Hour), cents/400*100)
		case 3:
			checkout(cents).Succeed(at)
			order.State = sandbox.Cancelled
		case 4:
			checkout(cents).Decline(at)
		case 5:
			checkout(cents).Succeed(at)
			order.State = sandbox.AwaitingPayment
		case 6:
			checkout(cents).Succeed(at)
			order.State, order.Refunded = sandbox.Refunded, order.Total
		default:
			checkout(cents).Succeed(at)
		}
		orders = append(orders, order)
	}
	if day == MonthDays {
		orders = append(orders, w.missedLongAgo(end))
	}
	return errors.Join(w.shop.Add(ctx, orders...), w.CatchUp(ctx, end))
}

// OrderToApprove has a missed completion that is too old to be fixed without a person.
const OrderToApprove = "2000"

func (w *World) missedLongAgo(now time.Time) sandbox.Order {
	at := now.Add(-9 * day)
	w.stripe.Create(at, 8450, "eur", fakestripe.Order(OrderToApprove), fakestripe.LostWebhooks()).Succeed(at)
	return sandbox.Order{Number: OrderToApprove, State: sandbox.AwaitingPayment, Total: "84.50", Currency: "eur", Provider: "stripe", CreatedAt: at}
}

// Ship is support's answer to money held for a canceled order, where the customer still wants the goods.
func (w *World) Ship(ctx context.Context, order string) error {
	return w.shop.Update(ctx, order, func(o *sandbox.Order) { o.State = sandbox.Shipped })
}

// ConfigurePages adds what the review pages need to the configuration.
func (w *World) ConfigurePages() error {
	// A close needs the bank's statements for all of last month.
	w.statementsSince = w.statementsSince.AddDate(0, -2, 0)
	text, err := os.ReadFile(w.ConfigPath)
	if err != nil {
		return err
	}
	const stripe = "    type: stripe\n"
	webhook := fmt.Sprintf("    webhook: {url: %q, secret: %s}\n", w.stripeHandler, fakestripe.WebhookSecret)
	return os.WriteFile(w.ConfigPath, []byte(strings.Replace(string(text), stripe, stripe+webhook, 1)+monthSettings), 0o600)
}
