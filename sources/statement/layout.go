// Package statement reads payments from the files that providers export: CSV, TSV and XLSX, plain or packed.
// A Layout describes one kind of export as data. New joins layouts and a Source of files into a provider.
package statement

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"payrecon/reconcile"
)

// Field is the meaning of a column.
type Field uint8

const (
	Amount Field = iota
	PaymentID
	AltID // another id of the payment; it stands in for a blank PaymentID
	OrderID
	CustomerID
	Status
	Method
	Currency
	Captured
	Refunded
	CreatedAt // in a ledger, the time of the movement
	UpdatedAt
	Time // the time of day of CreatedAt, where it has its own column
	Zone // an offset, abbreviation or IANA name

	// These say what a row did to the provider's balance. See Line.

	Fee
	Settled   // the amount before the fee, in the currency of the balance
	SettledIn // that currency
	PayoutID
	PayoutAt

	// The rest are for ledgers.

	Type
	MovementID // tells a payment's movements of one effect apart; without it, time and amount do
	ParentID   // see Rule.OfParent
	Authorized // an amount that Rule.From can name, as it can Captured and Refunded
	Debit      // an unsigned amount, read as negative where the rule's own column is blank
	Direction  // see Layout.DebitWords

	// These are for Layout.Adjust alone.

	Extra
	DisputeStatus
	Disputed
	DisputedAt
	RespondBy
	AvailableAt
	Remark // free text, which may hold personal data

	fieldCount
)

var fieldNames = [fieldCount]string{
	"amount", "payment_id", "alt_id", "order_id", "customer_id", "status", "method", "currency", "captured", "refunded",
	"created_at", "updated_at", "time", "zone", "fee", "settled_amount", "settled_currency", "payout", "payout_date",
	"type", "movement_id", "parent_id", "authorized", "debit", "direction", "extra",
	"dispute_status", "disputed", "disputed_at", "respond_by", "available_at", "remark",
}

var amountFields = []Field{Amount, Captured, Refunded, Authorized, Debit, Disputed}

// isOnlyForLines reports whether payments are read without the field.
func (f Field) isOnlyForLines() bool { return f >= Fee && f <= PayoutAt || f == Remark }

// String is the field's key under `columns:`.
func (f Field) String() string { return fieldNames[f] }

// Layout describes one kind of export. With Types it is a ledger, whose rows are movements; without, each row is a payment.
// Headers, statuses and types are compared without regard to letter case, spaces and punctuation.
type Layout struct {
	// Title names the export to a person, such as "PayPal's activity download".
	Title string
	// Columns lists each field's headers, in any language. The first that a file has is used.
	Columns map[Field][]string
	// Fallbacks are read where the field's own column is absent or its cell is blank.
	Fallbacks map[Field][]string
	// Synonyms are headers for a field that has no column otherwise, unless the user has mapped that field or that column.
	Synonyms map[Field][]string
	// Required fields must have a column. They are how the header row, and the layout among several, is recognized.
	Required []Field
	// Remedies say what to do about a required column that is missing, where no other column can stand in for it.
	Remedies map[Field]string
	// Without says what a file cannot show that lacks an optional column.
	Without map[Field]string
	// Statuses come before the common ones. A ledger's row moves money if it is paid, or has no status column.
	Statuses map[string]reconcile.Status
	// Types gives each row type its rule. A key that ends in * is a prefix, and the longest match wins.
	Types map[string]Rule
	// DebitWords and CreditWords are the values of the Direction column, such as DR and CR.
	DebitWords, CreditWords []string
	// Zones gives abbreviations a meaning other than the usual one, such as PST: America/Los_Angeles.
	Zones map[string]string
	// InAccountZone is set where timezone is that of the provider's account, in which the files are written. An unknown name then means that zone.
	InAccountZone bool
	// Marks is set for files whose first cell says what kind of row it is.
	Marks *Marks
	// Partial is set for files that hold only some of their days' payments, such as the settled ones. They cover no time.
	Partial bool
	// Format holds what the provider fixes. The user's settings come first.
	Format Format
	// Names replace the fields' own under `columns:` and in messages.
	Names map[Field]string
	// Signed allows a negative Amount in a layout that is no ledger.
	Signed bool
	// Signs says how far a ledger's amounts show which way the money went.
	Signs Signs
	// RefundsByOrder is set for a ledger in which a refund or a dispute may have an id of its own, and be tied to its payment only by the order.
	RefundsByOrder bool
	// UniqueIDs is set where the provider never gives two payments one id, so that rows with one id are states of one payment.
	UniqueIDs bool
	// OfBalance is set for an export of the provider's balance. It has no holds, and a chargeback's row appears as soon as the dispute opens.
	OfBalance bool
	// FeesAreNegative is set where a fee that was charged has a minus sign.
	FeesAreNegative bool
	// Symbols give the currency of a file that has no column for it, by the symbol in its amounts.
	Symbols map[string]string
	// AdjustLine may change what a row did to the balance. It is called only when lines are wanted.
	AdjustLine func(*Row, *Line)
	// Adjust may change a row after it is read, for what data cannot say. It is not called for skipped rows.
	Adjust func(*Row)
}

