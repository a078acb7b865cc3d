package match

import (
	"encoding/hex"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/recordtest"
)

func TestMain(m *testing.M) { recordtest.Main(m) }

func TestJoinedRecordsHaveTheirFirstForARoot(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const size = 40
		var s Set
		var want [size]Node
		for n := range want {
			want[n] = s.newNode(location{})
		}
		anyNode := rapid.Custom(func(t *rapid.T) Node { return Node(rapid.IntRange(0, size-1).Draw(t, "node")) })
		for range rapid.IntRange(0, 60).Draw(t, "joins") {
			x, y := anyNode.Draw(t, "x"), anyNode.Draw(t, "y")
			s.Join(x, y)
			kept, gone := min(want[x], want[y]), max(want[x], want[y])
			for n := range want {
				if want[n] == gone {
					want[n] = kept
				}
			}
		}
		for n, root := range want {
			if got := s.Root(Node(n)); got != root {
				t.Fatalf("the root of %d is %d, want %d", n, got, root)
			}
		}
	})
}

func stored(orders ...reconcile.Order) (lists []reconcile.OrderList) {
	for list := range Lists(recordtest.Orders(orders...)) {
		lists = append(lists, reconcile.OrderList{Fingerprints: slices.Clone(list.Fingerprints), Known: slices.Clone(list.Known)})
	}
	return lists
}

func TestFingerprintsOfStoreFormat1StillHold(t *testing.T) {
	orders := []reconcile.Order{
		{
			ID: "1042", Reference: "SO-1042", PaymentID: "pi_1", Provider: "stripe", CustomerID: "cus_1", Status: reconcile.PartiallyRefunded, RawStatus: "part",
			Currency: "EUR", Amount: recordtest.Cents(10000), Captured: recordtest.Cents(10000), HasCaptured: true, Refunded: reconcile.MinorUnits(20001, 3),
		},
		{ID: "7", Status: reconcile.Succeeded, RawStatus: "paid", Currency: "JPY", Amount: recordtest.Cents(500000)},
	}
	old, _ := hex.DecodeString("f397c3996fadc8b56732b6369e424e53")
	if changed := Changed([]reconcile.OrderList{{Fingerprints: old}}, recordtest.Orders(orders...)); len(changed) > 0 {
		t.Errorf("%v look changed", changed)
	}
	if got := hex.EncodeToString(stored(orders...)[0].Fingerprints); got != "749875996fadc8b5759e00369e424e53" {
		t.Errorf("today's fingerprints are %s", got)
	}
}

func paid(id, paymentID string) reconcile.Order {
	return reconcile.Order{
		ID: id, PaymentID: paymentID, Status: reconcile.Succeeded, RawStatus: "paid", Currency: "EUR", Amount: recordtest.Cents(10000), CreatedAt: recordtest.In(-3),
	}
}

func TestWhatAChangeOfAnOrderMeans(t *testing.T) {
	type order = reconcile.Order
	for name, c := range map[string]struct {
		edit    func(*order)
		changed bool
		loss    string
	}{
		"touched":                   {edit: func(o *order) { o.UpdatedAt = recordtest.Now }},
		"shipped":                   {edit: func(o *order) { o.RawStatus = "shipped" }},
		"repriced":                  {edit: func(o *order) { o.Amount = recordtest.Cents(10001) }, changed: true},
		"its time zone corrected":   {edit: func(o *order) { o.CreatedAt = o.CreatedAt.Add(time.Hour) }},
		"its payment overwritten":   {edit: func(o *order) { o.PaymentID = "pi_9" }, changed: true, loss: "overwritten"},
		"its payment erased":        {edit: func(o *order) { o.PaymentID = "" }, changed: true, loss: "overwritten"},
		"put in the trash":          {edit: func(o *order) { o.Status = reconcile.Ignored }, changed: true, loss: "replaced"},
		"deleted":                   {edit: func(o *order) { o.ID = "8" }, loss: "absent"},
		"its number given to a new": {edit: func(o *order) { *o = order{ID: "7", Status: reconcile.Pending, CreatedAt: recordtest.Now} }, changed: true, loss: "replaced"},
	} {
		lists := stored(paid("6", "pi_0"), paid("7", "pi_1"))
		now := paid("7", "pi_1")
		c.edit(&now)
		orders := recordtest.Orders(paid("6", "pi_0"), now)
		losses, err := FindLosses(lists, orders, recordtest.In(-90))
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for loss, rows := range map[string][]KnownOrder{"absent": losses.Absent, "replaced": losses.Replaced, "overwritten": losses.Overwritten} {
			for _, k := range rows {
				got += fmt.Sprint(loss, " ", k.ID, " ", k.PaymentID)
			}
		}
		want := ""
		if c.loss != "" {
			want = c.loss + " 7 pi_1"
		}
		if changed := Changed(lists, orders); changed["7"] != c.changed || changed["6"] || got != want {
			t.Errorf("an order %s: changed %v, losses %q", name, changed, got)
		}
	}
}

func TestAnOrderPastTheHorizonIsNotLost(t *testing.T) {
	losses, err := FindLosses(stored(paid("7", "pi_1")), recordtest.Orders(), recordtest.In(-2))
	if err != nil || len(losses.Absent) > 0 {
		t.Errorf("got %+v and %v", losses, err)
	}
}

func TestKnownOrdersAreReadAsTheyWereWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var w knownWriter
		var want, got []KnownOrder
		for _, o := range rapid.SliceOfN(rapid.Custom(recordtest.DrawOrder), 1, 20).Draw(t, "orders") {
			w.add(&o)
			if isPaid := o.Collected().Positive(); !o.OutOfScope() && (isPaid || reconcile.IsKey(o.PaymentID)) {
				want = append(want, Known(&o))
			}
		}
		r := knownReader{data: w.data}
		for r.next() {
			got = append(got, r.order())
		}
		if r.damaged || !slices.Equal(got, want) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
	list := stored(paid("7", "pi_1"))[0]
	for cut := 1; cut < len(list.Known); cut++ {
		if _, err := FindLosses([]reconcile.OrderList{{Known: list.Known[:cut]}}, recordtest.Orders(), recordtest.In(-90)); err == nil {
			t.Errorf("a list cut at byte %d was read", cut)
		}
	}
}
