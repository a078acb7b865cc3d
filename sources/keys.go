package sources

import (
	"regexp"
	"strings"
)

var stripeID = regexp.MustCompile(`^(pi|ch|py|cs|in)_\w+$`)

// IsStripeID lets a provider whose ids have no known shape skip at least those that are plainly another's.
func IsStripeID(id string) bool { return stripeID.MatchString(id) }

// IsPathSegment is false for a key of only dots, which a server reads as a step along the path however it is escaped.
func IsPathSegment(key string) bool { return strings.Trim(key, ".") != "" }
