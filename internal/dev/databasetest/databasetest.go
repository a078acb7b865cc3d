// Package databasetest fills a database for a test.
package databasetest

import (
	"strings"
	"testing"

	"payrecon/internal/database"
	"payrecon/internal/secret"
)

// Load opens a database for the length of the test, and runs each statement of a script in it.
func Load(t testing.TB, databaseURL, script string) *database.DB {
	t.Helper()
	db, err := database.Open(secret.Value(databaseURL), "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	for start, at := 0, 0; at < len(script); {
		token := db.Dialect.NextToken(script[at:])
		at += len(token)
		if token != ";" && at < len(script) {
			continue
		}
		if statement := strings.TrimSpace(script[start:at]); statement != "" {
			if _, err := db.Exec(statement); err != nil {
				t.Fatalf("%s: %v", statement, err)
			}
		}
		start = at
	}
	return db
}
