package payu

import (
	"context"

	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/statement"
)

func init() { statement.Register("payu", paymentLayout("", "")) }

// operations reads PayU's CSV statement. Where a file says which point of sale a row belongs to, it keeps only those of posID.
func operations(posID string, types map[string]statement.Rule, adjust func(*statement.Row)) *statement.Layout {
	return &statement.Layout{
		Title: "PayU's statement",
		Columns: map[statement.Field][]string{
			statement.CreatedAt: {"Date"},
			statement.PaymentID: {"Trans ID"},
			statement.OrderID:   {"Order ID"},
			statement.Type:      {"Type of operation"},
			statement.Amount:    {"Amount"},
			statement.Currency:  {"Currency"},
			statement.Extra:     {"POS ID"},
		},
		Required: []statement.Field{statement.CreatedAt, statement.PaymentID, statement.OrderID, statement.Type, statement.Amount, statement.Currency},
		Types:    types,
		Format:   statement.Format{Timezone: "Europe/Warsaw"},
		Adjust: func(row *statement.Row) {
			if pos := row.Text(statement.Extra); pos != "" && posID != "" && pos != posID {
				row.Effect = statement.Skip
			}
			adjust(row)
		},
	}
}

var skip = statement.Rule{Effect: statement.Skip}

func paymentLayout(posID string, separator sources.Separator) *statement.Layout {
	types := map[string]statement.Rule{
		"t": {Effect: statement.Capture, IfDebit: statement.Refund}, "c": {Effect: statement.Refund},
		// Commissions, payouts, and overpayments, which are no part of an order's amount.
		"r": skip, "cr": skip, "rc": skip, "bc": skip, "w": skip, "wc": skip, "nt": skip, "or": skip, "orc": skip,
	}
	// A refund is tied to its purchase by Order ID, which is unique to a point of sale. Whether it has
	// the purchase's Trans ID or its own is not documented, and this holds either way.
	return operations(posID, types, func(row *statement.Row) {
		switch alias := "Order ID " + row.OrderRef; {
		case row.OrderRef == "":
		case row.Effect == statement.Capture:
			row.AlsoKnownAs(alias)
		case row.Effect == statement.Refund:
			row.ID = alias
		}
		row.OrderRef = separator.OrderRef(row.OrderRef)
	})
}

func (p *Provider) List(ctx context.Context, request reconcile.ListRequest) (reconcile.Listing, error) {
	listing, err := p.statements.List(ctx, request)
	if err != nil {
		return reconcile.Listing{}, err
	}
	// A refund whose purchase is in no file only names its order. The amounts then come from the API.
	listing.Payments = []*reconcile.Payments{rewrite(listing.Payments, func(payment *reconcile.Payment) bool {
		if payment.Fragment {
			*payment = reconcile.Payment{
				ID: payment.ID, OrderRef: payment.OrderRef, Status: reconcile.Refunded, Currency: payment.Currency,
				CreatedAt: payment.CreatedAt, Invalid: payment.Invalid,
			}
		}
		return true
	})}
	if reach := listing.Covered.To; reach.Before(request.Window.To) {
		listing.Notes = append(listing.Notes, "payments whose id no order stores are not detected after "+
			reach.UTC().Format("2006-01-02 15:04 MST")+", where the statements end")
	}
	inStatements := listing.Lookup
	listing.Lookup = func(ctx context.Context, queries []reconcile.Query) (reconcile.Answer, error) {
		return p.lookup(ctx, queries, inStatements)
	}
	return listing, nil
}

// rewrite copies the statements' payments that edit keeps.
func rewrite(batches []*reconcile.Payments, edit func(*reconcile.Payment) (keep bool)) *reconcile.Payments {
	kept := new(reconcile.Payments)
	for _, batch := range batches {
		kept.SavedAt = batch.SavedAt
		for payment := range batch.All {
			if edit(payment) {
				kept.Add(payment)
			}
		}
	}
	return kept
}
