package engine

import (
	"slices"
	"strings"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
)

// supportTeam acts where only a look at a provider's panel can answer.
const supportTeam = "support"

// withVerdict says what is wrong or unknown, and who acts next. c is the case of a mismatch, and history its events.
func withVerdict(d reconcile.Dossier, v check.Verdict, c *reconcile.Case, history []reconcile.Event) reconcile.Dossier {
	d.Standing = v.Standing
	for _, doubt := range v.Doubts {
		if !slices.Contains(d.Doubts, doubt.String()) {
			d.Doubts = append(d.Doubts, doubt.String())
		}
	}
	doubts := strings.Join(d.Doubts, "; ")
	switch {
	case v.Standing == reconcile.Mismatched:
		return withCase(d, c, history)
	case v.Standing == reconcile.Unchecked:
		d.Summary = "This could not be checked (" + doubts + "). That does not mean that there is no payment."
		d.NextStep = "Try again later, or look in the provider's panel."
		d.Teams = []string{supportTeam}
	case len(d.UnseenAt) > 0:
		d.Standing = reconcile.InFlight
		d.Summary = mayBeUnseen(d)
		d.NextStep = lookInPanel(d)
		d.Teams = []string{supportTeam}
	case v.Standing == reconcile.InFlight:
		d.Summary = "It is too early to tell: " + doubts + "."
		d.NextStep = "Wait. A later run judges it."
	}
	return d
}

func mayBeUnseen(d reconcile.Dossier) string {
	return "A payment may exist that cannot be seen yet (" + strings.Join(d.Doubts, "; ") + ")."
}

func lookInPanel(d reconcile.Dossier) string {
	return "Look for the payment in the panel of " + strings.Join(d.UnseenAt, " and ") + ", or try again later. Do not ask the buyer to pay again before that."
}

func withCase(d reconcile.Dossier, c *reconcile.Case, history []reconcile.Event) reconcile.Dossier {
	d.Finding = new(c.Finding)
	d.Summary = c.Summary()
	switch {
	case c.Outcome == reconcile.Fixed:
		d.SafeToShip = reconcile.Yes
	case c.Action == reconcile.Ignore:
		d.Finding.Outcome = reconcile.WasIgnored
		d = withWaiver(d, reconcile.Waiver{Rule: c.Rule}, "Rule "+c.Rule+" ignores this difference.")
	case c.State == reconcile.CaseAccepted:
		d.Finding.Outcome = reconcile.WasAccepted
		waiver := acceptance(history)
		d = withWaiver(d, waiver, waiver.By+" accepted this difference: "+strings.TrimSuffix(waiver.Reason, ".")+".")
	case c.State == reconcile.CaseOpen:
		d.Finding.NextStep = c.Advice()
		d.NextStep = c.Advice()
		d.Teams = c.Teams
		if len(d.UnseenAt) > 0 {
			d.Summary += " " + mayBeUnseen(d)
			d.NextStep = lookInPanel(d) + " If there is none: " + d.NextStep
		}
	}
	return d
}

func acceptance(history []reconcile.Event) reconcile.Waiver {
	for _, event := range slices.Backward(history) {
		if event.Type == reconcile.EventAccepted {
			return reconcile.Waiver{By: event.Actor, At: event.At, Reason: event.Detail}
		}
	}
	return reconcile.Waiver{}
}

// withWaiver takes the difference out of the way of shipping. A payment that is not seen yet cannot speak against that.
func withWaiver(d reconcile.Dossier, waiver reconcile.Waiver, sentence string) reconcile.Dossier {
	d.Waiver = &waiver
	d.Finding.NextStep = ""
	d.Summary += " " + sentence
	switch {
	case d.Topic != reconcile.OrderTopic:
	case d.Obstacle == "":
		d.SafeToShip = reconcile.Yes
	case d.SafeToShip != reconcile.Yes:
		d.Summary += " Ship nothing all the same: " + d.Obstacle + "."
	}
	return d
}

// inZone gives every time in the dossier's sentences in the zone.
func inZone(d reconcile.Dossier, zone *time.Location) reconcile.Dossier {
	sentences := []*string{&d.Summary, &d.NextStep}
	for i := range d.Doubts {
		sentences = append(sentences, &d.Doubts[i])
	}
	for i := range d.Timeline {
		sentences = append(sentences, &d.Timeline[i].What)
	}
	if d.Finding != nil {
		sentences = append(sentences, &d.Finding.Explanation, &d.Finding.NextStep)
	}
	for _, sentence := range sentences {
		*sentence = reconcile.InZone(*sentence, zone)
	}
	return d
}
