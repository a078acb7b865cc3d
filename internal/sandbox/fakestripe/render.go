package fakestripe

import (
	"fmt"
	"slices"
	"strings"
)

// links lists each kind's expandable fields and what they point to.
var links = map[kind][]struct {
	field string
	to    kind
}{
	kindIntent:  {{"latest_charge", kindCharge}},
	kindCharge:  {{"payment_intent", kindIntent}, {"refunds", kindRefund}, {"balance_transaction", kindMovement}},
	kindRefund:  {{"charge", kindCharge}, {"payment_intent", kindIntent}, {"balance_transaction", kindMovement}},
	kindDispute: {{"charge", kindCharge}, {"payment_intent", kindIntent}},
	kindReview:  {{"charge", kindCharge}, {"payment_intent", kindIntent}},
	kindSession: {{"payment_intent", kindIntent}},

	kindSubscription:   {{"latest_invoice", kindInvoice}},
	kindInvoice:        {{"parent.subscription_details.subscription", kindSubscription}, {"payments", kindInvoicePayment}},
	kindInvoicePayment: {{"invoice", kindInvoice}, {"payment.payment_intent", kindIntent}},
	kindPayout:         {{"reversed_by", kindPayout}},
	kindMovement:       {{field: "source"}},
}

// linker is an object that writes its own links.
type linker interface {
	appendLinks(out []byte, server *Server, expand expansion) []byte
}

// expansion is the tree of expand[] paths. A nil branch is not expanded.
type expansion map[string]expansion

// parseExpansion reads expand[] for a reply that is one object of the kind, or a list of them.
func parseExpansion(paths []string, of kind, isList bool) (expansion, *apiError) {
	const maxDepth = 4
	root := expansion{}
	for _, path := range paths {
		fields := strings.Split(path, ".")
		if len(fields) > maxDepth {
			return nil, badParam("expand", "You cannot expand more than 4 levels of a property. Property: "+path)
		}
		if !root.add(fields, of, isList) {
			return nil, badParam("expand", "This property cannot be expanded ("+path+").")
		}
	}
	return root, nil
}

func (e expansion) add(fields []string, of kind, isList bool) bool {
	if len(fields) == 0 {
		return true
	}
	if isList {
		return fields[0] == "data" && e.add(fields[1:], of, false)
	}
	for _, link := range links[of] {
		if path := strings.Split(link.field, "."); slices.Equal(path, fields[:min(len(path), len(fields))]) {
			if e[link.field] == nil {
				e[link.field] = expansion{}
			}
			return e[link.field].add(fields[len(path):], link.to, link.to == kindRefund || link.to == kindInvoicePayment)
		}
	}
	return false
}

// render appends the object's JSON: its cached plain fields, then its links.
func (s *Server) render(out []byte, o object, expand expansion) []byte {
	h := o.head()
	if h.cached == nil {
		encoded := marshal(o)
		h.cached = encoded[:len(encoded)-1]
	}
	out = append(out, h.cached...)
	if s.options.Pad {
		out = append(out, padding[h.Object]...)
	}
	if e, isEvent := o.(*event); isEvent {
		out = append(s.render(append(out, `,"data":{"object":`...), e.frozen, nil), '}')
	}
	if own, ok := o.(linker); ok {
		return append(own.appendLinks(out, s, expand), '}')
	}
	for _, link := range links[h.Object] {
		branch := expand[link.field]
		if link.to == kindRefund && branch == nil {
			continue // Stripe leaves a charge's refunds out unless asked.
		}
		out = append(append(append(out, `,"`...), link.field...), `":`...)
		if link.to == kindRefund {
			const embeddedLimit = 10
			refunds := newestFirst(h.payment.refundsOf(h.ID), embeddedLimit, nil)
			out = s.renderPage(out, "/v1/charges/"+h.ID+"/refunds", refunds, branch)
		} else {
			out = s.link(out, h.linked(link.to), branch)
		}
	}
	return append(out, '}')
}

// link appends the target's id, or the target itself if it is expanded.
func (s *Server) link(out []byte, target object, branch expansion) []byte {
	switch {
	case target == nil:
		return append(out, "null"...)
	case branch != nil:
		return s.render(out, target, branch)
	}
	return append(append(append(out, '"'), target.head().ID...), '"')
}

func (h *header) linked(to kind) object {
	switch {
	case to == kindIntent && h.intent != nil:
		return h.intent
	case to == kindCharge && h.charge != nil:
		return h.charge
	case to == kindMovement && h.moved != nil:
		return h.moved
	}
	return nil
}

type page struct {
	objects  []object
	hasMore  bool
	isSearch bool
}

// newestFirst takes a page from the end of objects, which are oldest first. A nil keep keeps all.
func newestFirst(objects []object, limit int, keep func(object) bool) page {
	var result page
	for _, o := range slices.Backward(objects) {
		if keep != nil && !keep(o) {
			continue
		}
		result.hasMore = len(result.objects) == limit
		if result.hasMore {
			break
		}
		result.objects = append(result.objects, o)
	}
	return result
}

func (s *Server) renderPage(out []byte, url string, p page, expand expansion) []byte {
	envelope := `"list"`
	if p.isSearch {
		var next nullable
		if p.hasMore {
			next = nullable(searchCursorPrefix + p.objects[len(p.objects)-1].head().ID)
		}
		envelope = `"search_result","next_page":` + string(marshal(next))
	}
	out = fmt.Appendf(out, `{"object":%s,"data":[`, envelope)
	for i, o := range p.objects {
		if i > 0 {
			out = append(out, ',')
		}
		out = s.render(out, o, expand)
	}
	return fmt.Appendf(out, `],"has_more":%t,"url":%q}`, p.hasMore, url)
}

// padding stands for the many small fields of Stripe's objects that reconciliation never reads.
var padding = map[kind]string{kindIntent: filler(22), kindCharge: filler(92)}

func filler(fields int) string {
	values := []string{`null`, `"not_applicable"`, `{"enabled":false}`, `null`}
	var text strings.Builder
	for i := range fields {
		fmt.Fprintf(&text, `,"unread_field_%02d":%s`, i, values[i%len(values)])
	}
	return text.String()
}
