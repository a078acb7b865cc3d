// Package words writes the dates and lists in explanations.
package words

import (
	"fmt"
	"time"
)

// Date is used instead of an age, because explanations are stored and shown for days.
func Date(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

// Few names the first items of a list, and counts the rest.
func Few(items []string) string {
	switch len(items) {
	case 0:
		return ""
	case 1:
		return items[0]
	case 2:
		return items[0] + " and " + items[1]
	case 3:
		return items[0] + ", " + items[1] + " and " + items[2]
	}
	return fmt.Sprintf("%s, %s and %d more", items[0], items[1], len(items)-2)
}

// First is blank for an empty list.
func First(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return items[0]
}
