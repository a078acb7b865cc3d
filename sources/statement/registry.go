package statement

import (
	"maps"
	"slices"
)

// byHeader is the value of `layout:` that has each file recognized by its header.
const byHeader = "auto"

const genericName = "generic"

var registry = map[string][]*Layout{
	genericName:       {generic, genericLedger},
	"stripe_payments": {stripePayments},
	"stripe_balance":  {stripeBalance, stripeBySource, stripeHistory, stripePayoutReport, stripePayouts},
	"shopify":         {shopify},
	"square":          {square},
	"sumup":           {sumup},
	"mollie":          {mollie},
}

// Register makes layouts available as `layout: name`, and to be recognized. Call it before any settings are opened.
func Register(name string, layouts ...*Layout) { registry[name] = layouts }

// layouts returns those to try on each file, in order.
func (s *Settings) layouts() ([]*Layout, error) {
	own := []*Layout{generic, genericLedger}
	if len(s.Types) > 0 || s.Columns[Type.String()] != "" {
		own = []*Layout{genericLedger}
	}
	switch s.Layout {
	case genericName:
		return own, nil
	case byHeader, "":
		// The user's own mapping comes first, so that it keeps its meaning for a file that a named layout could read too.
		layouts := own[:1:1]
		for _, name := range namedLayouts() {
			layouts = append(layouts, registry[name]...)
		}
		return append(layouts, own[1:]...), nil
	}
	layouts, ok := registry[s.Layout]
	if !ok {
		return nil, notOneOf("layout", s.Layout, append([]string{byHeader, genericName}, namedLayouts()...))
	}
	return layouts, nil
}

func namedLayouts() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(registry)), func(name string) bool { return name == genericName })
}

func nameOf(layout *Layout) string {
	for name, layouts := range registry {
		if slices.Contains(layouts, layout) {
			return name
		}
	}
	return genericName
}

// recognize finds a named layout whose header is one of the rows.
func recognize(rows [][]string) (name string, layout *Layout) {
	for _, name := range namedLayouts() {
		for _, layout := range registry[name] {
			p, err := newPlan(layout, &Options{})
			if err == nil && slices.ContainsFunc(rows, func(row []string) bool { return len(row) > 0 && len(p.locate(row, foldAll(row)).missing) == 0 }) {
				return name, layout
			}
		}
	}
	return "", nil
}
