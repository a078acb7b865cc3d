package reconcile

// Caveats say where a provider's files may give a finding although the money is right.
// Records that agree are not affected. A finding stands, says so, and advises to look before any money moves.
type Caveats struct {
	// BetweenFiles are the times from the last row of one file to the first of the next. An export that was cut short lacks rows there.
	BetweenFiles []Window
	// RowsGone are about the times in which a file has lost rows since an earlier run read it.
	RowsGone []Caveat
	// HideHolds is set if some files show a payment only once it is captured.
	HideHolds bool
	OnRows    []Caveat
}

// Caveat is about one payment, or else about the findings of one kind whose payments changed in some time. It can be stored as JSON.
type Caveat struct {
	PaymentID string `json:"payment_id,omitempty"`

	Kind     Kind     `json:"kind,omitempty"`
	During   Window   `json:"during,omitzero"`
	Currency Currency `json:"currency,omitempty"` // blank for any

	// Reason is added to the explanation, and Advice replaces the next step. Both are whole sentences.
	Reason string `json:"reason"`
	Advice string `json:"advice"`
	// Rivals names two files whose rows may be the same money.
	Rivals string `json:"-"`
}

// RivalExports is the caveat of a payment that two files may show in different ways, without an id that would tell.
func RivalExports(paymentID, older, newer string) Caveat {
	return Caveat{
		PaymentID: paymentID,
		Rivals:    older + " and " + newer,
		Reason:    older + " and " + newer + " cover the same time with different rows for the order, and without ids these may be the same money.",
		Advice: "Move no money yet. Find out whether " + older + " or " + newer + " is right, and take the other out of the folder. " +
			"If both are, the provider's panel shows both rows.",
	}
}
