package database

import (
	"database/sql"
	"strings"

	"payrecon/internal/secret"
)

// OpenOneTrip is a pool to PostgreSQL for single statements that return no rows. Each goes with its parameters in
// one message, and so needs no transaction, even through PgBouncer. Every []byte must be meant for a BYTEA.
func OpenOneTrip(location secret.Value) (*sql.DB, error) {
	c, err := newConnector(strings.TrimSpace(string(location)), clientVariables())
	if err != nil {
		return nil, err
	}
	c.config.BinaryParameters = true
	return sql.OpenDB(c), nil
}
