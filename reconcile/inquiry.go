package reconcile

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// Inquiry answers what support typed. It has the verdicts in Groups, or else Candidates to choose from, or neither.
type Inquiry struct {
	Report
	// Key is what was typed. It is blank if that was taken for a buyer's address or name, or for no id at all.
	Key string
	// ReadAs says in words what was searched for, if that was not Key as it stands.
	ReadAs string
	// Unclear says what to type instead of a text that was not understood.
	Unclear string
	// Found is set if there are Groups or Candidates.
	Found bool
	// Groups has more than one entry when the key leads to several things, such as an order and its subscription.
	Groups []Dossier
	// Candidates are what the text may mean, if that is several things, the newest first. Asking for one's Key gives its verdict.
	Candidates []Candidate
	// LeftOut counts the candidates past MaxCandidates.
	LeftOut int
	// Doubts say why a payment may exist although nothing was found, and where to look.
	Doubts []string
}

const MaxCandidates = 50

// Checked reports whether the answer can be relied on. If not, Problems, Unclear, Doubts or the dossiers' Doubts say why.
func (q *Inquiry) Checked() bool {
	return q.Complete() && q.Counts.Unchecked == 0 && q.Unclear == "" && len(q.Doubts) == 0 &&
		!slices.ContainsFunc(q.Groups, func(d Dossier) bool { return len(d.UnseenAt) > 0 })
}

// Candidate is an order, or a payment without one. It holds nothing about the buyer.
type Candidate struct {
	Key string
	// Provider is blank for an order.
	Provider  string
	Status    Status
	Price     Money
	CreatedAt time.Time
}

// Waiver is why a difference needs nobody: a person has accepted it, or a rule ignores it.
type Waiver struct {
	By     string // blank for a rule
	At     time.Time
	Rule   string // blank for a person
	Reason string
}

// The outcomes that a look-up shows for a finding with a Waiver. No case stores them.
const (
	WasAccepted Outcome = "accepted"
	WasIgnored  Outcome = "ignored"
)

var utcTime = regexp.MustCompile(`\b\d{4}-\d\d-\d\d(?: \d\d:\d\d UTC|T\d\d:\d\d:\d\dZ)\b`)

// InZone gives the times in an explanation in the reader's zone. Explanations are stored with UTC,
// so that a change of the configured zone changes no case.
func InZone(explanation string, zone *time.Location) string {
	const layout = "2006-01-02 15:04 MST"
	return utcTime.ReplaceAllStringFunc(explanation, func(text string) string {
		t, err := time.Parse("2006-01-02 15:04", strings.Replace(text[:16], "T", " ", 1))
		if err != nil {
			return text
		}
		return t.In(zone).Format(layout)
	})
}
