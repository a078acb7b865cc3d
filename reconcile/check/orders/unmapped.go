package orders

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/match"
)

// An order whose provider column has a word that no setting maps is excluded, as one paid in cash must be. But the word may be
// a new or misspelt name of a configured provider. A paid order without a payment is then unchecked until the word is mapped.

// knownWords is what runs have learnt of such words. It is stored as JSON.
type knownWords struct {
	// Since is the first run that kept them.
	Since time.Time `json:"since,omitzero"`
	// Earlier are those that the shop used before then. They are read only once they are needed, which sets HasEarlier.
	Earlier    []string `json:"earlier,omitempty"`
	HasEarlier bool     `json:"has_earlier,omitzero"`
	// Linking are those whose paid orders mostly have a payment.
	Linking []string `json:"linking,omitempty"`
	// Paying has, for a word that is not yet among those, the ids of its latest orders with a payment. Small runs add up in it.
	Paying map[string][]string `json:"paying,omitempty"`
}

// wordUse is how the paid orders of one word fared in a check.
type wordUse struct {
	linked, alone int
	// some has the ids of up to fewestLinked of those with a payment.
	some []string
	// newest is when the latest of those without a payment was created.
	newest time.Time
}

type wordUses map[reconcile.ProviderWord]wordUse

func (uses wordUses) add(word reconcile.ProviderWord, more wordUse) {
	use := uses[word]
	use.linked += more.linked
	use.alone += more.alone
	use.some = withFew(use.some, more.some)
	if more.newest.After(use.newest) {
		use.newest = more.newest
	}
	uses[word] = use
}

func withFew(ids, more []string) []string {
	for _, id := range more {
		if len(ids) < fewestLinked && !slices.Contains(ids, id) {
			ids = append(slices.Clip(ids), id)
		}
	}
	return ids
}

// count leaves out the linked orders that have a case, since every run reads those.
func (uses wordUses) count(g *match.Group) {
	for i := range g.Orders {
		if o := &g.Orders[i]; isPaidByUnmapped(o) && len(g.Noted) == 0 {
			uses.add(o.Unmapped, wordUse{linked: 1, some: []string{o.ID}})
		}
	}
	for i := range g.SetAside {
		if o := &g.SetAside[i]; isPaidByUnmapped(o) {
			uses.add(o.Unmapped, wordUse{alone: 1, newest: o.CreatedAt})
		}
	}
}

func isPaidByUnmapped(o *reconcile.Order) bool {
	return o.Unmapped.Text != "" && o.Collected().Positive()
}

// fewestLinked keeps the odd cash order that was paid by card from casting doubt on the rest.
const fewestLinked = 3

// learnWords reports whether it has learnt anything, so that the groups must be judged again.
func (s *snapshot) learnWords(ctx context.Context, uses wordUses) (learnt bool) {
	for word, use := range uses {
		if s.words.learnLinking(word.Text, use) {
			learnt = true
		}
		if !s.words.HasEarlier && s.words.mayBeNew(word, use.newest) && !s.stopped() {
			s.readEarlierWords(ctx)
			learnt = true
		}
	}
	return learnt
}

// learnLinking reports whether the word has become one of Linking. A run in which most of its orders lack a payment starts the count again.
func (w *knownWords) learnLinking(word string, use wordUse) bool {
	if slices.Contains(w.Linking, word) {
		return false
	}
	ids := withFew(w.Paying[word], use.some)
	delete(w.Paying, word)
	switch {
	case use.linked < use.alone:
	case len(ids) >= fewestLinked:
		w.Linking = append(slices.Clone(w.Linking), word)
		return true
	case w.Paying == nil:
		w.Paying = map[string][]string{word: ids}
	default:
		w.Paying[word] = ids
	}
	return false
}

func (w *knownWords) mayBeNew(word reconcile.ProviderWord, created time.Time) bool {
	return word.Looks == reconcile.LooksUnfamiliar && !w.Since.IsZero() && created.After(w.Since)
}

func (s *snapshot) readEarlierWords(ctx context.Context) {
	before := reconcile.Window{From: s.words.Since.Add(-s.settings.Horizon), To: s.words.Since}
	orders, err := s.shop.List(ctx, before)
	if err != nil {
		s.haltOn(shopFailure(err))
		return
	}
	used := map[string]bool{}
	for o := range orders.All {
		if o.Unmapped.Text != "" {
			used[o.Unmapped.Text] = true
		}
	}
	s.words.Earlier = slices.Sorted(maps.Keys(used))
	s.words.HasEarlier = true
}

// suspicion is why the order's word may mean a configured provider, or blank.
func (w *knownWords) suspicion(o *reconcile.Order) string {
	switch word := o.Unmapped; {
	case !isPaidByUnmapped(o):
	case word.Looks == reconcile.LooksConfigured:
		return "is like a configured one"
	case slices.Contains(w.Linking, word.Text):
		return "has payments for other orders"
	case w.HasEarlier && w.mayBeNew(word, o.CreatedAt) && !slices.Contains(w.Earlier, word.Text):
		return "is new"
	case word.Looks != reconcile.LooksOffline && reconcile.IsKey(o.PaymentID):
		return "comes with a payment id"
	}
	return ""
}

// doubtUnmapped is for a group whose only orders are set aside.
func (s *snapshot) doubtUnmapped(g *match.Group, a check.Assessment) check.Assessment {
	if len(g.Orders) > 0 || !a.Settled() {
		return a
	}
	for i := range g.SetAside {
		o := &g.SetAside[i]
		if why := s.words.suspicion(o); why != "" {
			a.ID = o.ID
			a.Verdict = check.Unchecked("", "", check.Unmapped, fmt.Sprintf("paid without a payment through the unmapped provider %q, which %s; "+
				"in orders.providers, map it to its provider or to ignore", o.Unmapped.Text, why))
			break
		}
	}
	return a
}

// excludingWords are the words by which the group's paid orders are set aside.
func excludingWords(g *match.Group) (found []string) {
	for i := range g.SetAside {
		if o := &g.SetAside[i]; isPaidByUnmapped(o) {
			found = append(found, o.Unmapped.Text)
		}
	}
	return found
}

// excludedNote names the words, so that a reader sees one that is not what payrecon took it for.
func excludedNote(corrections []correction) []string {
	const mostNamed = 20
	all := map[string]bool{}
	for _, c := range corrections {
		maps.Copy(all, c.excludedBy)
	}
	if len(all) == 0 {
		return nil
	}
	var quoted []string
	for _, word := range slices.Sorted(maps.Keys(all)) {
		quoted = append(quoted, strconv.Quote(word))
	}
	list := strings.Join(quoted[:min(len(quoted), mostNamed)], ", ")
	if len(quoted) > mostNamed {
		list += fmt.Sprintf(" and %d more", len(quoted)-mostNamed)
	}
	return []string{"Paid orders were excluded because orders.providers does not map their provider: " + list + "."}
}
