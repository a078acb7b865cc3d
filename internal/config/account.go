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
		Name: p.Name, Type: shared.Type, Credential: c.credentialDigest(p), TestMode: hasMode && moded.Mode() == sources.Test,
		FixNamesOrders: shared.Fix.Via == sources.Hook || shared.Fix.Via == sources.SQL, DueWithin: shared.DueWithin,
		Selection: selectionDigest(p.Settings),
	}
}

// credentialDigest is a hash of the settings that identify a provider's account, or zero if there are none. If a setting names the
// merchant, keys and addresses are left out, since a new key then opens the same account. The store keeps only these 32 bits, which cannot
// reveal a key.
func (c *Config) credentialDigest(p Provider) uint32 {
	setting := func(name string) string {
		return strings.TrimSpace(c.root.At("providers." + p.Name + "." + name).Written())
	}
	merchant := setting("merchant_account") + setting("merchant_id") + setting("pos_id")
	parts := []string{merchant}
	if merchant == "" {
		parts = []string{setting("base_url"), setting("account"), setting("client_id")}
		// The secrets of the webhook and of the fix belong to the shop, and do not identify the account.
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
