package reconcile

import "time"

// Receipt is a line of a bank statement as far as a payout concerns it. It holds no name and no title. Its JSON form is stored.
type Receipt struct {
	Bank     string    `json:"bank"` // the provider's name
	LineID   string    `json:"line_id"`
	BookedAt time.Time `json:"booked_at"`
	Currency Currency  `json:"currency"`
	// Amount is the payout's share, where one line pays several.
	Amount  Amount `json:"amount"`
	Pending bool   `json:"pending,omitzero"`
	// TiedBy is blank for a line that belongs to no payout.
	TiedBy Tie `json:"tied_by,omitempty"`
}

// Tie is what shows that a bank line is a payout's.
type Tie string

const (
	TiedByID     Tie = "id"     // the line's text has one of the payout's ids
	TiedByAmount Tie = "amount" // no other line and no other payout of those days has the amount, or the line is the only sum of several
	TiedByName   Tie = "name"   // the amounts differ a little, and it is the provider's only line of those days
	TiedByPerson Tie = "person"
)

// Describe is such as "line B7 of EUR 10.00 on the statement of mbank".
func (r Receipt) Describe() string {
	return "line " + r.LineID + " of " + Money{r.Currency, r.Amount}.String() + " on the statement of " + r.Bank
}

// Arrived sums the bank's lines of the payout.
func (p *Payout) Arrived() (sums Sums) {
	for _, r := range p.Received {
		sums.Add(r.Currency, r.Amount)
	}
	return sums
}

// Moment is the line's booking.
func (r Receipt) Moment() Moment {
	return dated(r.BookedAt, r.Bank, Money{r.Currency, r.Amount}.String()+" in line "+r.LineID)
}

// Arrivals are the bookings of the payout's lines.
func (p *Payout) Arrivals() (moments []Moment) {
	for _, r := range p.Received {
		m := r.Moment()
		m.What = "payout " + p.ID + " arrived: " + m.What
		moments = append(moments, m)
	}
	return moments
}
