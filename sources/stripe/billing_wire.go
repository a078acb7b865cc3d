package stripe

type subscription struct {
	object
	labels
	Status            string `json:"status"`
	Currency          string `json:"currency"`
	Customer          string `json:"customer"`
	CustomerAccount   string `json:"customer_account"`
	Livemode          bool   `json:"livemode"`
	CancelAt          int64  `json:"cancel_at"`
	CancelAtPeriodEnd bool   `json:"cancel_at_period_end"`
	EndedAt           int64  `json:"ended_at"`
	TrialStart        int64  `json:"trial_start"`
	TrialEnd          int64  `json:"trial_end"`
	Items             page[struct {
		Start int64 `json:"current_period_start"`
		End   int64 `json:"current_period_end"`
	}] `json:"items"`
	LatestInvoice expandable[*invoice] `json:"latest_invoice"`
}

type invoice struct {
	object
	Status      string `json:"status"`
	Reason      string `json:"billing_reason"`
	Currency    string `json:"currency"`
	AmountDue   int64  `json:"amount_due"`
	AmountPaid  int64  `json:"amount_paid"`
	DueDate     int64  `json:"due_date"`
	Transitions struct {
		PaidAt int64 `json:"paid_at"`
	} `json:"status_transitions"`
	Parent   invoiceParent         `json:"parent"`
	Lines    page[line]            `json:"lines"`    // the first few
	Payments page[*invoicePayment] `json:"payments"` // only when expanded
}

type invoiceParent struct {
	Details struct {
		labels
		Subscription expandable[*subscription] `json:"subscription"`
	} `json:"subscription_details"`
}

func (in *invoice) subscriptionID() string { return in.Parent.Details.Subscription.ID }

type line struct {
	Amount int64 `json:"amount"`
	Period struct {
		Start int64 `json:"start"`
		End   int64 `json:"end"`
	} `json:"period"`
	Parent struct {
		Item *struct {
			Proration bool `json:"proration"`
			Details   struct {
				Credited *struct{} `json:"credited_items"`
			} `json:"proration_details"`
		} `json:"subscription_item_details"`
	} `json:"parent"`
}

// credits reports whether the line gives back unused time.
func (l *line) credits() bool {
	item := l.Parent.Item
	return item != nil && item.Proration && (l.Amount < 0 || item.Details.Credited != nil)
}

// invoicePayment is all that ties a payment to its invoice.
type invoicePayment struct {
	object
	Status  string               `json:"status"`
	Invoice expandable[*invoice] `json:"invoice"`
	Payment struct {
		Intent expandable[*sale] `json:"payment_intent"`
		Charge string            `json:"charge"`
	} `json:"payment"`
}

type payout struct {
	object
	Status         string `json:"status"`
	Amount         int64  `json:"amount"`
	Currency       string `json:"currency"`
	ArrivalDate    int64  `json:"arrival_date"`
	Livemode       bool   `json:"livemode"`
	Reconciliation string `json:"reconciliation_status"`
	Trace          struct {
		Value string `json:"value"`
	} `json:"trace_id"`
	Original   string              `json:"original_payout"`
	ReversedBy expandable[*payout] `json:"reversed_by"`
}

type balanceTransaction struct {
	object
	Type        string `json:"type"`
	Category    string `json:"reporting_category"`
	Amount      int64  `json:"amount"`
	Fee         int64  `json:"fee"`
	Currency    string `json:"currency"`
	BalanceType string `json:"balance_type"`
	// Source is expanded only where it is a refund or a dispute.
	Source expandable[*reversal] `json:"source"`
}