// Signs says how far a ledger's amounts show which way the money went. Where they do, that outranks the row's type.
type Signs uint8

const (
	// SignsByRule leaves it to each Rule, for files whose amounts move between the provider's own accounts.
	SignsByRule Signs = iota
	// SignsIfAny is for files that may write every amount without a sign. One debit shows that a table does not.
	SignsIfAny
	// SignsAlways is for files in which money that leaves is negative.
	SignsAlways
	// SignsOfWallet is SignsAlways for an account that also buys, so that a payment going out, and its refund, concern no sale.
	SignsOfWallet
)

func (l *Layout) name(f Field) string { return cmp.Or(l.Names[f], f.String()) }

// Marks are the values of a first column that gives each row's kind. Any other value is an error.
type Marks struct {
	Header, Data string
	Period       string // its next two cells are the first and the last second that the file covers
	Skip         []string
	// A file with a row marked Opening is cut off unless it has one marked Closing.
	Opening, Closing string
}

// Rule says what a ledger's row of one type does to its payment.
type Rule struct {
	Effect Effect
	// IfDebit, if set, replaces Effect when the amount is negative. Otherwise see Layout.Signs.
	IfDebit Effect
	// From is the field that holds the amount.
	From Field
	// OfParent is for rows whose PaymentID is the movement's own id, and whose ParentID names
	// the payment or an earlier movement of it.
	OfParent bool
	// Memo is for rows that show an amount and move no money, such as an invoice that was sent.
	Memo bool
}

// Effect is what a movement does to its payment.
type Effect uint8

const (
	Skip Effect = iota + 1 // reserves, conversions and other rows that belong to no payment
	Cost                   // a fee in a row of its own
	Payout
	Receive // the payment is processing
	Authorize
	Fail
	Cancel
	Expire
	Capture
	CaptureReversal
	Refund
	RefundReversal
	Hold // a dispute was opened
	Release
	Chargeback
	ChargebackReversal
)

var effectNames = []string{
	"", "skip", "fee", "payout", "receive", "authorize", "fail", "cancel", "expire", "capture", "capture_reversal",
	"refund", "refund_reversal", "hold", "release", "chargeback", "chargeback_reversal",
}

func (e Effect) String() string { return effectNames[e] }

// isOtherBusiness reports whether rows of this effect belong to no payment.
func (e Effect) isOtherBusiness() bool { return e >= Skip && e <= Payout }

// takesMoney reports whether money leaves the balance by this effect.
func (e Effect) takesMoney() bool {
	return e == Cost || e == Payout || e == CaptureReversal || e == Refund || e == Hold || e == Chargeback
}

func (e *Effect) UnmarshalText(text []byte) error {
	i := slices.Index(effectNames, string(text))
	if i < 1 {
		return fmt.Errorf("%q is not an effect; use one of %s", text, strings.Join(effectNames[1:], ", "))
	}
	*e = Effect(i) //nolint:gosec // an index into effectNames
	return nil
}

func (l *Layout) isLedger() bool { return l.Types != nil }

// fold reduces a name to its letters and digits, in lower case. A name with neither stays as it is.
func fold(name string) string {
	folded := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
	// The sign of a numeric code is no punctuation.
	name = strings.TrimSpace(name)
	if folded == "" || name[0] == '-' {
		return name
	}
	return folded
}

// named finds a word in a table: as it is written, or else folded, provided that this gives one meaning.
func named[T comparable](table map[string]T, word string) (meaning T, found bool) {
	meaning, found = table[word]
	if found {
		return meaning, true
	}
	word = fold(word)
	for key, value := range table {
		if fold(key) == word && !strings.HasSuffix(key, "*") {
			if found && value != meaning {
				return meaning, false
			}
			meaning, found = value, true
		}
	}
	return meaning, found
}

func (l *Layout) rule(rowType string) (Rule, bool) {
	if rule, ok := named(l.Types, rowType); ok {
		return rule, true
	}
	var longest string
	for key := range l.Types {
		if prefix, ok := strings.CutSuffix(key, "*"); ok && len(key) > len(longest) && strings.HasPrefix(fold(rowType), fold(prefix)) {
			longest = key
		}
	}
	return l.Types[longest], longest != ""
}
