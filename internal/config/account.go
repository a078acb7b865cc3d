package config

import (
	"crypto/sha256"
	"encoding/binary"
	"reflect"
	"slices"
	"strings"

	"payrecon/reconcile"
	"payrecon/sources"
)

// Account is what the configuration alone says of a provider's account.
func (c *Config) Account(p Provider) reconcile.Account {
	moded, hasMode := p.Settings.(sources.Moded)
	shared := p.Settings.Shared()
	return reconcile.Account{
		Name: p.Name, Type: shared.Type, Credential: c.credential(p), TestMode: hasMode && moded.Mode() == sources.Test,
		FixNamesOrders: shared.Fix.Via == sources.Hook || shared.Fix.Via == sources.SQL, DueWithin: shared.DueWithin,
		Selection: selection(p.Settings),
	}
}

// credential digests the settings that say whose account a provider is, or is zero if it has none. Where a setting names the
// merchant, keys and addresses are left out, since a new one then opens the same account. The store keeps these 32 bits, which tell nothing of a key.
func (c *Config) credential(p Provider) uint32 {
	setting := func(name string) string {
		return strings.TrimSpace(c.root.At("providers." + p.Name + "." + name).Written())
	}
	merchant := setting("merchant_account") + setting("merchant_id") + setting("pos_id")
	parts := []string{merchant}
	if merchant == "" {
		parts = []string{setting("base_url"), setting("account"), setting("client_id")}
		// The secrets of the webhook and of the fix are the shop's.
		shops := appendSecrets(nil, reflect.ValueOf(p.Settings.Shared()))
		for _, value := range appendSecrets(nil, reflect.ValueOf(p.Settings)) {
			if !slices.Contains(shops, value) {
				parts = append(parts, string(value))
			}
		}
	}
	if strings.Join(parts, "") == "" {
		return 0
	}
	sum := sha256.Sum256([]byte(strings.Join(parts, "\n")))
	return binary.BigEndian.Uint32(sum[:]) | 1
}
