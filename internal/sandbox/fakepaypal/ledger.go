package fakepaypal

import (
	"net/http"
	"slices"
	"time"
	_ "time/tzdata" // the account's zone
)

// row is an event of the account's ledger. A debit has a negative amount.
type row struct {
	id, parent, parentType, code, status string
	amount, fee, currency                string
	invoice, custom, bankReference       string
	created, updated                     time.Time
}

var pacific, _ = time.LoadLocation("America/Los_Angeles")

func (a *Account) book(r row) *row {
	r.updated = r.created
	if r.parent != "" && r.parentType == "" {
		r.parentType = "TXN"
	}
	a.rows = append(a.rows, &r)
	return &r
}

// Book adds a completed row that belongs to no sale, such as a fee or something that the merchant bought.
func (a *Account) Book(at time.Time, code, amount, currency, invoice string) {
	defer a.lock()()
	a.book(row{id: a.newID(), code: code, status: "S", amount: amount, currency: currency, invoice: invoice, created: at})
}

func (r *row) render() object {
	const noColon = "2006-01-02T15:04:05-0700"
	info := withoutBlanks(object{
		"transaction_id": r.id, "paypal_reference_id": r.parent, "paypal_reference_id_type": r.parentType,
		"transaction_event_code": r.code, "transaction_status": r.status, "transaction_amount": money(r.amount, r.currency),
		"invoice_id": r.invoice, "custom_field": r.custom, "bank_reference_id": r.bankReference,
		"transaction_initiation_date": r.created.In(pacific).Format(noColon), "transaction_updated_date": r.updated.In(pacific).Format(noColon),
	})
	if r.fee != "" {
		info["fee_amount"] = money(r.fee, r.currency)
	}
	return object{"transaction_info": info}
}

func (r *row) movesMoney() bool { return r.status != "P" && r.status != "D" && r.code[:3] != "T13" }

// search matches the time of the last update, with both ends included.
func (a *Account) search(r *http.Request) reply {
	query, now := r.URL.Query(), a.options.Now()
	from, to, refreshed := moment(query, "start_date"), moment(query, "end_date"), now.Add(-a.lag)
	size := number(query, "page_size", 100)
	switch {
	case to.Before(from) || size < 1 || size > 500:
		return invalid("Request is not well-formed, syntactically incorrect, or violates schema.")
	case to.Sub(from) > 31*day:
		return invalid("Date range is greater than 31 days")
	case from.After(refreshed) || from.Before(now.AddDate(-3, 0, 0)):
		return invalid("Data for the given start date is not available.")
	case to.After(refreshed):
		to = refreshed
	}
	code, all := query.Get("transaction_type"), query.Get("balance_affecting_records_only") == "N"
	found := slices.DeleteFunc(slices.Clone(a.rows), func(x *row) bool {
		return x.updated.Before(from) || x.updated.After(to) || code != "" && x.code != code || !all && !x.movesMoney()
	})
	if len(found) > a.options.Cap {
		return failure(http.StatusBadRequest, "RESULTSET_TOO_LARGE", "Result set size is greater than the maximum limit. Change the filter criteria and try again.")
	}
	page, links := pageOf(r, found, "page", size, (*row).render)
	shown := object{
		"start_date": stamp(from), "end_date": stamp(to), "last_refreshed_datetime": stamp(refreshed),
		"page": number(query, "page", 1), "total_items": len(found), "total_pages": (len(found) + size - 1) / size, "links": links,
	}
	// PayPal leaves an empty list out.
	if len(page) > 0 {
		shown["transaction_details"] = page
	}
	return ok(shown)
}
