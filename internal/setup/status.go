package setup

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"payrecon/reconcile"
)

// Status is one of the shop's words.
type Status struct {
	Word    string
	Meaning string // a common status; blank if nobody knows
	Seen    int    // in the sample
}

// A column with more distinct values than this is no status column. It could hold personal data, so its values are not shown.
const maxStatuses = 40

// unambiguousStatuses mean the same in every shop. "Shipped", "completed" and "processing" are not among them: each is unpaid in some
// shops.
var unambiguousStatuses = map[string]reconcile.Status{
	"paid":   reconcile.Succeeded,
	"unpaid": reconcile.Pending, "not_paid": reconcile.Pending, "awaiting_payment": reconcile.Pending,
	"pending_payment": reconcile.Pending, "payment_pending": reconcile.Pending, "waiting_for_payment": reconcile.Pending,
	"payment_failed": reconcile.Failed, "declined": reconcile.Failed, "cancelled": reconcile.Canceled,
	"partially_refunded": reconcile.PartiallyRefunded, "cart": reconcile.Ignored, "draft": reconcile.Ignored,
}

func normalizeStatus(word string) string { return strings.ToLower(strings.TrimSpace(word)) }

// mapStatuses adds the words that were seen or given, the most frequent first.
func (d *Draft) mapStatuses(seen []string, options Options) {
	counts := map[string]int{}
	for _, word := range seen {
		counts[normalizeStatus(word)]++
	}
	if len(counts) > maxStatuses {
		d.doubt("orders.statuses", "the status column has over %d values, so it is probably the wrong column", maxStatuses)
		clear(counts)
	}
	known := func(word string) int {
		return slices.IndexFunc(d.Statuses, func(s Status) bool { return s.Word == word })
	}
	var open []string
	for _, word := range slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) }) {
		if known(word) >= 0 {
			continue
		}
		status := Status{Word: word, Seen: counts[word]}
		if meaning, common := reconcile.ParseStatus(word); common {
			status.Meaning = meaning.String()
		} else if meaning, plain := unambiguousStatuses[separators.Replace(word)]; plain {
			status.Meaning = meaning.String()
		} else if !slices.ContainsFunc(options.Paid, func(paid string) bool { return normalizeStatus(paid) == word }) {
			status.Meaning = askMeaning(status, options)
			if status.Meaning == "" {
				open = append(open, word)
			}
		}
		d.Statuses = append(d.Statuses, status)
	}
	for _, word := range options.Paid {
		if known(normalizeStatus(word)) < 0 {
			d.Statuses = append(d.Statuses, Status{Word: normalizeStatus(word)})
			d.doubt("orders.statuses", "no order that was looked at has the status %q, which --paid names", word)
		}
		d.Statuses[known(normalizeStatus(word))].Meaning = reconcile.Succeeded.String()
	}
	if len(open) > 0 {
		d.doubt("orders.statuses", "not mapped: %s; until you say what each means, its orders are invalid_record findings", quoteAll(open))
	} else if len(d.Statuses) == 0 && d.Platform == "" {
		d.doubt("orders.statuses", "no status was seen; list each with its common status")
	}
}

var separators = strings.NewReplacer(" ", "_", "-", "_")

func askMeaning(s Status, options Options) string {
	answer := options.Ask(Question{
		fmt.Sprintf("What does the status %q (%d seen) mean? succeeded (paid), pending (unpaid), canceled, refunded, ignore, or another common status", s.Word, s.Seen),
		func(answer string) error { return new(reconcile.Status).UnmarshalText([]byte(answer)) },
	})
	return normalizeStatus(answer)
}
