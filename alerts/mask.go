package alerts

import (
	"regexp"
	"slices"
	"strings"

	"payrecon/reconcile"
)

// emailForm also matches an address inside a URL, as an error may quote it.
var emailForm = regexp.MustCompile(`[\pL\pM\pN._%+'!#$&*^~-]+(@|%40)[\pL\pM\pN-]+(\.[\pL\pM\pN-]+)+`)

func maskEmails(text string) string {
	if !strings.Contains(text, "@") && !strings.Contains(text, "%40") {
		return text
	}
	// The pattern is slow, so it is tried only on words that could be an address.
	words := strings.Split(text, " ")
	for i, word := range words {
		if strings.ContainsAny(word, "@%") {
			words[i] = emailForm.ReplaceAllLiteralString(word, "[email hidden]")
		}
	}
	return strings.Join(words, " ")
}

// maskReport copies a report without email addresses, which some shops use as order ids, and without Slack's secrets.
func maskReport(original *reconcile.Report, redact func(string) string) *reconcile.Report {
	hide := func(text string) string { return maskEmails(redact(text)) }
	r := *original
	r.Problems = slices.Clone(r.Problems)
	for i := range r.Problems {
		r.Problems[i].Error = hide(r.Problems[i].Error)
	}
	r.Notes = mapped(r.Notes, hide)
	r.UsualNotes = mapped(r.UsualNotes, hide)
	r.Incidents = mapped(r.Incidents, hide)
	r.Findings = mapped(r.Findings, maskFinding)
	r.Cleared = mapped(r.Cleared, maskFinding)
	r.Payouts = mapped(r.Payouts, func(p reconcile.Payout) reconcile.Payout {
		p.ID = maskEmails(p.ID)
		return p
	})
	if r.Basis != nil {
		r.Basis = r.Basis.Masked(hide)
	}
	return &r
}

func maskFinding(original *reconcile.Finding) *reconcile.Finding {
	f := *original
	f.OrderIDs = mapped(f.OrderIDs, maskEmails)
	f.PaymentIDs = mapped(f.PaymentIDs, maskEmails)
	f.Explanation = maskEmails(f.Explanation)
	f.NextStep = maskEmails(f.NextStep)
	f.Invalid = maskEmails(f.Invalid)
	if maskEmails(f.Link) != f.Link {
		f.Link = ""
	}
	return &f
}

func mapped[T any](items []T, change func(T) T) []T {
	changed := make([]T, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	return changed
}
