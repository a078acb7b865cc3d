package fakestripe

// Every payment names this buyer, so that tests can look for leaks.
const (
	CustomerName  = "Sandbox Buyer"
	CustomerEmail = "buyer@example.com"
	// ClientSecretMark is part of every intent's client_secret.
	ClientSecretMark = "_secret_"
)

// Option describes a new payment.
type Option func(*Payment)

// Order puts the id in metadata.order_id.
func Order(id string) Option { return Metadata("order_id", id) }

// Metadata sets a key on the intent and its charges, but not on a Checkout Session.
func Metadata(key, value string) Option { return func(p *Payment) { p.sale.Metadata[key] = value } }

// Customer sets the customer id.
func Customer(id string) Option { return func(p *Payment) { p.sale.Customer = nullable(id) } }

// Description sets the description of the intent and its charges.
func Description(text string) Option { return func(p *Payment) { p.description = nullable(text) } }

// Method sets the payment method type, such as sepa_debit. The default is card.
func Method(name string) Option { return func(p *Payment) { p.method = name } }

// Presented records what the buyer saw under Adaptive Pricing.
func Presented(amount int64, currency string) Option {
	return func(p *Payment) { p.sale.Presentment = &presentment{Amount: amount, Currency: currency} }
}

// Checkout pays through a Checkout Session, whose client_reference_id may be empty.
// As at Stripe, the intent exists only from the first attempt.
func Checkout(clientReferenceID string) Option {
	return func(p *Payment) { p.checkout().ClientReferenceID = nullable(clientReferenceID) }
}

// SessionMetadata pays through Checkout and sets a key on the session only.
func SessionMetadata(key, value string) Option {
	return func(p *Payment) { p.checkout().Metadata[key] = value }
}

// BareCharge makes charges that have no PaymentIntent.
func BareCharge() Option { return func(p *Payment) { p.isBare = true } }

// LostWebhooks records the payment's events but delivers none, until Payment.DeliverWebhooks.
func LostWebhooks() Option { return func(p *Payment) { p.losesWebhooks = true } }

// BeforeBasil makes a partial capture or a released hold create a refund, as API versions before 2025-03-31 did.
func BeforeBasil() Option { return func(p *Payment) { p.isBeforeBasil = true } }

func (p *Payment) checkout() *session {
	if p.session == nil {
		p.session = &session{sale: sale{Metadata: metadata{}}}
	}
	return p.session
}
