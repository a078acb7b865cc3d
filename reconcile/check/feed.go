package check

import (
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/parallel"
	"payrecon/reconcile/internal/times"
)

// Feed is one provider's part in a check of subscriptions or payouts.
type Feed struct {
	Account reconcile.Account
	// Request has an empty window if the provider is only to be asked for ids.
	Request reconcile.ListRequest
	// Fresh is the part of the request's window that is not being listed once more.
	Fresh reconcile.Window
	Read  Read
}

// Feeds has an entry for each account.
func Feeds(scope *Scope, topic reconcile.Topic, accounts []reconcile.Account, settle time.Duration) []*Feed {
	feeds := make([]*Feed, len(accounts))
	for i, account := range accounts {
		source := reconcile.Source{Topic: topic, Provider: account.Name}
		// A provider that has already failed in this run is one problem, and not one for each topic.
		f := &Feed{Account: account, Read: Read{Source: source, Void: scope.Refused[account.Name] != nil}}
		feeds[i] = f
		if !scope.Lists(account.Name) {
			continue
		}
		f.Request = scope.Request(source, settle)
		f.Fresh = f.Request.Window
		f.Read.Asked = f.Fresh
		f.Read.Cursor = f.Request.Cursor
		if scope.Relists(source) && !account.Provider.Abilities().FromFiles {
			f.Request.Window.From = times.Earlier(f.Fresh.From, scope.Coverage[source].Confirmed)
			f.Read.Relisted = scope.Now
		}
	}
	return feeds
}

// ReadFeeds reads from the providers that have not failed, all at once.
func ReadFeeds(feeds []*Feed, read func(i int, f *Feed) error) {
	parallel.Each(feeds, func(i int, f *Feed) {
		if !f.Read.Failed() {
			f.Read.Err = read(i, f)
		}
	})
}

// FailedFeed is a provider that could not be read and may be the one that is named, or nil.
func FailedFeed(feeds []*Feed, provider string) *Feed {
	if i := slices.IndexFunc(feeds, func(f *Feed) bool { return f.Read.Failed() && f.Account.MayBe(provider) }); i >= 0 {
		return feeds[i]
	}
	return nil
}

// Reads are those of the shop's side and of the feeds. If the shop's side failed, nothing that the feeds listed was judged.
func Reads(scope *Scope, topic reconcile.Topic, shopErr error, feeds []*Feed, settle time.Duration) []Read {
	shop := Read{Source: reconcile.Source{Topic: topic}, Err: shopErr}
	if !scope.ByKeys() {
		shop.Asked = scope.WindowOf(shop.Source, settle)
		shop.Covered = shop.Asked
	}
	reads := []Read{shop}
	for _, f := range feeds {
		read := f.Read
		read.Void = read.Void || shopErr != nil
		reads = append(reads, read)
	}
	return reads
}

// SourcesOf are the shop's side of a topic, and the accounts'.
func SourcesOf(topic reconcile.Topic, accounts []reconcile.Account) []reconcile.Source {
	sources := []reconcile.Source{{Topic: topic}}
	for _, account := range accounts {
		sources = append(sources, reconcile.Source{Topic: topic, Provider: account.Name})
	}
	return sources
}

// AccountsThat are those whose provider implements an optional interface.
func AccountsThat[Ability any](accounts []reconcile.Account) (able []reconcile.Account) {
	for _, account := range accounts {
		if _, ok := account.Provider.(Ability); ok {
			able = append(able, account)
		}
	}
	return able
}
