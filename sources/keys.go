package sources

import (
	"regexp"
	"strings"
)

var stripeID = regexp.MustCompile(`^(pi|ch|py|cs|in)_\w+$`)

// IsStripeID lets a provider whose ids have no known shape skip at least those that are plainly another's.
func IsStripeID(id string) bool { return stripeID.MatchString(id) }

// IsPathSegment reports whether a key is safe in a URL's path. A server reads "." and ".." as directories, however they are escaped.
func IsPathSegment(key string) bool { return strings.Trim(key, ".") != "" }
