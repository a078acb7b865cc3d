package fakestripe

// kind is the value of an object's "object" field.
type kind string

const (
	kindIntent   kind = "payment_intent"
	kindCharge   kind = "charge"
	kindRefund   kind = "refund"
	kindDispute  kind = "dispute"
	kindSession  kind = "checkout.session"
	kindEvent    kind = "event"
	kindMovement kind = "balance_transaction"
	kindReview   kind = "review"
	kindEndpoint kind = "webhook_endpoint"

	kindSubscription   kind = "subscription"
	kindInvoice        kind = "invoice"
	kindInvoicePayment kind = "invoice_payment"
	kindPayout         kind = "payout"
)

// object is anything with an id.
type object interface{ head() *header }

type header struct {
	ID      string `json:"id"`
	Object  kind   `json:"object"`
	Created int64  `json:"created"`

	serial  int
	payment *Payment // nil for events and endpoints
	intent  *intent
	charge  *charge   // an intent's latest, or a refund's or dispute's own
	moved   *movement // a captured charge's, or a refund's unless it only released a hold
	paidOut bool
	cached  []byte // the JSON of the plain fields, without the closing brace
}

func (h *header) head() *header { return h }

// nullable is a string that Stripe sends as null when empty.
type nullable string

func (n nullable) MarshalJSON() ([]byte, error) {
	if n == "" {
		return []byte("null"), nil
	}
	return marshal(string(n)), nil
}

type metadata map[string]string

type presentment struct {
	Amount   int64  `json:"presentment_amount"`
	Currency string `json:"presentment_currency"`
}

type person struct {
	Name  string `json:"name"`
	Email string `json:"email"`
}

// sale holds the fields that intents, charges and Checkout Sessions share.
type sale struct {
	Livemode    bool         `json:"livemode"`
	Currency    string       `json:"currency"`
	Customer    nullable     `json:"customer"`
	Metadata    metadata     `json:"metadata"`
	Presentment *presentment `json:"presentment_details,omitempty"`
}

type intent struct {
	header
	sale
	Status             string    `json:"status"`
	Amount             int64     `json:"amount"`
	AmountCapturable   int64     `json:"amount_capturable"`
	AmountReceived     int64     `json:"amount_received"`
	CanceledAt         *int64    `json:"canceled_at"`
	CancellationReason nullable  `json:"cancellation_reason"`
	CaptureMethod      string    `json:"capture_method"`
	ClientSecret       string    `json:"client_secret"`
	Description        nullable  `json:"description"`
	LastPaymentError   *apiError `json:"last_payment_error"`
	MethodTypes        []string  `json:"payment_method_types"`
	ReceiptEmail       string    `json:"receipt_email"`
	Review             nullable  `json:"review"`
	Details            struct {
		OrderReference nullable `json:"order_reference"` // an invoice's id, if one billed it
	} `json:"payment_details"`
}

type charge struct {
	header
	sale
	booked []*movement // one for each capture

	Status         string        `json:"status"`
	Amount         int64         `json:"amount"`
	AmountCaptured int64         `json:"amount_captured"`
	AmountRefunded int64         `json:"amount_refunded"`
	BillingDetails person        `json:"billing_details"`
	Captured       bool          `json:"captured"`
	Description    nullable      `json:"description"`
	Disputed       bool          `json:"disputed"`
	FailureCode    nullable      `json:"failure_code"`
	Paid           bool          `json:"paid"`
	MethodDetails  methodDetails `json:"payment_method_details"`
	ReceiptEmail   string        `json:"receipt_email"`
	Refunded       bool          `json:"refunded"`
	Review         nullable      `json:"review"`
}

type methodDetails struct {
	Type string       `json:"type"`
	Card *cardDetails `json:"card,omitempty"`
}

type cardDetails struct {
	Brand         string `json:"brand"`
	Last4         string `json:"last4"`
	ExpMonth      int    `json:"exp_month"`
	ExpYear       int    `json:"exp_year"`
	CaptureBefore int64  `json:"capture_before,omitempty"`
}

type refund struct {
	header
	Status        string   `json:"status"`
	Amount        int64    `json:"amount"`
	Currency      string   `json:"currency"`
	FailureReason string   `json:"failure_reason,omitempty"`
	PendingReason string   `json:"pending_reason,omitempty"`
	Metadata      struct{} `json:"metadata"`
	Reason        nullable `json:"reason"`
}

type dispute struct {
	booked []*movement
	header
	Livemode            bool       `json:"livemode"`
	Status              string     `json:"status"`
	Amount              int64      `json:"amount"`
	Currency            string     `json:"currency"`
	Reason              string     `json:"reason"`
	BalanceTransactions []movement `json:"balance_transactions"`
	EligibilityTypes    [0]string  `json:"enhanced_eligibility_types"`
	IsChargeRefundable  bool       `json:"is_charge_refundable"`
	Metadata            struct{}   `json:"metadata"`
	Evidence            struct {
		CustomerName  string   `json:"customer_name"`
		CustomerEmail string   `json:"customer_email_address"`
		Enhanced      struct{} `json:"enhanced_evidence"`
	} `json:"evidence"`
	EvidenceDetails struct {
		DueBy           int64    `json:"due_by"`
		Eligibility     struct{} `json:"enhanced_eligibility"`
		HasEvidence     bool     `json:"has_evidence"`
		PastDue         bool     `json:"past_due"`
		SubmissionCount int      `json:"submission_count"`
	} `json:"evidence_details"`
}

// movement is a balance transaction. Only a charge's and those of a payout can be listed.
type movement struct {
	header
	Amount      int64       `json:"amount"`
	Fee         int64       `json:"fee"`
	FeeDetails  [0]struct{} `json:"fee_details"`
	Net         int64       `json:"net"`
	Currency    string      `json:"currency"`
	AvailableOn int64       `json:"available_on"`
	BalanceType string      `json:"balance_type"`
	Category    string      `json:"reporting_category"`
	Status      string      `json:"status"`
	Type        string      `json:"type"`

	source object
	payout *payout
}

type session struct {
	header
	sale
	Status            string      `json:"status"`
	PaymentStatus     string      `json:"payment_status"`
	Mode              string      `json:"mode"`
	AmountTotal       int64       `json:"amount_total"`
	ClientReferenceID nullable    `json:"client_reference_id"`
	Subscription      nullable    `json:"subscription"`
	Invoice           nullable    `json:"invoice"`
	CustomerDetails   person      `json:"customer_details"`
	ExpiresAt         int64       `json:"expires_at"`
	MethodTypes       []string    `json:"payment_method_types"`
	CustomFields      [0]struct{} `json:"custom_fields"`
	CustomText        struct{}    `json:"custom_text"`
	ShippingOptions   [0]struct{} `json:"shipping_options"`
	AutomaticTax      struct {
		Enabled bool `json:"enabled"`
	} `json:"automatic_tax"`
}
