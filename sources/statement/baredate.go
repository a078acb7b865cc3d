package statement

import (
	"time"

	"payrecon/internal/duration"
	"payrecon/reconcile"
)

// bareDates keeps a date without a time in its own day of the shop's calendar. Midnight in the file's zone is still
// the day before for a shop further west, so such a date is moved to the shop's midnight.
type bareDates struct {
	shop *time.Location // nil if there is no shop
	// moved and written map a midnight in the file's zone to the time that stands for it, and back.
	moved, written map[int64]int64
}

// timeOf returns the time that a field's cell stands for.
func (r *rowReader) timeOf(at stamp, field Field, clock string) time.Time {
	if (at.unix+at.offset)%secondsPerDay != 0 || r.bareDates.shop == nil {
		return at.time()
	}
	date := r.row.Text(field)
	if _, isMoment := unixTime(date); isMoment || precisionOf(date+clock, at) != duration.Day {
		return at.time()
	}
	return r.bareDates.place(at)
}

func (b *bareDates) place(at stamp) time.Time {
	moved, known := b.moved[at.unix]
	if !known {
		if b.moved == nil {
			b.moved, b.written = map[int64]int64{}, map[int64]int64{}
		}
		moved = max(at.unix, dayStart(time.Unix(at.unix+at.offset, 0).UTC(), b.shop).Unix())
		b.moved[at.unix] = moved
		b.written[moved] = at.unix
	}
	return time.Unix(moved, 0).UTC()
}

func dayStart(date time.Time, zone *time.Location) time.Time {
	start := time.Date(date.Year(), date.Month(), date.Day(), 0, 0, 0, 0, zone)
	if start.Day() != date.Day() {
		return start.Add(time.Hour) // the clocks skip this midnight
	}
	return start
}

// asWritten has the file's own time. Ids are made of that, because cases store them.
func (b *bareDates) asWritten(p *reconcile.Payment) *reconcile.Payment {
	written, known := b.written[p.CreatedAt.Unix()]
	if !known || written == p.CreatedAt.Unix() {
		return p
	}
	return &reconcile.Payment{CreatedAt: time.Unix(written, 0).UTC(), Amount: p.Amount, Currency: p.Currency, OrderRef: p.OrderRef}
}
