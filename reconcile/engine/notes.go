package engine

import (
	"slices"

	"github.com/cespare/xxhash/v2"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
)

// usualNotes are those that follow from the settings, and those that the last full message had too.
// What keeps a run from being all clear is never usual, however long it lasts.
func usualNotes(r *reconcile.Report, result check.Result, uncheckedTopics []string, posted []uint64) (usual []string) {
	fromSettings := slices.Concat(result.UsualNotes, uncheckedTopics)
	notAllClear := slices.Concat(r.Unread, result.UncheckedNotes())
	for _, note := range r.Notes {
		repeated := slices.Contains(posted, xxhash.Sum64String(note))
		if slices.Contains(fromSettings, note) || repeated && !slices.Contains(notAllClear, note) {
			usual = append(usual, note)
		}
	}
	return usual
}

func noteDigests(notes []string) (digests []uint64) {
	for _, note := range notes {
		digests = append(digests, xxhash.Sum64String(note))
	}
	return digests
}
