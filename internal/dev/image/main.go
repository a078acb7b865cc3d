// Command image builds payrecon's container image without a Docker engine. `make image` runs it.
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

var architectures = []string{"amd64", "arm64"}

func main() {
	source := flag.String("source", ".", "the top of the repository")
	version := flag.String("version", "dev", "the version to stamp and to tag")
	repository := flag.String("push", "", "a repository to push to, such as registry.example/payrecon, instead of writing dist/payrecon-image.tar")
	flag.Parse()
	if err := run(*source, *version, *repository); err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func run(source, version, repository string) error {
	tag, err := tagFor(repository, version)
	if err != nil {
		return err
	}
	images := map[string]v1.Image{}
	for _, architecture := range architectures {
		fmt.Println("Building for linux/" + architecture)
		binary, err := compile(source, version, architecture)
		if err != nil {
			return err
		}
		images[architecture], err = newImage(binary, version, architecture)
		if err != nil {
			return err
		}
	}
	if repository != "" {
		fmt.Println("Pushing", tag)
		return push(tag, images)
	}
	path := filepath.Join(source, "dist", "payrecon-image.tar")
	fmt.Println("Writing", tag, "to", path)
	return save(path, tag, images)
}

// tagFor demands that a repository names its registry, so that nothing is pushed to a default one.
func tagFor(repository, version string) (name.Tag, error) {
	// A version may have a plus, and a tag may not.
	version = strings.ReplaceAll(version, "+", "-")
	if repository == "" {
		return name.NewTag("payrecon:" + version)
	}
	tag, err := name.NewTag(repository+":"+version, name.StrictValidation)
	if err != nil {
		return tag, fmt.Errorf("%w; name the registry and the repository without a tag, as in registry.example/payrecon", err)
	}
	return tag, nil
}

func compile(source, version, architecture string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "payrecon-image-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "payrecon")
	build := exec.Command("go", "build", "-trimpath", "-ldflags", "-s -w -X main.version="+version, "-o", binary, "./cmd/payrecon")
	build.Dir = source
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+architecture)
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return nil, fmt.Errorf("compile for %s: %w", architecture, err)
	}
	return os.ReadFile(binary)
}

// push uses the credentials that `docker login` has stored.
func push(tag name.Tag, images map[string]v1.Image) error {
	index := mutate.IndexMediaType(empty.Index, types.DockerManifestList)
	for _, architecture := range architectures {
		index = mutate.AppendManifests(index, mutate.IndexAddendum{
			Add:        images[architecture],
			Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: architecture}},
		})
	}
	return remote.WriteIndex(tag, index, remote.WithAuthFromKeychain(authn.DefaultKeychain))
}

// save tags each image with its architecture, as a tag in Docker's archive names only one. The plain tag is this machine's.
func save(path string, tag name.Tag, images map[string]v1.Image) error {
	tagged := map[name.Tag]v1.Image{}
	for architecture, image := range images {
		own, err := name.NewTag(tag.String() + "-" + architecture)
		if err != nil {
			return err
		}
		tagged[own] = image
		if architecture == runtime.GOARCH {
			tagged[tag] = image
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return tarball.MultiWriteToFile(path, tagged)
}
