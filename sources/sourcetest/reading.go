package sourcetest

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"time"

	"payrecon/reconcile"
)

func noPayments(w *world) {
	if !w.can(Listing) {
		w.pay(Payment{})
		w.made[0].OrderRef, w.made[0].id = "999999", ""
	}
	for _, read := range w.ways() {
		r := read(w.open(nil))
		w.expect(r)
		if len(r.byID) > 0 {
			w.Errorf("%s found %v", r.how, r.byID)
		}
	}
}

// paging puts more than a page of payments in one second, where no narrower window can part them.
func paging(w *world) {
	for range w.PageSize + 1 {
		w.pay(Payment{})
	}
	w.readsCrowd(max(w.PageSize, 20))
}

func caps(w *world) { w.readsCrowd(w.Cap + 1) }

func (w *world) readsCrowd(more int) {
	for i := range more {
		w.pay(Payment{At: usualTime.Add(time.Duration(i) * time.Hour / time.Duration(more)).Truncate(time.Second)})
	}
	if w.can(Listing) {
		w.expect(w.list(w.open(nil), usualWindow), w.made...)
	}
	last := w.made[max(0, len(w.made)-25):]
	w.expect(w.lookUp(w.open(nil), last...), last...)
}

func currencies(w *world) {
	for _, code := range w.Currencies {
		decimals := reconcile.Currency(code).Decimals()
		// These take no fractions, whatever number of decimals ISO or a provider gives them.
		if slices.Contains([]string{"HUF", "TWD", "ISK", "UGX", "IDR", "CVE", "CLP", "MGA"}, code) {
			decimals = 0
		}
		// 19.99 is 1998.99… cents as a float.
		for _, minor := range []int64{1999, 1234570} {
			if decimals == 3 {
				minor *= 10 // cards take no thousandths
			}
			w.pay(Payment{Currency: code, Amount: reconcile.MinorUnits(minor, decimals).Format(decimals)})
		}
	}
	w.readsAll()
}

// timeZones pays around midnights, and on both sides of each change of the clocks.
func timeZones(w *world) {
	for _, at := range []string{"10-24 22:30", "10-25 03:30", "10-31 23:30", "11-01 00:30", "11-01 07:30", "11-01 10:30", "11-02 07:30"} {
		parsed, err := time.Parse("2006-01-02 15:04", "2026-"+at)
		if err != nil {
			w.Fatal(err)
		}
		w.pay(Payment{At: parsed})
	}
	w.readsAll()
}

func windowEdges(w *world) {
	midnight := usualTime.Truncate(day)
	windows := []reconcile.Window{{From: midnight.Add(-90 * time.Minute), To: midnight}, {From: midnight, To: usualTime}}
	for _, window := range windows {
		w.pay(Payment{At: window.From})
		w.pay(Payment{At: window.To.Add(-time.Second)})
	}
	for i, window := range windows {
		r := w.list(w.open(nil), window)
		w.expect(r, w.made[2*i:2*i+2]...)
		if r.covered.From.After(window.From) || r.covered.To.Before(window.To) {
			w.Errorf("the listing of %v covers only %v", window, r.covered)
		}
	}
	if r := w.list(w.open(nil), usualWindow); r.err != nil || r.covered.To.After(start) || !r.covered.To.After(usualTime) {
		w.Errorf("the listing of %v covers %v (%v)", usualWindow, r.covered, r.err)
	}
}

func lateRefund(w *world) {
	m := w.pay(Payment{Currency: w.Currencies[0], Amount: "100.00", At: start.Add(-12 * day)})
	w.fake.Refund(m.id, Payment{OrderRef: m.OrderRef, Currency: m.Currency, Amount: "30.00", At: usualTime})
	if w.can(Listing) {
		r := w.list(w.open(nil), usualWindow)
		w.expect(r)
		if r.byID[m.id].Refunded != amount("30") {
			w.Errorf("the window of the refund lists %+v", r.byID)
		}
	}
	r := w.lookUp(w.open(nil), m)
	w.expect(r)
	if got := r.byID[m.id]; got.Captured != amount("100") || got.Refunded != amount("30") || got.Fragment {
		w.Errorf("100 less a refund of 30 was read as %+v", got)
	}
}

func unknownStatuses(w *world) {
	m := w.pay(Payment{})
	front := w.rewriting(func(body []byte) []byte { return bytes.ReplaceAll(body, []byte(w.PaidStatus), []byte(w.UnknownStatus)) })
	for _, read := range w.ways() {
		r := read(w.open(front))
		w.expect(r)
		if r.byID[m.id].Invalid == "" {
			w.Errorf("%s: want %s marked Invalid, got %+v", r.how, m.id, r.byID)
		}
	}
}

func eachKey(w *world) {
	w.pay(Payment{})
	m := w.pay(Payment{})
	for c, q := range map[Case]reconcile.Query{ByOrder: query(m.OrderRef, "", m.At), ByPaymentID: query("", m.id, m.At)} {
		r := w.ask(w.open(nil), q)
		if w.can(c) {
			w.expect(r, m)
		} else if w.expect(r); r.fault(m) != "" && len(r.doubts) == 0 {
			w.Errorf("%s: neither the payment nor a Doubt", c)
		}
	}
}

// hostileKeys checks that whatever a shop stores stays a key, and spoils no other order's look-up.
func hostileKeys(w *world) {
	m := w.pay(Payment{})
	queries := []reconcile.Query{query(m.OrderRef, m.id, m.At)}
	for _, odd := range []string{
		"..", "/../../injected", "?injected=1", "&injected=1", "#", "%", `'"\`, "</x><injected>", "\r\nInjected: 1", "\x00", "żółć 🙂",
		strings.Repeat("9", 3000),
	} {
		queries = append(queries, query(odd, odd, m.At), query(m.OrderRef+odd, m.id+odd, m.At))
	}
	w.expect(w.ask(w.open(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		segments := strings.Split(r.URL.EscapedPath(), "/")
		isXML := strings.Contains(r.Header.Get("Content-Type"), "xml")
		if body := peek(r); slices.Contains(segments, "..") || slices.Contains(segments, "injected") || r.URL.Query().Has("injected") ||
			r.Header.Get("Injected") != "" || isXML && bytes.Contains(body, []byte("<injected>")) {
			w.Errorf("a key changed the request: %s %.200s %.200s", r.Method, r.RequestURI, body)
		}
		w.fake.Handler.ServeHTTP(reply, r)
	})), queries...), m)
}

func oddReferences(w *world) {
	for _, ref := range []string{`FV/2026/11 #7`, `a&b='c',"ż"<d>`, "007"} {
		w.pay(Payment{OrderRef: ref})
	}
	w.readsAll()
	if w.can(ByOrder) {
		provider := w.open(nil)
		for _, m := range w.made {
			w.expect(w.ask(provider, query(m.OrderRef, "", m.At)), m)
		}
	}
}
