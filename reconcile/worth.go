package reconcile

// roughRates say about how many units of a currency are worth a euro or a dollar. Those that are not listed count as one.
// Stores hold the sizes that follow from them, so a change needs a migration.
var roughRates = map[float64][]Currency{
	0.00002: {"BTC"},
	0.0005:  {"ETH"},
	0.005:   {"BCH", "BNB", "LTC", "SOL", "XMR"},
	0.4:     {"BHD", "KWD", "OMR"},
	4:       {"AED", "BRL", "GEL", "ILS", "MYR", "PEN", "PLN", "QAR", "RON", "SAR", "TND"},
	10:      {"CNY", "DKK", "GHS", "HKD", "MAD", "NOK", "SEK"},
	30:      {"CZK", "EGP", "MXN", "THB", "TRY", "TWD", "UAH", "UYU", "ZAR"},
	100:     {"BDT", "DOP", "DZD", "INR", "ISK", "JPY", "KES", "PHP", "RSD", "RUB"},
	400:     {"AMD", "CRC", "HUF", "KZT", "LKR", "PKR", "XAF", "XOF"},
	1000:    {"ARS", "CLP", "IQD", "KRW", "NGN", "RWF"},
	4000:    {"COP", "KHR", "MNT", "PYG", "TZS", "UGX"},
	20000:   {"IDR", "LAK", "UZS", "VND"},
}

var roughRateOf = func() map[Currency]float64 {
	rates := map[Currency]float64{}
	for rate, currencies := range roughRates {
		for _, c := range currencies {
			rates[c] = rate
		}
	}
	return rates
}()

// Size ranks sums of different currencies: it is roughly their worth in cents. It is never shown, added or compared with a limit.
func (m Money) Size() int64 {
	cents := m.Amount.whole*100 + m.Amount.attos/(attosPerUnit/100)
	rate, listed := roughRateOf[m.Currency]
	switch {
	case !listed && m.Amount.whole < powersOfTen[maxWholeDigits]:
		return cents
	case !listed:
		rate = 1
	}
	units := float64(m.Amount.whole) + float64(m.Amount.attos)/attosPerUnit
	return int64(min(100*units/rate+0.5, 1e18))
}
