package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"payrecon/internal/report"
)

func fileEndings() string {
	var endings []string
	for _, f := range report.Formats {
		endings = append(endings, "."+f.Name)
	}
	return strings.Join(endings, ", ")
}

// checkOutputs checks the --out paths before the run, so that a bad one does not lose the run's report.
func checkOutputs(paths []string) error {
	for _, path := range paths {
		if _, known := report.FormatOf(path); !known {
			return fmt.Errorf("--out %s: the name must end in one of %s", path, fileEndings())
		}
		if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
			return fmt.Errorf("--out %s: the folder %s does not exist", path, filepath.Dir(path))
		}
	}
	return nil
}

func writeOutputs(paths []string, d *report.Document) (err error) {
	for _, path := range paths {
		format, _ := report.FormatOf(path)
		err = errors.Join(err, replaceFile(path, func(w io.Writer) error { return format.Write(w, d) }))
	}
	return err
}

// replaceFile never leaves half a file under the name, where it could be taken for a whole report.
// A new file is its owner's alone, and one that exists keeps the permissions that it was given.
func replaceFile(path string, write func(io.Writer) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.partial")
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	defer os.Remove(file.Name())
	if old, err := os.Stat(path); err == nil {
		_ = file.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	err = errors.Join(write(file), file.Close())
	if err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}
