package fakestripe

import "strconv"

// textField returns the value that filters and searches compare; empty stands for null.
func textField(o object, name string) string {
	switch name {
	case "payment_intent", "charge":
		if target := o.head().linked(kind(name)); target != nil {
			return target.head().ID
		}
		return ""
	case "created":
		return strconv.FormatInt(o.head().Created, 10)
	}
	if filterable, ok := o.(interface{ field(name string) string }); ok {
		return filterable.field(name)
	}
	return ""
}

func (s *sale) meta(key string) string { return s.Metadata[key] }

func (s *sale) saleField(name, status string, amount int64) string {
	switch name {
	case "status":
		return status
	case "amount":
		return strconv.FormatInt(amount, 10)
	case "currency":
		return s.Currency
	case "customer":
		return string(s.Customer)
	}
	return ""
}

func (i *intent) field(name string) string { return i.saleField(name, i.Status, i.Amount) }

func (s *session) field(name string) string {
	if name == "subscription" {
		return string(s.Subscription)
	}
	return s.saleField(name, s.Status, s.AmountTotal)
}

func (c *charge) field(name string) string {
	switch name {
	case "disputed":
		return strconv.FormatBool(c.Disputed)
	case "refunded":
		return strconv.FormatBool(c.Refunded)
	}
	return c.saleField(name, c.Status, c.Amount)
}

func (e *event) field(name string) string {
	if name == "delivery_success" {
		return strconv.FormatBool(e.PendingWebhooks == 0)
	}
	return e.Type
}
