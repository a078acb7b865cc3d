package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by `make dist`. Without it, Go's own stamp of the commit stands in.
var version string

func release() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(version, info.Main.Version)
	}
	return version
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			build := struct {
				Version  string `json:"version"`
				Go       string `json:"go"`
				Platform string `json:"platform"`
			}{release(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
			if a.format == formatJSON {
				return writeJSON(a.stdout, build)
			}
			_, err := fmt.Fprintf(a.stdout, "payrecon %s (%s, %s)\n", build.Version, build.Go, build.Platform)
			return err
		},
	}
}
