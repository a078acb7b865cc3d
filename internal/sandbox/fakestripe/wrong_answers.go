package fakestripe

import (
	"net/http"
	"slices"
	"strings"
)

// More live keys, which the server accepts only behind the hook of MoreKeys.
const (
	// RolledKey opens the same account as LiveKey.
	RolledKey = "rk_live_sandboxRolledKey7171"
	// OtherAccountKey opens OtherAccount.
	OtherAccountKey = "rk_live_sandboxOtherAccountKey9090"
)

const otherAccountID = "acct_otherMerchant"

// OtherAccount returns the live account of another merchant.
func (s *Server) OtherAccount() *Account { return s.Connected(otherAccountID) }

// MoreKeys returns a hook that makes the server accept RolledKey and OtherAccountKey.
func (s *Server) MoreKeys() Hook {
	s.OtherAccount()
	return func(_ http.ResponseWriter, r *http.Request) bool {
		switch r.Header.Get("Authorization") {
		case "Bearer " + RolledKey:
			r.Header.Set("Authorization", "Bearer "+LiveKey)
		case "Bearer " + OtherAccountKey:
			r.Header.Set("Authorization", "Bearer "+LiveKey)
			r.Header.Set("Stripe-Account", otherAccountID)
		}
		return false
	}
}

// EmptyLists is a hook that answers every list and search with HTTP 200 and no objects. A request for one object is still served.
func EmptyLists(w http.ResponseWriter, r *http.Request) bool {
	path, isSearch := strings.CutSuffix(r.URL.Path, "/search")
	if !slices.ContainsFunc(resources, func(res resource) bool { return res.path == path }) {
		return false
	}
	object := "list"
	if isSearch {
		object = "search_result"
	}
	writeJSON(w, http.StatusOK, []byte(`{"object":"`+object+`","data":[],"has_more":false,"url":"`+r.URL.Path+`"}`))
	return true
}

// EmptyAt is EmptyLists for only the paths that end in the suffix, such as "/disputes" or "/search".
func EmptyAt(suffix string) Hook {
	return func(w http.ResponseWriter, r *http.Request) bool {
		return strings.HasSuffix(r.URL.Path, suffix) && EmptyLists(w, r)
	}
}
