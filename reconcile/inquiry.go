package reconcile

import "time"

// Inquiry answers what support typed. It has the verdicts in Groups, or else Candidates to choose from, or neither.
type Inquiry struct {
	Report
	Key string
	// ReadAs says in words what was searched for, if that was not Key as it stands.
	ReadAs string
	Found  bool
	// Groups has more than one entry only when the key names an order and, apart from it, a payment.
	Groups []Dossier
	// Candidates are what the text may mean, if that is several things. Asking for one's Key gives its verdict.
	Candidates []Candidate
}

// Checked reports whether the answer can be relied on. If not, Problems and the dossiers' Doubts say why.
func (q *Inquiry) Checked() bool { return q.Complete() && q.Counts.Unchecked == 0 }

// Candidate is an order, or a payment without one. It holds nothing about the buyer.
type Candidate struct {
	Key string
	// Provider is blank for an order.
	Provider  string
	Status    Status
	Price     Money
	CreatedAt time.Time
}
