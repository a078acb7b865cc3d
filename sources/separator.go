package sources

import "strings"

// Separator is the setting order_id_separator, for a provider that wants a new reference for every attempt to pay.
// Shops then send the order id, the separator and a suffix.
type Separator string

// OrderRef is what comes before the last separator, or the whole reference if there is none.
func (s Separator) OrderRef(reference string) string {
	if i := strings.LastIndex(reference, string(s)); i > 0 {
		return reference[:i]
	}
	return reference
}
