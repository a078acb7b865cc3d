package reconcile

import (
	"testing"
	"time"
)

func TestARefundWithoutADateGetsNone(t *testing.T) {
	t.Parallel()
	at := time.Date(2026, 11, 1, 12, 0, 0, 0, time.UTC)
	p := Payment{ID: "p", Currency: "EUR", CreatedAt: at, ChangedAt: at.Add(time.Hour), Refunded: MinorUnits(5, 0)}
	moments := Sides{Payments: []Payment{p}}.Moments()
	if len(moments) != 2 || !moments[0].When().Equal(at) || !moments[1].When().IsZero() || !moments[1].At.Equal(p.ChangedAt) {
		t.Errorf("got %+v", moments)
	}
}
