package main

import (
	"io"
	"strings"
	"time"

	"payrecon/internal/config"
	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/repair"
)

func (j *job) openAccount(p config.Provider, memory func(name string) reconcile.Memory) (account reconcile.Account, err error) {
	account = j.config.Account(p)
	account.Memory = memory(p.Name + "/payouts")
	account.Provider, err = j.openProvider(p, memory(p.Name))
	if err != nil {
		return account, err
	}
	shopZone, err := time.LoadLocation(j.config.Orders.Timezone)
	if err != nil {
		return account, err
	}
	account.Fixer, err = repair.Open(account.Provider, p.Settings.Shared(), repair.Env{
		Account: p.Name, Dir: j.config.Dir, ShopZone: shopZone, Now: j.engine.Now,
	})
	if closer, ok := account.Fixer.(io.Closer); ok {
		j.closers = append(j.closers, closer)
	}
	return account, err
}

func (j *job) openProvider(p config.Provider, memory reconcile.Memory) (reconcile.Provider, error) {
	return p.Settings.Open(sources.Env{
		Name: p.Name, Dir: j.config.Dir, Location: j.config.Location, Settle: j.config.Settle, Horizon: j.config.Horizon,
		Now: j.engine.Now, Memory: memory, Log: j.engine.Log, Progress: j.progress.add, Pace: p.Pace,
	})
}

// accountNames maps the words by which an order may name its provider: the account's name, or its type. A type that several accounts share
// stands for any of them.
func accountNames(providers []config.Provider) map[string]string {
	names := map[string]string{}
	for _, p := range providers {
		if _, shared := names[p.Settings.Shared().Type]; shared {
			names[p.Settings.Shared().Type] = ""
		} else {
			names[p.Settings.Shared().Type] = p.Name
		}
	}
	for _, p := range providers {
		if name := strings.ToLower(p.Name); names[name] != "" || name != p.Settings.Shared().Type {
			names[name] = p.Name
		}
	}
	return names
}
