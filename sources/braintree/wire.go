package braintree

import (
	"cmp"
	"slices"
	"time"

	"payrecon/reconcile"
)

// The selections ask for no name, address or email. A refund, capture or dispute that is found by itself gives only its sale's id.
const (
	paymentSelection = `__typename
... on Refund { ...refund merchantAccountId orderId refundedTransaction { id } }
... on Transaction { ...sale partialCaptureDetails {
  ... on ChildCapture { parentAuthorization { id } }
  ... on ParentAuthorization { totalAmountAuthorized { ...money } childCaptures { ...sale } } } }`

	paymentFragments = `
fragment money on MonetaryAmount { value currencyCode }
fragment refund on Refund { id legacyId status createdAt amount { ...money } statusHistory { timestamp } }
fragment sale on Transaction {
  id legacyId status createdAt amount { ...money } orderId merchantAccountId
  customer { legacyId } paymentMethodSnapshot { __typename } riskData { decision } disbursementDetails { amount { ...money } }
  statusHistory { status timestamp ... on AuthorizedEvent { authorizationExpiresAt } }
  refunds { ...refund }
  disputes { id legacyId status type createdAt responseDeadline amountDisputed { ...money } amountWon { ...money }
    processorResponse { reason } originalDispute { id } statusHistory { timestamp } } }`

	disbursedSelection = `__typename id legacyId createdAt merchantAccountId
... on Refund { refundedTransaction { id legacyId } disbursementDetails { date fundsHeld amount { value currencyCode } } }
... on Transaction { disbursementDetails { date fundsHeld amount { value currencyCode } }
  partialCaptureDetails { ... on ParentAuthorization { childCaptures { id } } } }`

	disputeSelection = `id createdAt statusHistory { timestamp } transaction { id }`
)

const refundType = "Refund"

type money struct {
	Value        string `json:"value"`
	CurrencyCode string `json:"currencyCode"`
}

func (m money) parse() (reconcile.Money, error) {
	currency, badCurrency := reconcile.ParseCurrency(m.CurrencyCode)
	amount, badAmount := reconcile.ParseAmount(m.Value)
	return reconcile.Money{Currency: currency, Amount: amount}, cmp.Or(badCurrency, badAmount)
}

type reference struct {
	LegacyID string `json:"legacyId"`
	ID       string `json:"id"`
}

// record is what sales, refunds and disputes have in common.
type record struct {
	ID        string    `json:"id"`
	LegacyID  string    `json:"legacyId"`
	Status    string    `json:"status"`
	CreatedAt time.Time `json:"createdAt"`
	History   []struct {
		Status    string    `json:"status"`
		At        time.Time `json:"timestamp"`
		ExpiresAt time.Time `json:"authorizationExpiresAt"`
	} `json:"statusHistory"`
}

// name is the id that the SDKs and the Control Panel show.
func (r *record) name() string { return cmp.Or(r.LegacyID, r.ID) }

func (r *record) statusTimes() []time.Time {
	statusTimes := []time.Time{r.CreatedAt}
	for _, event := range r.History {
		statusTimes = append(statusTimes, event.At)
	}
	return statusTimes
}

// capturedAt is when a sale first counted as paid.
func (r *record) capturedAt() (at time.Time) {
	for _, event := range r.History {
		if statuses[event.Status] == reconcile.Succeeded && (at.IsZero() || event.At.Before(at)) {
			at = event.At
		}
	}
	return at
}

// node is a search's result: a sale, a partial capture, a refund or a dispute.
type node struct {
	record
	Typename        string `json:"__typename"`
	Amount          money  `json:"amount"`
	OrderID         string `json:"orderId"`
	MerchantAccount string `json:"merchantAccountId"`
	Customer        struct {
		LegacyID string `json:"legacyId"`
	} `json:"customer"`
	Method struct {
		Typename string `json:"__typename"`
	} `json:"paymentMethodSnapshot"`
	Risk struct {
		Decision string `json:"decision"`
	} `json:"riskData"`
	Refunds  []*node    `json:"refunds"`
	Disputes []*dispute `json:"disputes"`
	Partial  struct {
		Parent     reference `json:"parentAuthorization"`
		Authorized money     `json:"totalAmountAuthorized"`
		Captures   []*node   `json:"childCaptures"`
	} `json:"partialCaptureDetails"`
	Disbursement struct {
		Date   string `json:"date"`
		Amount money  `json:"amount"`
		Held   bool   `json:"fundsHeld"`
	} `json:"disbursementDetails"`
	RefundedSale reference `json:"refundedTransaction"`
	DisputedSale reference `json:"transaction"`
}

type dispute struct {
	record
	Type      string    `json:"type"`
	Deadline  time.Time `json:"responseDeadline"`
	Disputed  money     `json:"amountDisputed"`
	Won       money     `json:"amountWon"`
	Original  reference `json:"originalDispute"`
	Processor struct {
		Reason string `json:"reason"`
	} `json:"processorResponse"`
}

// saleID is the id of the sale that the node is a part of, if there is one.
func (n *node) saleID() string {
	return cmp.Or(n.Partial.Parent.ID, n.RefundedSale.ID, n.DisputedSale.ID)
}

// changeTimes has the time of everything that happened to the node and its parts.
func (n *node) changeTimes() []time.Time {
	changeTimes := n.statusTimes()
	for _, part := range slices.Concat(n.Refunds, n.Partial.Captures) {
		changeTimes = append(changeTimes, part.changeTimes()...)
	}
	for i := range n.Disputes {
		changeTimes = append(changeTimes, n.Disputes[i].statusTimes()...)
	}
	return changeTimes
}

func (n *node) changedIn(w reconcile.Window) bool {
	return slices.ContainsFunc(n.changeTimes(), w.Contains)
}
