package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"payrecon/internal/database"
)

// writeMany is write for a bulk write of about this many rows. On SQLite it enlarges the cache to hold their indexes, and checkpoints the
// write-ahead log afterwards in the background. The rows are durable before that checkpoint.
func (s *Store) writeMany(ctx context.Context, doing string, rows int, work func(tx) error) error {
	if s.db.Dialect != database.SQLite {
		return s.write(ctx, doing, work)
	}
	const cacheKiB, logPages = 2000, 1000 // SQLite's defaults
	err := s.write(ctx, doing, func(t tx) error {
		if err := t.exec(fmt.Sprintf("PRAGMA cache_size = -%d; PRAGMA wal_autocheckpoint = %d", cacheKiB+rows/8, logPages+rows/2)); err != nil {
			return err
		}
		return work(t)
	})
	if err == nil && rows > logPages {
		// If this fails, a later commit or closing the database checkpoints the log.
		s.background.Go(func() {
			_, _ = s.db.ExecContext(context.WithoutCancel(ctx), "PRAGMA shrink_memory; PRAGMA wal_checkpoint(PASSIVE)")
		})
	}
	return err
}

// insertAll inserts the items with a statement that has %s in place of its rows. values appends one item's parameters.
// It is called for the next items while the database stores the previous ones.
func insertAll[T any](t tx, statement string, items []T, values func([]any, T) []any) (err error) {
	const itemsAhead = 500
	encode := func(items []T) <-chan []any {
		encoded := make(chan []any, 1)
		go func() {
			var args []any
			for i, item := range items {
				args = values(args, item)
				if i == 0 {
					args = slices.Grow(args, len(args)*len(items))
				}
			}
			encoded <- args
		}()
		return encoded
	}
	insert := inserter{tx: t, statement: statement, rowsPrepared: 1}
	// SQLite inserts many rows faster in one statement, but compiling a long statement pays off only for a large write.
	if len(items) >= 500 {
		insert.rowsPrepared = 20
	}
	for next := encode(items[:min(len(items), itemsAhead)]); len(items) > 0 && err == nil; {
		args, rows := <-next, min(len(items), itemsAhead)
		items = items[rows:]
		next = encode(items[:min(len(items), itemsAhead)])
		if err = insert.rows(args, len(args)/rows); err != nil {
			<-next
		}
	}
	return err
}

type inserter struct {
	tx
	statement    string
	prepared     *sql.Stmt // closed with the transaction
	rowsPrepared int
}

func (in *inserter) rows(args []any, width int) (err error) {
	query := func(rows int) string {
		return in.Rebind(fmt.Sprintf(in.statement, strings.Repeat(",("+placeholders(width)+")", rows)[1:]))
	}
	// PostgreSQL would name a prepared statement, and behind PgBouncer the name outlives the transaction
	// on a connection that other clients share.
	if some := in.rowsPrepared * width; in.dialect == database.SQLite && len(args) >= some {
		if in.prepared == nil {
			// An error ends the whole transaction, so SQLite need not keep the means to undo one statement.
			in.prepared, err = in.PrepareContext(in.ctx, strings.Replace(query(in.rowsPrepared), "INSERT", "INSERT OR FAIL", 1))
		}
		// The driver starts a goroutine for every statement with a cancellable context, so none is passed. Cancelling the transaction
		// still stops the write.
		for ctx := context.WithoutCancel(in.ctx); len(args) >= some && err == nil; args = args[some:] {
			_, err = in.prepared.ExecContext(ctx, args[:some]...)
		}
	}
	if len(args) > 0 && err == nil {
		_, err = in.ExecContext(in.ctx, query(len(args)/width), args...)
	}
	return err
}
