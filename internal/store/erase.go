package store

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// SQLite overwrites what is deleted, but a row that it moved between pages earlier may have left a copy in a page's unused
// part. Only rewriting the file removes those. The file's user_version says whether it needs that.
const (
	mayHoldErased = 0 // as does every file that was written before deletions were overwritten
	holdsNoErased = 1

	// Writers wait while the file is rewritten.
	rewriteEvery = 24 * time.Hour
	// rewrittenUpTo is how far payloads had been erased when the file was last rewritten.
	rewrittenUpTo timestampName = "rewritten"
)

func (s *Store) markFile(t tx, version int) error {
	if s.file == "" {
		return nil
	}
	return t.exec(fmt.Sprintf("PRAGMA user_version = %d", version))
}

// finishErasing removes from a SQLite store's files what is left of the payloads that were erased up to a time.
func (s *Store) finishErasing(ctx context.Context, erasedUpTo time.Time) error {
	if s.file == "" {
		return nil
	}
	var (
		version int
		last    time.Time
	)
	err := s.read(ctx, "see whether the file holds erased data", func(t tx) (err error) {
		if err := t.get(&version, "PRAGMA user_version"); err != nil {
			return err
		}
		last, err = s.timestamp(t, rewrittenUpTo)
		return err
	})
	if err != nil || version == holdsNoErased {
		return err
	}
	if erasedUpTo.Sub(last).Abs() >= rewriteEvery {
		err = s.rewrite(ctx, erasedUpTo)
	}
	return errors.Join(err, s.truncateWAL(ctx))
}

func (s *Store) rewrite(ctx context.Context, erasedUpTo time.Time) error {
	// The attempt is recorded first, so that a rewrite which fails, as on a full disk, is not retried at once and does not block writers
	// again.
	err := s.transact(ctx, "note the rewrite", false, func(t tx) error { return s.saveTimestamp(t, rewrittenUpTo, erasedUpTo) })
	if err != nil {
		return err
	}
	if _, err := s.db.ExecContext(ctx, "VACUUM"); err != nil {
		return fmt.Errorf("store: rewrite the file without its erased data: %w", err)
	}
	return s.transact(ctx, "note the rewrite", false, func(t tx) error { return s.markFile(t, holdsNoErased) })
}

// truncateWAL removes old versions of pages from SQLite's write-ahead log. It blocks writers while it waits for readers, so it gives up
// during a long read. A later call, or closing the last connection, then truncates the log.
func (s *Store) truncateWAL(ctx context.Context) error {
	conn, err := s.db.Connx(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = conn.ExecContext(ctx, "PRAGMA busy_timeout = 1000; PRAGMA wal_checkpoint(TRUNCATE)")
	_, restoreErr := conn.ExecContext(context.WithoutCancel(ctx), "PRAGMA busy_timeout = "+sqliteBusyMillis)
	if err := errors.Join(err, restoreErr); err != nil {
		return fmt.Errorf("store: empty the log: %w", err)
	}
	return nil
}
