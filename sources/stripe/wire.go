package stripe

import "encoding/json"

// object is what everything at Stripe has. Times are Unix seconds, and amounts are in Stripe's minor units.
type object struct {
	ID      string `json:"id"`
	Created int64  `json:"created"`
}

func (o *object) head() *object { return o }

type listed interface{ head() *object }

type page[T any] struct {
	Data     []T    `json:"data"`
	HasMore  bool   `json:"has_more"`
	NextPage string `json:"next_page"` // of a search
}

// expandable is an id, or the object itself when it was asked for with expand.
type expandable[T listed] struct {
	ID     string
	Object T
	// expanded is set when Object is there, and has an id.
	expanded bool
}

func (e *expandable[T]) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, &e.ID)
	}
	if err := json.Unmarshal(data, &e.Object); err != nil {
		return err
	}
	e.ID = e.Object.head().ID
	e.expanded = e.ID != ""
	return nil
}

// sale is what intents and charges have in common.
type sale struct {
	object
	labels
	Status   string `json:"status"`
	Amount   int64  `json:"amount"`
	Currency string `json:"currency"`
	Customer string `json:"customer"`
	Livemode bool   `json:"livemode"`
	Review   string `json:"review,omitempty"` // the id of a fraud review, open or not
}

type intent struct {
	sale
	AmountReceived     int64     `json:"amount_received"`
	CaptureMethod      string    `json:"capture_method"`
	CustomerAccount    string    `json:"customer_account"`
	CanceledAt         int64     `json:"canceled_at"`
	CancellationReason string    `json:"cancellation_reason"`
	LastPaymentError   *struct{} `json:"last_payment_error"`
	LatestCharge       *charge   `json:"latest_charge"` // always expanded
}

type charge struct {
	sale
	Intent         expandable[*intent] `json:"payment_intent"`
	Captured       bool                `json:"captured"`
	AmountCaptured int64               `json:"amount_captured"`
	AmountRefunded int64               `json:"amount_refunded"`
	Refunded       bool                `json:"refunded"`
	Refunds        *page[*refund]      `json:"refunds"` // only when expanded
	Transaction    string              `json:"balance_transaction"`
	Disputed       bool                `json:"disputed"`
	FailureCode    string              `json:"failure_code"`
	Method         struct {
		Type string `json:"type"`
		Card struct {
			CaptureBefore int64 `json:"capture_before"`
		} `json:"card"`
	} `json:"payment_method_details"`
}

// reversal is what refunds and disputes have in common.
type reversal struct {
	object
	Status   string `json:"status"`
	Amount   int64  `json:"amount"`
	Currency string `json:"currency"`
	Reason   string `json:"reason"`
	Charge   string `json:"charge"`
	Intent   string `json:"payment_intent"`
}

type refund struct {
	reversal
	Transaction expandable[*balanceTransaction] `json:"balance_transaction"`
}

type dispute struct {
	reversal
	Evidence struct {
		DueBy int64 `json:"due_by"`
	} `json:"evidence_details"`
	Transactions []struct {
		Created int64 `json:"created"`
		Amount  int64 `json:"amount"`
	} `json:"balance_transactions"`
}

type session struct {
	object
	labels
	Status string              `json:"status"`
	Intent expandable[*intent] `json:"payment_intent"`
	// A session that starts a subscription has these, and no intent.
	Subscription string `json:"subscription"`
	Invoice      string `json:"invoice"`
}

// event keeps only fields that read the same in every API version, since an event is frozen in its own.
type event struct {
	object
	Type       string `json:"type"`
	APIVersion string `json:"api_version"`
	Data       struct {
		Object subject `json:"object"`
	} `json:"data"`
}

// subject is the object that an event is about.
type subject struct {
	ID            string `json:"id"`
	Intent        string `json:"payment_intent"`
	Charge        string `json:"charge"`
	Captured      bool   `json:"captured"`
	PaymentStatus string `json:"payment_status"`
	// An invoice names its subscription in the first before 2025, and in the second since.
	Subscription string        `json:"subscription"`
	Parent       invoiceParent `json:"parent"`
}

type webhookEndpoint struct {
	object
	URL           string   `json:"url"`
	Status        string   `json:"status"`
	APIVersion    string   `json:"api_version"` // blank for the account's default
	EnabledEvents []string `json:"enabled_events"`
}

func explain(body []byte) (code, message string) {
	var reply struct {
		Error struct{ Code, Message string }
	}
	// A proxy's error page explains nothing.
	_ = json.Unmarshal(body, &reply)
	return reply.Error.Code, reply.Error.Message
}
