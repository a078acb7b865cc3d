package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"payrecon/internal/database"
	"payrecon/migrations"
	"payrecon/reconcile"
)

// Migrate brings the schema up to date in one transaction. It refuses a store from a newer release.
func (s *Store) Migrate(ctx context.Context) error {
	s.createPrivately()
	err := s.migrate(ctx)
	// When several processes create one SQLite file at the same moment, SQLite fails some of them at once, without its busy timeout.
	for tries := 0; isBusy(err) && tries < 100; tries++ {
		time.Sleep(20 * time.Millisecond)
		err = s.migrate(ctx)
	}
	if database.Misconfigured(err) {
		return &reconcile.SetupError{Reason: err.Error() + "; check the `store` setting"}
	}
	if err != nil {
		return err
	}
	s.restrictPermissions()
	return nil
}

func isBusy(err error) bool {
	e, ok := errors.AsType[*sqlite.Error](err)
	return ok && e.Code()&0xff == sqlite3.SQLITE_BUSY
}

// The pattern is valid, so there is no error.
var migrationFiles, _ = fs.Glob(migrations.Files, "*.sql")

func (s *Store) migrate(ctx context.Context) error {
	var version int
	err := s.read(ctx, "open", func(t tx) (err error) {
		version, err = s.version(t)
		return err
	})
	if err != nil || version == len(migrationFiles) {
		return err
	}
	return s.transact(ctx, "migrate", false, s.upgrade)
}

// version is how many steps have been applied.
func (s *Store) version(t tx) (version int, err error) {
	var tables int
	if err := t.get(&tables, s.findTable, "payrecon_schema"); err != nil || tables == 0 {
		return 0, err
	}
	if err := t.get(&version, "SELECT version FROM payrecon_schema"); err != nil || version <= len(migrationFiles) {
		return version, err
	}
	return 0, fmt.Errorf("it was written by a newer payrecon (format %d; this one reads up to %d) and is left as it is; upgrade payrecon", version, len(migrationFiles))
}

func (s *Store) upgrade(t tx) error {
	if s.lockSchema != "" {
		if err := t.exec(s.lockSchema); err != nil {
			return err
		}
	}
	if err := t.exec("CREATE TABLE IF NOT EXISTS payrecon_schema (version INTEGER NOT NULL);" +
		"INSERT INTO payrecon_schema SELECT 0 WHERE NOT EXISTS (SELECT 1 FROM payrecon_schema)"); err != nil {
		return err
	}
	version, err := s.version(t)
	if err != nil {
		return err
	}
	if version == 0 {
		if err := s.markFile(t, holdsNoErased); err != nil {
			return err
		}
	}
	for _, step := range migrationFiles[version:] {
		script, err := migrations.Files.ReadFile(step)
		if err == nil {
			_, err = t.ExecContext(t.ctx, strings.ReplaceAll(string(script), "BIGSERIAL", s.serial))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", step, err)
		}
	}
	return t.exec("UPDATE payrecon_schema SET version = ?", len(migrationFiles))
}
