package reconcile

import (
	"encoding/binary"
	"reflect"
	"slices"
	"testing"

	"github.com/cespare/xxhash/v2"
	"pgregory.net/rapid"
)

func TestAFingerprintIsOfTheOrderAndNotOfItsPacking(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var orders Orders
		var got, want []byte
		for _, o := range rapid.SliceOfN(rapid.Custom(drawOrder), 1, 30).Draw(t, "orders") {
			orders.Add(&o)
			row, state := xxhash.Sum64(packer{}.orderKeys(&o)), xxhash.Sum64(packer{}.orderState(&o))
			want = binary.LittleEndian.AppendUint64(want, row<<stateBits|state>>(64-stateBits))
		}
		for _, take := range fingerprintsOf(&orders) {
			got = append(got, take()...)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %x, want %x", got, want)
		}
	})
}

func TestEvidenceIsReadAsItWasWritten(t *testing.T) {
	var got Sides // keeps nothing of the one before
	rapid.Check(t, func(t *rapid.T) {
		want := Sides{Orders: []Order{drawOrder(t)}, Payments: []Payment{drawPayment(t)}}
		want.Orders[0].ID = rapid.String().Draw(t, "text")
		if err := (&Case{Evidence: want.evidence()}).readSides(&got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v and %v, want %+v", got, err, want)
		}
	})
	broken := Sides{Orders: []Order{{ID: "7\xff"}}}
	if got, err := (&Case{Evidence: broken.evidence()}).Sides(); err != nil || got.Orders[0].ID != "7\uFFFD" {
		t.Errorf("text that is not UTF-8 gave %+v and %v", got, err)
	}
}

func TestNoPlaceholderIsAKey(t *testing.T) {
	for _, text := range placeholders {
		for _, spelling := range []string{text, "  " + text, text + "\u00a0\u00a0\u00a0\u00a0\u00a0", "          " + text + "\t"} {
			if IsKey(spelling) {
				t.Errorf("%q is a key", spelling)
			}
		}
	}
}
