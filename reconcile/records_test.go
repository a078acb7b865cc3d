package reconcile_test

import (
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/recordtest"
)

func TestMain(m *testing.M) { recordtest.Main(m) }

func TestRecordsSurvivePacking(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		wantOrders := rapid.SliceOfN(rapid.Custom(recordtest.DrawOrder), 0, 12).Draw(t, "orders")
		wantPayments := rapid.SliceOfN(rapid.Custom(recordtest.DrawPayment), 0, 12).Draw(t, "payments")
		for i := range wantOrders {
			wantOrders[i].Amount = reconcile.MinorUnits(rapid.Int64Range(-1e12, 1e12).Draw(t, "units"), rapid.IntRange(0, 18).Draw(t, "decimals"))
		}
		orders, payments := recordtest.Orders(wantOrders...), recordtest.Payments(wantPayments...)
		for o := range orders.All {
			if *o != wantOrders[0] {
				t.Fatalf("got %+v, want %+v", *o, wantOrders[0])
			}
			wantOrders = wantOrders[1:]
		}
		for p := range payments.All {
			got := *p
			got.AltIDs = append([]string(nil), p.AltIDs...)
			if !reflect.DeepEqual(got, wantPayments[0]) {
				t.Fatalf("got %+v, want %+v", got, wantPayments[0])
			}
			wantPayments = wantPayments[1:]
		}
		if len(wantOrders)+len(wantPayments) > 0 {
			t.Fatal("records were lost")
		}
	})
}

func TestEvidenceIsReadAsItWasWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := reconcile.Sides{Orders: []reconcile.Order{recordtest.DrawOrder(t)}, Payments: []reconcile.Payment{recordtest.DrawPayment(t)}}
		want.Orders[0].ID = rapid.String().Draw(t, "text")
		if got, err := (&reconcile.Case{Evidence: want.Evidence()}).Sides(); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v and %v, want %+v", got, err, want)
		}
	})
	broken := reconcile.Sides{Orders: []reconcile.Order{{ID: "7\xff"}}}
	if got, err := (&reconcile.Case{Evidence: broken.Evidence()}).Sides(); err != nil || got.Orders[0].ID != "7\uFFFD" {
		t.Errorf("text that is not UTF-8 gave %+v and %v", got, err)
	}
}

func TestAnchorsAreThoseOfStoreFormat1(t *testing.T) {
	if order, payment := reconcile.OrderAnchor("1042"), reconcile.PaymentAnchor("pi_1"); order != -8444120802465674170 || payment != -2531265474232662397 {
		t.Errorf("the anchors are %d and %d", order, payment)
	}
}
