package setup

import (
	"context"
	"net/url"
	"strconv"
)

// WordPress holds the settings of a WooCommerce site that affect the configuration.
type WordPress struct {
	SiteURL string // blank if it could not be read
	// CancelMinutes is how long an order may stay unpaid before WooCommerce cancels it, or 0 if it never does.
	CancelMinutes int
}

// readWordPress assumes WooCommerce's defaults for what the database's user may not read.
func (s *schema) readWordPress(ctx context.Context, options *table) *WordPress {
	rows, _ := s.rows(ctx, "SELECT option_name, option_value FROM "+s.from(options)+
		" WHERE option_name IN ('siteurl', 'woocommerce_manage_stock', 'woocommerce_hold_stock_minutes')")
	values := map[string]string{"woocommerce_manage_stock": "yes", "woocommerce_hold_stock_minutes": "60"}
	for _, row := range rows {
		values[row[0].String] = row[1].String
	}
	var site WordPress
	// A password in the address must not reach the file.
	if address, err := url.Parse(values["siteurl"]); err == nil && address.Host != "" && address.User == nil {
		site.SiteURL = values["siteurl"]
	}
	if values["woocommerce_manage_stock"] == "yes" {
		minutes, _ := strconv.Atoi(values["woocommerce_hold_stock_minutes"]) // blank turns the limit off
		site.CancelMinutes = max(minutes, 0)
	}
	return &site
}

// RunMinutes is the time between runs, and also how long a change is left to settle. The two together take at most a third of
// the time before an order is canceled, which leaves room for the gateway's delay and for a run that fails.
func (w *WordPress) RunMinutes() int {
	for _, minutes := range []int{15, 10, 5, 3, 2} {
		if 6*minutes <= w.CancelMinutes {
			return minutes
		}
	}
	return 1
}

// SettleMinutes is never less than the gateway needs for a webhook that was not lost.
func (w *WordPress) SettleMinutes() int { return max(w.RunMinutes(), 4) }
