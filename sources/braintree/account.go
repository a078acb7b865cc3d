package braintree

import (
	"context"
	"encoding/xml"
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"payrecon/reconcile"
	"payrecon/sources"
)

const cannotListAccounts = "the key may not view merchant accounts, so one that is hidden from it would not be noticed; " +
	"allow that, or name the shop's in merchant_accounts"

type merchantAccount struct {
	ID       string             `xml:"id"`
	Status   string             `xml:"status"`
	Currency reconcile.Currency `xml:"currency-iso-code"`
}

// accountAccess is what is known about the key's access to the shop's merchant accounts.
// A search leaves out, without an error, the accounts that the key's user may not see.
type accountAccess struct {
	// empty are the accounts in which no search finds a payment. Each is unused, or hidden from the key.
	empty []merchantAccount
	// listRefused is set if the key's role may not list the accounts.
	listRefused bool
}

// checkAccounts searches the shop's merchant accounts for any payment, except those that are known to have one.
// It fails for a name in merchant_accounts that Braintree shows no trace of.
func (p *Provider) checkAccounts(ctx context.Context, withPayments map[string]bool) (accountAccess, error) {
	accounts, err := p.merchantAccounts(ctx)
	if err != nil && !sources.Withheld(err) {
		return accountAccess{}, err
	}
	ids := slices.Clone(p.settings.MerchantAccounts)
	access := accountAccess{listRefused: err != nil && len(ids) == 0}
	if len(ids) == 0 {
		for _, account := range accounts {
			if account.Status == "active" {
				ids = append(ids, account.ID)
			}
		}
	}
	emptyIDs, err := p.withoutPayments(ctx, slices.DeleteFunc(ids, func(id string) bool { return withPayments[id] }))
	if err != nil {
		return accountAccess{}, err
	}
	for _, id := range emptyIDs {
		i := slices.IndexFunc(accounts, func(a merchantAccount) bool { return a.ID == id })
		if i < 0 {
			return accountAccess{}, &reconcile.SetupError{Reason: fmt.Sprintf("providers.%s.merchant_accounts: Braintree shows the key neither an account %q "+
				"nor a payment in it; check the spelling, and that the key's user has access to it and may view merchant accounts", p.env.Name, id)}
		}
		access.empty = append(access.empty, accounts[i])
	}
	return access, nil
}

func (p *Provider) merchantAccounts(ctx context.Context) (all []merchantAccount, _ error) {
	for page := 1; ; page++ {
		var reply struct {
			XMLName  xml.Name          `xml:"merchant-accounts"`
			Total    int               `xml:"total-items"`
			Accounts []merchantAccount `xml:"merchant-account"`
		}
		request := sources.Request{Path: "/merchant_accounts/", Query: url.Values{"page": {strconv.Itoa(page)}}}
		err := p.gateway.ReadWith(ctx, request, func(body []byte) error {
			reply.Accounts = nil // a retry must not add to what a broken reply left
			return xml.Unmarshal(body, &reply)
		})
		if err != nil {
			return nil, fmt.Errorf("list merchant accounts: %w", err)
		}
		all = append(all, reply.Accounts...)
		if len(reply.Accounts) == 0 || len(all) >= reply.Total {
			return all, nil
		}
	}
}

// withoutPayments returns the accounts in which a search finds no payment of any age.
func (p *Provider) withoutPayments(ctx context.Context, accountIDs []string) ([]string, error) {
	batches := slices.Collect(slices.Chunk(accountIDs, searchesPerRequest))
	found, err := sources.Each(ctx, batches, func(ctx context.Context, ids []string) (empty []string, _ error) {
		inputs := make([]criteria, len(ids))
		for i, id := range ids {
			inputs[i].MerchantAccount.Is = id
		}
		pages, err := p.search(ctx, paymentIDs, "", inputs...)
		for i, page := range pages {
			if len(page.Edges) == 0 {
				empty = append(empty, ids[i])
			}
		}
		return empty, err
	})
	return slices.Concat(found...), err
}

func (a merchantAccount) emptyReason() string {
	return "the key finds no payment at all in merchant account " + a.ID +
		"; give the key's user access to it, or if the shop does not use it, name only those that it does in merchant_accounts"
}

func (a accountAccess) notes() (notes []string) {
	if a.listRefused {
		notes = append(notes, cannotListAccounts)
	}
	for _, account := range a.empty {
		notes = append(notes, account.emptyReason())
	}
	return notes
}

// doubts say that the queries' money may be in an empty account. An account takes only its own currency.
func (a accountAccess) doubts(queries []int) (doubts []reconcile.Doubt) {
	for _, query := range queries {
		for _, account := range a.empty {
			doubts = append(doubts, reconcile.Doubt{Query: query, Currency: account.Currency, Reason: account.emptyReason()})
		}
	}
	return doubts
}
