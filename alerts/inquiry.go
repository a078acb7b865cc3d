package alerts

import (
	"slices"
	"strings"
	"time"

	"payrecon/internal/report"
	"payrecon/reconcile"
)

// answerLimits keeps an answer to /payrecon within one post.
var answerLimits = displayLimits{cases: 3, lines: 3, sentenceBytes: 500}

const maxCandidates = 10

// inquiryBlocks gives the verdicts in the words of `payrecon order`, without the records behind them.
func (s *Slack) inquiryBlocks(original *reconcile.Inquiry) []block {
	q := withoutTypedName(original)
	say := func(text string) string { return escape(maskEmails(s.redact(text)), answerLimits.sentenceBytes) }
	problems := report.Cut(q.Problems, answerLimits.lines, func(p reconcile.Problem) string { return say("Problem with " + p.Source + ": " + p.Error) })
	lines := slices.Concat(
		[]string{say(report.TestMode(&q.Report)), say(report.InquiryHeadline(q))},
		problems, report.Cut(q.Doubts, answerLimits.lines, say), s.candidateLines(q, say),
	)
	blocks := slices.Concat(paragraphs(markup, shopLine(s.Shop)), paragraphs(plain, lines...))
	shown := min(len(q.Groups), answerLimits.cases)
	for i := range q.Groups[:shown] {
		blocks = append(blocks, s.dossierBlocks(q, &q.Groups[i], say)...)
	}
	if left := len(q.Groups) - shown; left > 0 {
		blocks = append(blocks, block{plain, "and " + report.Number(left) + " more; payrecon order shows them all"})
	}
	// The notes of a search say where other matches may be hidden.
	if q.ReadAs != "" {
		blocks = append(blocks, paragraphs(small, report.Cut(q.Notes, answerLimits.lines, say)...)...)
	}
	return blocks
}

func (s *Slack) candidateLines(q *reconcile.Inquiry, say func(string) string) (lines []string) {
	shown := min(len(q.Candidates), maxCandidates)
	for _, c := range q.Candidates[:shown] {
		day := c.CreatedAt.In(s.zone).Format(time.DateOnly)
		lines = append(lines, say(report.Join(" · ", c.Key, report.CandidateKind(c), c.Price.String(), c.Status.String(), day)))
	}
	if left := len(q.Candidates) - shown + q.LeftOut; left > 0 {
		lines = append(lines, "and "+report.Number(left)+" older")
	}
	return lines
}

// summaryOf leaves out why a person accepted a difference, since they may have named the buyer.
func summaryOf(d *reconcile.Dossier) string {
	if d.Waiver == nil || d.Waiver.Reason == "" {
		return d.Summary
	}
	return strings.ReplaceAll(d.Summary, strings.TrimSuffix(d.Waiver.Reason, "."), "the case's history says why")
}

func (s *Slack) dossierBlocks(q *reconcile.Inquiry, d *reconcile.Dossier, say func(string) string) []block {
	title := []string{code(maskEmails(report.DossierName(q, d))) + " " + report.Label(d.Standing)}
	for _, reply := range report.Replies(d) {
		title = append(title, reply.Question+": *"+report.Label(reply.Reply)+"*")
	}
	next := "Who acts next: " + report.Join(": ", report.WhoActs(d), d.NextStep)
	blocks := slices.Concat(
		paragraphs(markup, title...),
		paragraphs(plain, say(summaryOf(d)), say(next)),
		paragraphs(small, report.Cut(d.Doubts, answerLimits.lines, say)...),
	)
	if d.Finding != nil && d.Finding.Case != "" {
		blocks = append(blocks, caseTitle(maskFinding(d.Finding), s.Pages))
	}
	return blocks
}

// withoutTypedName keeps a buyer's name from being repeated in Slack. A search without a digit is taken for a name, since ids and amounts
// have one.
func withoutTypedName(original *reconcile.Inquiry) *reconcile.Inquiry {
	q := *original
	if q.Key != "" && !strings.ContainsAny(q.Key, "0123456789") {
		q.Key = "[what you typed]"
		q.ReadAs = ""
	}
	return &q
}
