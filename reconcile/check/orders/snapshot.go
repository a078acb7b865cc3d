package orders

import (
	"context"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/compare"
	"payrecon/reconcile/internal/times"
	"payrecon/reconcile/match"
)

// snapshot is one reading of both sides: the records, and what is known to be missing from them. It lasts for one check.
type snapshot struct {
	settings *check.Settings
	scope    *check.Scope
	shop     reconcile.Shop
	now      time.Time
	context  compare.Context

	records   *match.Set
	notes     map[match.Node]*note
	providers []*provider
	store     Store
	history   *history
	words     knownWords

	// historic has the ids of the old orders that share a case, and earliest is the start of all that runs have judged.
	historic map[string]bool
	earliest time.Time
	// links join payments to orders that they do not name. linkOf has the index of each payment's.
	links  []reconcile.Link
	linkOf map[reconcile.Keyed]int

	// withdrawn are the cases' payments that no file holds any more, although the files cover their time.
	withdrawn map[reconcile.Keyed]bool

	// parted has, for each number that was used again, a payment of the earlier order.
	parted map[string]match.Node

	askedShop askedKeys
	// bystanders are the groups that a look-up brought along, and that nothing asked for.
	bystanders []match.Node
	// halt is why nothing can be judged.
	halt *check.Halt
	// storeErr ends the check, as any failure of the store does.
	storeErr error
}

// provider is what the snapshot has seen of one account.
type provider struct {
	account   reconcile.Account
	abilities reconcile.Abilities
	siblings  []string
	lookup    func(context.Context, []reconcile.Query) (reconcile.Answer, error) // the provider's, or its listing's

	// asked is the window that was to be listed. listing is set once it was.
	asked     reconcile.Window
	listing   *reconcile.Listing
	relisted  time.Time
	rechecked reconcile.Window
	// A group created from this time on needs no look-up while it agrees.
	since time.Time

	// paysOldOrders is set only for a new credential that has shown no payment; see checkNewKeys.
	paysOldOrders reconcile.Reply

	// dataEnd is that of its latest answer.
	dataEnd time.Time
	caveats caveats

	askedKeys askedKeys
	// askedLives has, for each reference, the life of its orders when it was last asked.
	askedLives map[string]reconcile.Window
	err        error
}

// note is what the snapshot knows of a record beyond the record itself.
type note struct {
	cases  []*reconcile.Case
	watch  *watch
	doubts []doubt
	// postponed is set when the providers were not asked about the group, for lack of time.
	postponed bool
}

type doubt struct {
	reconcile.Doubt
	from *provider
}

func (c *Checker) newSnapshot(scope *check.Scope, before state) *snapshot {
	s := &snapshot{
		settings: &c.Settings, scope: scope, shop: c.Shop, store: c.Store, now: scope.Now,
		records: &match.Set{}, notes: map[match.Node]*note{}, history: newHistory(c.Memory, before.HasHistory), words: before.Words,
		parted: map[string]match.Node{}, historic: historicOrders(before.Watches), earliest: times.Earlier(before.Earliest, scope.Coverage[shopSource].Since),
	}
	s.context = compare.Context{Now: s.now, EarlierOrder: s.history.earlierOrderOf, RowsOf: s.rowsOf}
	for _, account := range c.Accounts {
		p := &provider{
			account: account, abilities: account.Provider.Abilities(), siblings: siblingsOf(account, c.Accounts),
			lookup: account.Provider.Lookup, since: times.Never, err: scope.Refused[account.Name], askedLives: map[string]reconcile.Window{},
		}
		s.providers = append(s.providers, p)
		s.context.Accounts = append(s.context.Accounts, compare.Account{Name: account.Name, Siblings: p.siblings, RoughTimes: p.abilities.FromFiles || p.abilities.RoughTimes})
	}
	return s
}

// siblingsOf are the other live accounts at the same company.
func siblingsOf(account reconcile.Account, accounts []reconcile.Account) (names []string) {
	for _, other := range accounts {
		if other.Type == account.Type && other.Name != account.Name && !other.Provider.Abilities().FromFiles {
			names = append(names, other.Name)
		}
	}
	return names
}

