package main

import (
	"io"
	"log"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestEachPlatformPullsItsOwnImage(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	tag := must(tagFor(strings.TrimPrefix(server.URL, "http://")+"/shop/payrecon", "1.2.0+build"))
	images := map[string]v1.Image{}
	for _, architecture := range architectures {
		images[architecture] = must(newImage([]byte(architecture), "1.2.0", architecture))
	}
	if err := push(tag, images); err != nil {
		t.Fatal(err)
	}
	for _, architecture := range architectures {
		pulled := must(remote.Image(tag, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: architecture})))
		rebuilt := must(newImage([]byte(architecture), "1.2.0", architecture))
		if err := validate.Image(pulled); err != nil || must(pulled.Digest()) != must(rebuilt.Digest()) {
			t.Errorf("%s: another image was pulled, or it is invalid: %v", architecture, err)
		}
	}
}

func TestARepositoryMustNameItsRegistry(t *testing.T) {
	for _, repository := range []string{"payrecon", "shop/payrecon", "registry.example/payrecon:1"} {
		if tag, err := tagFor(repository, "1"); err == nil {
			t.Errorf("%s: would push to %s", repository, tag.Name())
		}
	}
}
