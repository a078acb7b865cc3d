package fakestripe

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestListsAreNewestFirstWithinTheirBounds(t *testing.T) {
	s := New(Options{})
	ids := map[int64]string{}
	for _, amount := range []int64{30, 10, 40, 20, 21} { // 20 and 21 share a second
		ids[amount] = s.Pay(time.Unix(amount/10, 0), amount, "eur").ID()
	}
	for query, want := range map[string]string{
		"":                             "40 30 21 20 10 false",
		"created[gte]=2&created[lt]=4": "30 21 20 false",
		"created[gt]=2&created[lte]=4": "40 30 false",
		"created[gt]=3&created[lt]=2":  " false",
		"created=2":                    "21 20 false",
		"limit=3":                      "40 30 21 true",

		"limit=2&starting_after=" + ids[21]:       "20 10 false",
		"created[lt]=2&starting_after=" + ids[40]: "10 false",
	} {
		page := get(s, "payment_intents?"+query)
		same(t, query, page.column("amount")+" "+page.at("has_more"), want)
	}
	same(t, "by intent", get(s, "charges?payment_intent="+ids[30]).column("amount"), "30")
}

func TestBadRequestsAreRefused(t *testing.T) {
	s := New(Options{})
	chargeID := s.Pay(noon, 1, "eur").ChargeID()
	for _, path := range []string{
		"payment_intents?status=succeeded", "charges?limit=101", "charges?created[ge]=1", "charges?created[gt]=today",
		"charges?starting_after=ch_none", "charges?starting_after=", "charges?expand[]=refunds", "charges?expand=data.refunds",
		"refunds?expand[]=data.charge.payment_intent.latest_charge.refunds",
		"events?type=a&types[]=b", "events?" + strings.Repeat("types[]=a&", 21),
	} {
		same(t, path, get(s, path).status, http.StatusBadRequest)
	}
	absent := get(s, "payment_intents/"+chargeID)
	same(t, "status", absent.status, http.StatusNotFound)
	absent.want(t, "error.code=resource_missing")
}

func TestExpansionShowsTheCurrentState(t *testing.T) {
	s := New(Options{})
	p := s.Pay(noon, 100, "eur", Presented(431, "pln"))
	get(s, "payment_intents").want(t, "data.0.latest_charge="+p.ChargeID(), "data.0.presentment_details.presentment_amount=431")
	get(s, "charges/"+p.ChargeID()).want(t, "amount_refunded=0", "refunds=absent", "billing_details.email="+CustomerEmail)
	p.Refund(noon, 30)
	get(s, "payment_intents?expand[0]=data.latest_charge.refunds").want(t,
		"data.0.latest_charge.amount_refunded=30", "data.0.latest_charge.refunds.data.0.id="+p.RefundID())
	get(s, "refunds?expand[]=data.charge&expand[]=data.payment_intent").want(t, "data.0.charge.amount=100", "data.0.payment_intent.id="+p.ID())
}

func TestPaddingReachesStripesSize(t *testing.T) {
	s := New(Options{Pad: true})
	padded := get(s, "payment_intents/"+s.Pay(noon, 100, "eur", Order("1042")).ID()+"?expand[]=latest_charge")
	padded.want(t, "latest_charge.amount=100")
	if size := len(padded.body); size < 4400 || size > 4600 {
		t.Errorf("an intent with its charge has %d bytes", size)
	}
}

func BenchmarkAmong20000Payments(b *testing.B) {
	s := New(Options{Pad: true})
	for i := range 20000 {
		s.Pay(time.Unix(int64(i), 0), 100, "eur", Order(strconv.Itoa(i)))
	}
	for name, path := range map[string]string{
		"page":     "payment_intents?limit=100&created[lt]=9000&expand[]=data.latest_charge",
		"byIntent": "charges?payment_intent=" + s.Pay(noon, 1, "eur").ID(),
		"search":   searchPath(strings.Repeat(`metadata["order_id"]:"x" OR `, 9) + `metadata["order_id"]:"7"`),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if got := get(s, path); got.status != http.StatusOK {
					b.Fatalf("%s", got.body)
				}
			}
		})
	}
}
