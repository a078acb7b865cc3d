// Package migrations holds the store's schema as numbered steps. A released step never changes.
// The SQL is PostgreSQL's, kept to what SQLite reads too, apart from BIGSERIAL.
package migrations

import "embed"

// Files sort in the order in which they apply. The schema's version is the number applied.
//
//go:embed *.sql
var Files embed.FS
