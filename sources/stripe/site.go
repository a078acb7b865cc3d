package stripe

import "strings"

// ofAnotherSite reports whether the payment's order number belongs to another WordPress site, where it means another order.
// Such a payment is not excluded: the shop itself may have moved to a new address.
func (r *record) ofAnotherSite(siteURL string) bool {
	named := r.own("metadata.site_url")
	return siteURL != "" && named != "" && bareSite(named) != bareSite(siteURL)
}

// bareSite drops what WordPress varies from one request to the next.
func bareSite(address string) string {
	site := strings.ToLower(strings.TrimSpace(address))
	for _, prefix := range []string{"https://", "http://", "www."} {
		site = strings.TrimPrefix(site, prefix)
	}
	return strings.TrimSuffix(site, "/")
}
