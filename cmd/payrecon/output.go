package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"payrecon/internal/report"
	"payrecon/reconcile"
)

var fileWriters = map[string]func(io.Writer, *reconcile.Report, *time.Location) error{
	".csv":  report.CSV,
	".json": report.JSON,
}

func fileEndings() string { return strings.Join(slices.Sorted(maps.Keys(fileWriters)), ", ") }

// checkOutputs finds before the run what would otherwise lose its report.
func checkOutputs(paths []string) error {
	for _, path := range paths {
		if fileWriters[strings.ToLower(filepath.Ext(path))] == nil {
			return fmt.Errorf("--out %s: the name must end in one of %s", path, fileEndings())
		}
		if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
			return fmt.Errorf("--out %s: the folder %s does not exist", path, filepath.Dir(path))
		}
	}
	return nil
}

func writeOutputs(paths []string, r *reconcile.Report, zone *time.Location) (err error) {
	for _, path := range paths {
		write := fileWriters[strings.ToLower(filepath.Ext(path))]
		err = errors.Join(err, replaceFile(path, func(w io.Writer) error { return write(w, r, zone) }))
	}
	return err
}

// replaceFile never leaves half a file under the name, where it could be taken for a whole report.
func replaceFile(path string, write func(io.Writer) error) error {
	partial := fmt.Sprintf("%s.%d.partial", path, os.Getpid())
	file, err := os.Create(partial)
	if err == nil {
		defer os.Remove(partial)
		err = errors.Join(write(file), file.Close())
	}
	if err == nil {
		err = os.Rename(partial, path)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}
