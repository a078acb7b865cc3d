package config

import (
	"fmt"
	"hash/crc32"
	"reflect"
	"slices"

	"payrecon/sources"
)

// selectingSettings decide which of a provider's payments count, or which order each names.
// Those of files are not among them: a file is read again whenever the way to read it changes.
var selectingSettings = []string{"only", "exclude", "merchant_accounts", "site_url", "order_id", "order_id_separator", "history", "refunds"}

// selectionDigest is a hash of the selectingSettings that are set. It is never zero.
func selectionDigest(settings sources.Settings) uint32 {
	var text []byte
	fields := reflect.Indirect(reflect.ValueOf(settings))
	for i := range fields.NumField() {
		name := fields.Type().Field(i).Tag.Get("yaml")
		if value := fields.Field(i); slices.Contains(selectingSettings, name) && !value.IsZero() {
			// A map is printed in the order of its keys.
			text = fmt.Appendf(text, "%s=%v\n", name, value.Interface())
		}
	}
	return crc32.ChecksumIEEE(text) | 1
}
