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

// checkOutputs finds before the run what would otherwise lose its report.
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
