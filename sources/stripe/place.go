package stripe

import (
	"cmp"
	"slices"
	"strings"
)

// Place is a field in which a shop labels its payments.
type Place string

const (
	clientReference Place = "client_reference_id"
	description     Place = "description"
	orderReference  Place = "payment_details.order_reference"

	placeNames = "metadata.KEY, client_reference_id, description or payment_details.order_reference"
)

func (p Place) metadataKey() (string, bool) { return strings.CutPrefix(string(p), "metadata.") }

func (p Place) valid() bool {
	key, inMetadata := p.metadataKey()
	return inMetadata && key != "" || p == clientReference || p == description || p == orderReference
}

// Places are tried in order. In YAML they are one place or a list.
type Places []Place

func (p *Places) UnmarshalYAML(decode func(any) error) error {
	var one string
	if decode(&one) == nil {
		*p = Places{Place(one)}
		return nil
	}
	*p = nil
	return decode((*[]Place)(p))
}

func (p Places) metadataKeys() (keys []string) {
	for _, place := range p {
		if key, ok := place.metadataKey(); ok {
			keys = append(keys, key)
		}
	}
	return keys
}

// unsearchable reports whether a place is on the payment itself, but unknown to Stripe's search.
func (p Places) unsearchable() bool {
	return slices.Contains(p, description) || slices.Contains(p, orderReference)
}

// labels are the places, as far as an intent, a charge or a session has them.
type labels struct {
	Metadata        map[string]string `json:"metadata"`
	ClientReference string            `json:"client_reference_id"`
	Description     string            `json:"description"`
	PaymentDetails  struct {
		OrderReference string `json:"order_reference"`
	} `json:"payment_details"`
}

func (l *labels) at(place Place) string {
	switch place {
	case clientReference:
		return l.ClientReference
	case description:
		return l.Description
	case orderReference:
		return l.PaymentDetails.OrderReference
	}
	key, _ := place.metadataKey()
	return l.Metadata[key]
}

func (l *labels) first(places Places) string {
	for _, place := range places {
		if value := l.at(place); value != "" {
			return value
		}
	}
	return ""
}

// own reads a place on the intent or its charge.
func (r *record) own(place Place) (value string) {
	if r.intent != nil {
		value = r.intent.at(place)
	}
	if value == "" && r.charge != nil {
		value = r.charge.at(place)
	}
	return value
}

// onSession reads a place on what the payment began with: its Checkout session, or the subscription that it is the first of.
func (r *record) onSession(place Place) (value string) {
	if r.session != nil {
		value = r.session.at(place)
	}
	if value == "" && r.startsSubscription() {
		value = r.invoice.Parent.Details.at(place)
	}
	return value
}

// orderRef also reports whether Stripe's search would find the payment by that reference. A session's
// metadata comes last, so that the result is the same whether or not the session had to be read.
func (r *record) orderRef(places Places) (ref string, searchable bool) {
	for _, place := range places {
		ref = r.own(place)
		if place == clientReference {
			ref = cmp.Or(r.onSession(place), r.link.OrderRef)
		}
		if ref != "" {
			_, searchable = place.metadataKey()
			return ref, searchable
		}
	}
	for _, place := range places {
		ref = r.onSession(place)
		if ref != "" {
			return ref, false
		}
	}
	if r.session != nil {
		return "", false
	}
	return r.link.OrderRef, false
}

// needsSession reports whether a Checkout session could change whose payment this is.
func (r *record) needsSession(s *Settings) bool {
	if r.intent == nil || r.session != nil || r.sessionSearched || r.subscriptionID() != "" && !r.startsSubscription() {
		return false
	}
	for place := range s.Only {
		if r.own(place) == "" {
			return true
		}
	}
	if r.link.OrderRef != "" {
		return false
	}
	first := slices.IndexFunc(s.OrderID, func(place Place) bool { return place == clientReference || r.own(place) != "" })
	return first < 0 || s.OrderID[first] == clientReference
}

func (r *record) excluded(only map[Place]string) bool {
	for place, want := range only {
		value := cmp.Or(r.own(place), r.onSession(place))
		if value == "" && r.invoice != nil {
			value = r.invoice.Parent.Details.at(place)
		}
		if value != want {
			return true
		}
	}
	return false
}
