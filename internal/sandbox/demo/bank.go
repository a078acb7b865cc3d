package demo

import (
	"fmt"
	"slices"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakebank"
)

// playTransfers returns how many faults it planted among the orders that are paid by bank transfer, with titles as buyers type them.
func (t *trade) playTransfers() (planted int) {
	transfers := []struct {
		state, title string
		cents        int64
	}{
		{state: sandbox.Shipped, title: "Order %s", cents: 5900},
		{state: sandbox.Shipped, title: "Bestellung Nr. %s, vielen Dank", cents: 5900},
		{state: sandbox.AwaitingPayment, title: "payment for order no %s", cents: 13450},
		{state: sandbox.Shipped, title: "%s", cents: 2190},
		{state: sandbox.Shipped, title: "ORDER#%s/thanks", cents: 8800},
	}
	for i, transfer := range transfers {
		number, at := fmt.Sprintf("TR-%d", 5001+i), t.start.Add(time.Duration(i)*12*time.Hour)
		t.orders = append(t.orders, sandbox.Order{
			Number: number, State: transfer.state, Total: major(transfer.cents), Currency: "eur", Provider: "bank", CreatedAt: at,
		})
		t.bank.Book(fakebank.Line{
			At: at.Add(day), AmountMinor: transfer.cents, Title: fmt.Sprintf(transfer.title, number), Name: fmt.Sprintf("Buyer %d", i+1),
		})
	}
	slices.SortStableFunc(t.orders, func(a, b sandbox.Order) int { return a.CreatedAt.Compare(b.CreatedAt) })
	t.bank.Book(fakebank.Line{At: t.start.Add(2 * day), AmountMinor: -95000, Title: "Warehouse rent", Name: "Landlord"})
	return 1
}