func (p *provider) name() string { return p.account.Name }

// mayBe reports whether a row that names this provider, or none, could have its money here.
func (p *provider) mayBe(named string) bool {
	return p.account.MayBe(named) || slices.Contains(p.siblings, named)
}

// provider returns nil for one that is no longer configured.
func (s *snapshot) provider(name string) *provider {
	if i := slices.IndexFunc(s.providers, func(p *provider) bool { return p.name() == name }); i >= 0 {
		return s.providers[i]
	}
	return nil
}

func (s *snapshot) note(n match.Node) *note {
	if s.notes[n] == nil {
		s.notes[n] = &note{}
		s.records.Mark(n, match.Noted)
		s.records.Touch(n)
	}
	return s.notes[n]
}

// notesOf joins the notes of a group's records.
func (s *snapshot) notesOf(g *match.Group) (all note) {
	for _, n := range g.Noted {
		one := s.notes[n]
		all.cases = append(all.cases, one.cases...)
		all.doubts = append(all.doubts, one.doubts...)
		all.postponed = all.postponed || one.postponed
		if all.watch == nil {
			all.watch = one.watch
		}
	}
	return all
}

// load reads a group and sums it. It is safe for concurrent use.
func (s *snapshot) load(root match.Node, c *compare.Comparison) {
	s.records.Load(root, &c.Group)
	c.Count(&s.context)
}

// locate finds a record of the group that a case or a watch is about.
func (s *snapshot) locate(orderIDs []string, provider string, paymentIDs []string) match.Node {
	for _, id := range orderIDs {
		if n := s.records.FindOrder(id); n != match.None {
			return n
		}
	}
	for _, from := range [...]string{provider, ""} {
		for _, id := range paymentIDs {
			if n := s.records.FindPayment(from, id); n != match.None {
				return n
			}
		}
	}
	return match.None
}

// concerns reports whether a provider could have money for the group.
func (s *snapshot) concerns(p *provider, g *match.Group) bool {
	for row := range g.AllRows {
		if p.mayBe(row.Provider) && (row.Provider != "" || !row.Excluded) {
			return true
		}
	}
	return g.HasPaymentAt(p.name()) || len(s.history.formerPaymentIDs(g, p)) > 0
}

// concernsUnlisted reports whether a provider that cannot list could have money for the group.
func (s *snapshot) concernsUnlisted(g *match.Group) bool {
	return slices.ContainsFunc(s.providers, func(p *provider) bool { return !p.abilities.Lists && s.concerns(p, g) })
}

// unreadable returns a provider that failed and could have money for the group, or nil.
func (s *snapshot) unreadable(g *match.Group) *provider {
	for _, p := range s.providers {
		if p.err != nil && s.concerns(p, g) {
			return p
		}
	}
	return nil
}

// life is the group's, without a date that lies far ahead. That is a mistake, and says nothing of when the order was paid.
func (s *snapshot) life(g *match.Group) (created, changed time.Time) {
	created, changed = g.Life()
	if changed.Sub(s.now) <= times.Day {
		return created, changed
	}
	if created.Sub(s.now) > times.Day {
		return time.Time{}, time.Time{}
	}
	return created, created
}

// haltOn keeps the first reason to halt.
func (s *snapshot) haltOn(halt *check.Halt) {
	if s.halt == nil {
		s.halt = halt
	}
}

func shopFailure(err error) *check.Halt { return &check.Halt{Source: shopSource.String(), Err: err} }

func (s *snapshot) stopped() bool { return s.halt != nil || s.storeErr != nil }

func (s *snapshot) anyFailed() bool {
	return s.halt != nil || slices.ContainsFunc(s.providers, func(p *provider) bool { return p.err != nil })
}

// checkClock goes by the providers' time from now on, if this machine's clock is a little ahead.
func (s *snapshot) checkClock() {
	accounts := make([]reconcile.Account, len(s.providers))
	for i, p := range s.providers {
		accounts[i] = p.account
	}
	ahead, halt := check.Clock(accounts)
	s.haltOn(halt)
	s.now = s.scope.Now.Add(-ahead)
	s.context.Now = s.now
}
