package reconcile

import (
	"context"
	"regexp"
	"strings"
	"time"
	"unicode"
)

// Bank is a Provider that reads a bank account's statements. A statement does not say which lines are buyers' payments, so
// the Provider's own List and Lookup return none: they are made from the lines.
type Bank interface {
	// ListDays returns the days of the window that have lines or, if the request resumes, those of the files that are new since its cursor.
	ListDays(ctx context.Context, request ListRequest) (BankListing, error)
	// FindLines returns the lines of any age that fit any part of the query.
	FindLines(ctx context.Context, query BankQuery) (BankAnswer, error)
}

// IsBank reports whether its provider reads a bank's statements.
func (a Account) IsBank() bool {
	_, ok := a.Provider.(Bank)
	return ok
}

// Patterned is a Bank whose settings may say how the titles name an order.
type Patterned interface {
	// OrderPattern returns nil if they do not. Its first group, or else all that it matches, is the order's number.
	OrderPattern() *regexp.Regexp
}

// BankListing has a window for each day, the oldest first. The other fields mean what they do in a Listing.
type BankListing struct {
	Days           []Window
	Covered        Window
	Gaps           bool
	Cursor         []byte
	Notes, Lacking []string
}

// BankQuery asks for lines in several ways, any of which may be empty.
type BankQuery struct {
	IDs []string
	// Spans are times of booking.
	Spans []Window
	// Texts are sought within a line's title and references, after FoldReference on both sides.
	// A text with four digits in a row is found through an index. Any other has all files read, unless Since limits them.
	Texts []string
	// CreditsFrom and DebitsTo are other parties' accounts after FoldReference, or their names after FoldName.
	CreditsFrom, DebitsTo []string
	// DebitsOf are amounts, without their sign.
	DebitsOf []Money
	// Since, if set, lets the search for texts, parties and amounts leave out lines that were booked before it.
	Since time.Time
}

// BankAnswer holds each line once, the oldest first. With a line come its reversal and what it reverses, whatever their age.
// More lines than were asked for do no harm. The other fields are about all statements, whatever was asked.
type BankAnswer struct {
	Lines []BankLine
	// Booked reaches from the first day that has a line to the end of the last.
	Booked     Window
	Currencies []Currency
	// Covered are the spans of time, in order, of which no line is missing from the statements. Outside them absence proves nothing.
	Covered []Window
	// Gaps are the rest of the time from the first statement to the last: a statement is missing there, or does not add up.
	Gaps []Window
}

// BankLine is one movement on a bank account. A batch is split into a line for each of its parts.
// Account, Title, the references and the counterparty are personal data, which must reach neither Slack nor logs.
type BankLine struct {
	// ID is the bank's own reference, or else a digest of the line. It is the same in every run.
	ID string `json:"id"`
	// AltIDs are the ids that the line has in other files that show it, and by which it may have been known before.
	AltIDs []string `json:"alt_ids,omitempty"`
	// Account is the shop's own, if the statement names it.
	Account string `json:"account,omitempty"`
	// BookedAt is the start of the day of booking, in the provider's time zone.
	BookedAt time.Time `json:"booked_at"`
	Currency Currency  `json:"currency"`
	// Amount is negative for money that left the account.
	Amount Amount `json:"amount"`
	// Pending is set until the bank has booked the line. It may then get another id.
	Pending bool `json:"pending,omitzero"`
	// Reversal marks a line that undoes an earlier one: a cancelled booking, a returned debit or a transfer that came back.
	Reversal bool `json:"reversal,omitzero"`
	// Reverses is the id of that line, if it is in the statements and no other could be meant.
	Reverses string `json:"reverses,omitempty"`

	// Title is what the sender wrote, with the bank's own line breaks removed.
	Title       string `json:"title,omitempty"`
	CreditorRef string `json:"creditor_ref,omitempty"`
	EndToEndID  string `json:"end_to_end_id,omitempty"`

	Counterparty        string `json:"counterparty,omitempty"`
	CounterpartyAccount string `json:"counterparty_account,omitempty"`

	// Purpose is blank unless the user's settings say what the line is.
	Purpose BankPurpose `json:"purpose,omitempty"`
	// PayoutOf is the name of the provider whose payout it is, if the settings say that too.
	PayoutOf string `json:"payout_of,omitempty"`
	// Proved is set when the line's statement leads from its opening balance to its closing one.
	Proved bool `json:"proved,omitzero"`
}

// UnplacedLine is a bank's line that is linked to no order, and may be a certain one's payment or refund.
type UnplacedLine struct {
	Keyed
	Money Money
	Debit bool
	// Case is blank until a run has opened one, and Teams act on it.
	Case  string
	Teams []string
}

// BankPurpose is what a line on a bank account is for.
type BankPurpose string

const (
	BuyersMoney    BankPurpose = "buyer" // a payment, or a refund
	ProviderPayout BankPurpose = "payout"
	OtherBusiness  BankPurpose = "other"
)

// FoldReference removes what people and banks change when they copy a reference.
// It keeps only letters and digits, in upper case, and writes the letter O as a zero.
func FoldReference(text string) string {
	return strings.Map(func(c rune) rune {
		switch {
		case c == 'o' || c == 'O':
			return '0'
		case unicode.IsLetter(c) || unicode.IsDigit(c):
			return unicode.ToUpper(c)
		}
		return -1
	}, text)
}
