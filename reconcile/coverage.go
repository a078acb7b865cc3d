package reconcile

import (
	"strings"
	"time"
)

// Source is one side of a topic: a provider's, or the shop's if Provider is blank.
type Source struct {
	Topic    Topic
	Provider string
}

// String is how a report names the source: "orders", "stripe", "stripe payouts".
func (s Source) String() string {
	switch {
	case s.Provider == "":
		return string(s.Topic) + "s"
	case s.Topic == OrderTopic:
		return s.Provider
	case s.Topic == InboxTopic:
		return s.Provider + " inbox"
	}
	return s.Provider + " " + string(s.Topic) + "s"
}

func (s Source) MarshalText() ([]byte, error) { return []byte(string(s.Topic) + "/" + s.Provider), nil }

func (s *Source) UnmarshalText(text []byte) error {
	topic, provider, _ := strings.Cut(string(text), "/")
	*s = Source{Topic(topic), provider}
	return nil
}

// Coverage is the one record of what has been read. Only check.Advance moves it, and every verdict rests on it.
type Coverage map[Source]Checkpoint

// LongestPause is how long a source may go unread, or a shop without a finished run, before nothing is all clear. It allows for nightly runs.
const LongestPause = 48 * time.Hour

// Checkpoint is how far one source has been read. It is stored as JSON.
type Checkpoint struct {
	// Reached and Cursor are where a run without an explicit window continues.
	Reached time.Time `json:"reached,omitzero"`
	Cursor  []byte    `json:"cursor,omitempty"`
	// Since is the start of the earliest listing that such a run has made.
	Since time.Time `json:"since,omitzero"`
	// Confirmed is the time up to which the source was listed twice, on different days.
	Confirmed time.Time `json:"confirmed,omitzero"`
	// MissedDaily is set from a daily run that could not read the source until a run that can, which lists the time since Confirmed in its place.
	MissedDaily bool `json:"missed_daily,omitzero"`
	// Recheck is time that was listed under other settings, or by a release that kept less of it. Runs list it again, newest first.
	Recheck Window `json:"recheck,omitzero"`

	// Through is the end of the latest window that any run asked for. Unread is the time before it that no run has read.
	Through time.Time `json:"through,omitzero"`
	Unread  []Window  `json:"unread,omitempty"`
	// Failed is set when some of Unread is there because a run failed, and not only because no run has asked for it.
	Failed bool `json:"failed,omitzero"`
	// KeyInDoubt is when the credential was new, if nothing has shown since that it opens the shop's account.
	KeyInDoubt time.Time `json:"key_in_doubt,omitzero"`
	// Lacking is what the last continuing listing said it lacks.
	Lacking []string `json:"lacking,omitempty"`
}

// KnownAccount is what tells a provider's account from another. It is stored as JSON.
type KnownAccount struct {
	Type       string `json:"type"`
	Credential uint32 `json:"credential,omitzero"`
	TestMode   bool   `json:"test_mode,omitzero"`
	// Since is when the credential was first used, or one before it that showed no payment.
	Since time.Time `json:"since,omitzero"`
	// Replaced is when a person confirmed that it takes the place of another account, which has the earlier payments.
	Replaced time.Time `json:"replaced,omitzero"`
	// Selection is the Account's, as the last run had it.
	Selection uint32 `json:"selection,omitzero"`
	// Payments are the ids of a few that the account has, and no other would know.
	Payments []string `json:"payments,omitempty"`
	// OrderRefs are the orders that they name, for a provider that can only be asked by those.
	OrderRefs []string `json:"order_refs,omitempty"`
}

// Covered is how much of a provider's payments one run saw. A close also has one for each source of subscriptions and payouts.
type Covered struct {
	Provider string `json:"provider"`        // blank for the books
	Topic    Topic  `json:"topic,omitempty"` // blank for payments
	// Listed is false for a provider that failed, or was only asked about the orders.
	Listed bool   `json:"listed"`
	Window Window `json:"window,omitzero"`
	Gaps   bool   `json:"gaps,omitzero"`
}

// CoverageNow is the coverage of the configured sources between runs.
type CoverageNow struct {
	Sources  []Source
	Coverage Coverage
	// Gaps say in words what no run has read.
	Gaps []string
}
