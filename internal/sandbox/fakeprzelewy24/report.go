package fakeprzelewy24

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// report is an answer that is given page by page.
type report struct {
	rows []object
	sent int
	data func(rows []object) any
}

func (a *Account) page(r report) (int, object) {
	size := cmp.Or(a.options.PageSize, 100)
	rows := r.rows[r.sent:min(r.sent+size, len(r.rows))]
	var token string
	r.sent += len(rows)
	if r.sent < len(r.rows) {
		token = fmt.Sprintf("page%x", a.nextID())
		a.reports[token] = r
	}
	return http.StatusOK, object{
		"data": r.data(append([]object{}, rows...)), "token": token, "responseCode": 0,
		"pageInformation": a.several(object{"recordsOnPage": len(rows), "recordsAll": len(r.rows), "pageCount": (len(r.rows) + size - 1) / size}),
	}
}

func (a *Account) nextPage(r *http.Request) (int, object) {
	rest, ok := a.reports[r.PathValue("token")]
	if !ok {
		return failure(http.StatusBadRequest, "Invalid data provided")
	}
	return a.page(rest)
}

// history goes by the day of registration, the less helpful reading of the specification.
func (a *Account) history(r *http.Request) (int, object) {
	query := r.URL.Query()
	from, fromErr := time.ParseInLocation("20060102", query.Get("dateFrom"), a.zone)
	last, lastErr := time.ParseInLocation("20060102", query.Get("dateTo"), a.zone)
	if cmp.Or(fromErr, lastErr) != nil || last.Before(from) || !last.Before(from.AddDate(0, 0, 31)) {
		return failure(http.StatusBadRequest, "Invalid data provided")
	}
	var rows []object
	add := func(kind string, at time.Time, row func() object) {
		if cmp.Or(query.Get("type"), kind) == kind && !at.Before(from) && at.Before(last.AddDate(0, 0, 1)) {
			rows = append(rows, row())
		}
	}
	for _, t := range a.transactions {
		add("transaction", t.registered, func() object { return a.transactionRow(t) })
	}
	for _, each := range a.refunds {
		add("refund", each.at, func() object { return a.refundRow(each) })
	}
	for _, b := range a.batches {
		add("batch", b.at, func() object { return a.batchRow(b) })
	}
	return a.page(report{rows: rows, data: func(rows []object) any { return rows }})
}

// batchDetails gives its two lists the history's rows, since the specification leaves their items open.
func (a *Account) batchDetails(r *http.Request) (int, object) {
	i := slices.IndexFunc(a.batches, func(b *Batch) bool { return strconv.FormatInt(b.ID, 10) == r.URL.Query().Get("batch") })
	if i < 0 {
		return failure(http.StatusBadRequest, "Value for field batch is invalid")
	}
	b := a.batches[i]
	var rows []object
	for _, t := range b.transactions {
		rows = append(rows, a.transactionRow(t))
	}
	for _, each := range b.refunds {
		rows = append(rows, a.refundRow(each))
	}
	overall := a.batchRow(b)
	return a.page(report{rows: rows, data: func(rows []object) any {
		only := func(kind string) []object {
			return slices.DeleteFunc(slices.Clone(rows), func(row object) bool { return row["type"] != kind })
		}
		return a.several(object{"overall": overall, "transactions": only("transaction"), "refunds": only("refund")})
	}})
}

// several is an array in the specification, and one object as reported.
func (a *Account) several(one object) any {
	if a.options.AsReported {
		return one
	}
	return []object{one}
}

func (a *Account) spelling(specified, reported string) string {
	if a.options.AsReported {
		return reported
	}
	return specified
}

func (a *Account) row(kind string, amount int64, currency string, details object) object {
	return object{"type": kind, "amount": amount, "currency": currency, "details": a.several(details)}
}

func (a *Account) transactionRow(t *Transaction) object {
	return a.row("transaction", t.amount, t.currency, object{
		a.spelling("ordrId", "orderId"): t.OrderID, "sessionId": t.sessionID, "status": t.status,
		"settledAmount": t.amount - t.fee(), "fee": t.fee(), "paymentMethod": method, "date": a.format(t.registered, time.DateTime),
		"dateOfTransaction": a.format(t.paid, time.DateTime), "dateOfVerification": a.format(t.verified, time.DateTime),
	})
}

func (a *Account) refundRow(r *refund) object {
	at := a.format(r.at, time.DateTime)
	return a.row("refund", r.amount, r.of.currency, object{"refundId": r.id, "orderId": r.of.OrderID, "dateIn": at, "dateOut": at, "status": r.status})
}

func (a *Account) batchRow(b *Batch) object {
	var fees, refunded int64
	for _, t := range b.transactions {
		fees += t.fee()
	}
	for _, r := range b.refunds {
		refunded += r.amount
	}
	at := a.format(b.at, time.DateTime)
	return a.row("batch", b.Amount, b.currency, object{
		"batchId": b.ID, "dateIn": at, "dateOut": at, a.spelling("commision", "commission"): fees, "charge": 0, "refund": refunded, //nolint:misspell // as specified
	})
}
