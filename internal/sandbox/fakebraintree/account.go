package fakebraintree

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
)

const accountsPerPage = 20

// AddMerchantAccount adds one that has no payment. Any that a sale names exists without this.
func (s *Server) AddMerchantAccount(id, currency string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unused[id] = currency
}

// Hide leaves the payments and disputes of these merchant accounts, and of no others, out of every search.
// It stands for a key whose user has no access to them.
func (s *Server) Hide(merchantAccounts ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hidden = merchantAccounts
}

func (s *Server) hides(merchantAccount string) bool {
	return slices.Contains(s.hidden, merchantAccount)
}

func (s *Server) listMerchantAccounts(r *http.Request, authentic bool) Fault {
	if !authentic {
		return Fault{Status: http.StatusUnauthorized}
	}
	page, _ := strconv.Atoi(r.URL.Query().Get("page"))
	currencies := maps.Clone(s.unused)
	for _, t := range s.transactions {
		currencies[t.MerchantAccount] = t.Currency
	}
	delete(currencies, "")
	parts := []string{
		element("page-size", "integer", strconv.Itoa(accountsPerPage)), element("total-items", "integer", strconv.Itoa(len(currencies))),
	}
	for i, id := range slices.Sorted(maps.Keys(currencies)) {
		if i/accountsPerPage+1 == page {
			parts = append(parts, element("merchant-account", "", text("id", id), text("status", "active"), text("currency-iso-code", currencies[id])))
		}
	}
	return document(element("merchant-accounts", "collection", parts...))
}
