package reconcile

// Balance rolls one provider's balance in one currency forward through a month. Its JSON form is stored.
type Balance struct {
	Provider string   `json:"provider"`
	Currency Currency `json:"currency"`

	Opening     Amount `json:"opening"`
	Captured    Amount `json:"captured"`
	Refunds     Amount `json:"refunds"`
	Disputes    Amount `json:"disputes"`
	Fees        Amount `json:"fees"`
	Conversions Amount `json:"conversions"`
	Adjustments Amount `json:"adjustments"`
	Payouts     Amount `json:"payouts"`

	OpeningFrom Origin `json:"opening_from"`
	// Anchored is set when the provider's own lines lead here from one of its own figures, through any number of closes.
	Anchored bool `json:"anchored,omitzero"`
	// Itemized is set when the terms come from the provider's own lines, and not from its payments and payouts.
	Itemized bool `json:"itemized,omitzero"`
	// Stated is the provider's own closing balance, and LastMonth the closing of the close before. Either may be nil.
	Stated    *Amount `json:"stated,omitempty"`
	LastMonth *Amount `json:"last_month,omitempty"`
	// Unproved is why an agreement with Stated would prove nothing, or why there is none.
	Unproved string `json:"unproved,omitempty"`
}

// Add counts a line under its terms.
func (b *Balance) Add(l *BalanceLine) {
	b.Fees = b.Fees.Add(l.Fee)
	switch l.Type {
	case PaymentLine:
		b.Captured = b.Captured.Add(l.Gross)
	case RefundLine:
		b.Refunds = b.Refunds.Sub(l.Gross)
	case DisputeLine:
		b.Disputes = b.Disputes.Sub(l.Gross)
	case FeeLine:
		b.Fees = b.Fees.Sub(l.Gross)
	case ConversionLine:
		b.Conversions = b.Conversions.Add(l.Gross)
	case AdjustmentLine:
		b.Adjustments = b.Adjustments.Add(l.Gross)
	case PayoutLine:
		b.Payouts = b.Payouts.Sub(l.Gross)
	case ArrivalLine:
	}
}

func (b *Balance) Closing() Amount {
	return b.Opening.Add(b.Captured).Sub(b.Refunds).Sub(b.Disputes).Sub(b.Fees).Add(b.Conversions).Add(b.Adjustments).Sub(b.Payouts)
}

// OpeningKnown reports whether the opening goes back to a figure of the provider's. If not, Opening only serves to carry the sums forward.
func (b *Balance) OpeningKnown() bool {
	switch b.OpeningFrom {
	case FromProvider, FromHistory:
		return true
	case FromLastMonth, FromClosing:
		return b.Anchored
	default:
		return false
	}
}

// ClosingKnown is OpeningKnown for Closing.
func (b *Balance) ClosingKnown() bool { return b.Anchored }

// Difference is the provider's closing balance less the one that the terms lead to.
func (b *Balance) Difference() Amount {
	if b.Stated == nil {
		return Amount{}
	}
	return b.Stated.Sub(b.Closing())
}

// OpeningDifference is the opening less last month's closing.
func (b *Balance) OpeningDifference() Amount {
	if b.LastMonth == nil {
		return Amount{}
	}
	return b.Opening.Sub(*b.LastMonth)
}

// Proof is how far a balance is known to be right.
type Proof string

const (
	Proved    Proof = "proved"
	Differs   Proof = "differs"
	NotProved Proof = "not_proved"
)

func (b *Balance) Proof() Proof {
	switch {
	case !b.Difference().IsZero() || !b.OpeningDifference().IsZero():
		return Differs
	case b.Stated == nil || b.Unproved != "":
		return NotProved
	}
	return Proved
}

// TermTie leads from a frozen figure to the term of the roll-forward that is about the same money. Its JSON form is stored.
type TermTie struct {
	Provider string   `json:"provider"`
	Currency Currency `json:"currency"`
	Line     Line     `json:"line"`
	Figure   Amount   `json:"figure"`
	// Converted is what was settled in this currency and paid in another, less the reverse.
	Converted Amount `json:"converted"`
	// Unmatched is what the balance has of payments that are in no figure, such as another shop's.
	Unmatched Amount `json:"unmatched"`
	// Timing is what the balance counts at another time: an open dispute, a pending refund, a payout on its way.
	// TimingOf names a few of those payments or payouts.
	Timing   Amount `json:"timing"`
	TimingOf string `json:"timing_of,omitempty"`
}

func (t *TermTie) Term() Amount { return t.Figure.Add(t.Converted).Add(t.Unmatched).Add(t.Timing) }

// LateLine is a change to the balance lines of a closed month, with who found it and when.
type LateLine struct {
	BalanceLine
	Found Signature
}

// ExpectedFee is what a provider has agreed to charge for a payment. A blank Method or Currency fits any.
type ExpectedFee struct {
	Provider, Method          string
	Currency                  Currency
	Percent, Fixed, Tolerance Amount
}
