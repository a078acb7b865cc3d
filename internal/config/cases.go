package config

import "payrecon/reconcile"

// Cases says how people work cases.
type Cases struct {
	// SecondPersonAbove is, per currency, the most that one person may accept. Without it there is no limit.
	SecondPersonAbove map[string]reconcile.Amount `yaml:"second_person_above"`
}

// AcceptLimits checks cases.second_person_above. It returns nil if that is not set.
func (c *Config) AcceptLimits() (map[reconcile.Currency]reconcile.Amount, error) {
	if c.Cases.SecondPersonAbove == nil {
		return nil, nil
	}
	limits := map[reconcile.Currency]reconcile.Amount{}
	for code, limit := range c.Cases.SecondPersonAbove {
		currency, err := reconcile.ParseCurrency(code)
		_, twice := limits[currency]
		switch setting := c.root.At("cases.second_person_above." + code); {
		case err != nil:
			return nil, setting.Errorf("%w; write it as {EUR: 500, USD: 500}", err)
		case twice:
			return nil, setting.Errorf("%s is listed twice; keep one", currency)
		case limit.Negative():
			return nil, setting.Errorf("use a positive amount, or 0 to need a second person for any difference")
		}
		limits[currency] = limit
	}
	return limits, nil
}
