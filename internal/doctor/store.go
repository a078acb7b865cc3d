package doctor

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"payrecon/internal/checkup"
	"payrecon/internal/config"
	"payrecon/internal/report"
	"payrecon/internal/store"
	"payrecon/reconcile"
)

// StoreCheck is the name of the store's check.
const StoreCheck = checkup.Name("store")

// Store checks the store, and reports whether providers can read their memory from it.
func Store(ctx context.Context, c *config.Config, s *store.Store) (result checkup.Result, readable bool) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	where, remedy := "PostgreSQL", "check the URL in `store`, and that its user may create and change tables in a database of payrecon's own"
	if path, isFile := strings.CutPrefix(string(c.Store), "sqlite:"); isFile {
		where = "the SQLite file " + filepath.Base(path)
		remedy = "check the path in `store`, and that this user may write to the file and its folder"
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return StoreCheck.Of(writable(filepath.Dir(path)), "the first run creates "+where, "create the folder, let this user write to it, or correct `store`"), false
		}
	}
	switch condition, err := s.Examine(ctx); {
	case err != nil:
		return StoreCheck.Error(err, remedy), false
	case condition == store.Empty:
		return StoreCheck.Pass("%s; the first run creates the tables", where), false
	case condition == store.Outdated:
		return StoreCheck.Pass("%s; the next run upgrades the tables", where), false
	}
	switch unsent, err := s.Outbox(ctx); {
	case err != nil:
		return StoreCheck.Error(err, remedy), false
	case len(unsent) > 0:
		return StoreCheck.Warn("%s holds %s that could not be posted", where, report.Count(len(unsent), "Slack message")).
			WithRemedy("see to Slack's checks; the next run posts what waits"), true
	}
	return StoreCheck.Pass("%s is up to date and can be written", where), true
}

func writable(folder string) error {
	file, err := os.CreateTemp(folder, ".payrecon-doctor-")
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return &fs.PathError{Op: "create a file in", Path: folder, Err: failure.Err}
	} else if err != nil {
		return err
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

// NoMemory stands in for a store that has no tables yet, or cannot be read.
func NoMemory(string) reconcile.Memory { return noMemory{} }

type noMemory struct{}

func (noMemory) Remember(context.Context, []reconcile.Fact) error           { return nil }
func (noMemory) Recall(context.Context, []string) ([]reconcile.Fact, error) { return nil, nil }
