package main

import (
	"archive/tar"
	"bytes"
	"encoding/pem"
	"fmt"
	"io"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// user is a number, because Kubernetes can verify runAsNonRoot only for a number.
const user = 65532

// file is a folder if its path ends in a slash.
type file struct {
	path    string
	mode    int64
	owner   int
	content []byte
}

// files are all that the image holds. The time zones are in the binary.
func files(binary []byte) []file {
	return []file{
		{path: "etc/", mode: 0o755},
		{path: "etc/group", mode: 0o644, content: fmt.Appendf(nil, "root:x:0:\npayrecon:x:%d:\n", user)},
		{path: "etc/passwd", mode: 0o644, content: fmt.Appendf(nil, "root:x:0:0::/:\npayrecon:x:%d:%[1]d::/var/lib/payrecon:\n", user)},
		// The default store would be beside the configuration. The user cannot write here, so no store can vanish with the container.
		{path: "etc/payrecon/", mode: 0o755},
		{path: "etc/ssl/", mode: 0o755},
		{path: "etc/ssl/certs/", mode: 0o755},
		{path: "etc/ssl/certs/ca-certificates.crt", mode: 0o644, content: certificates()},
		{path: "tmp/", mode: 0o1777},
		{path: "usr/", mode: 0o755},
		{path: "usr/local/", mode: 0o755},
		{path: "usr/local/bin/", mode: 0o755},
		{path: "usr/local/bin/payrecon", mode: 0o755, content: binary},
		{path: "var/", mode: 0o755},
		{path: "var/lib/", mode: 0o755},
		// A new Docker volume takes the owner of the folder that it is mounted on.
		{path: "var/lib/payrecon/", mode: 0o700, owner: user},
	}
}

// certificates are Mozilla's, and not those of the machine that builds, which may trust more.
func certificates() []byte {
	var all []byte
	for root := range bundle.Roots() {
		// A PEM file cannot say that an authority is trusted only in part.
		if root.Constraint == nil {
			all = append(all, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return all
}

func newLayer(files []file) (v1.Layer, error) {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, f := range files {
		header := &tar.Header{Typeflag: tar.TypeReg, Name: f.path, Mode: f.mode, Uid: f.owner, Gid: f.owner, Size: int64(len(f.content))}
		if strings.HasSuffix(f.path, "/") {
			header.Typeflag = tar.TypeDir
		}
		if err := w.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := w.Write(f.content); err != nil {
			return nil, err
		}
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithCompressedCaching)
}

// newImage holds no date, so that one commit always gives the same digest.
func newImage(binary []byte, version, architecture string) (v1.Image, error) {
	layer, err := newLayer(files(binary))
	if err != nil {
		return nil, err
	}
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: architecture, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			User:       fmt.Sprintf("%d:%[1]d", user),
			Env:        []string{"PATH=/usr/local/bin", "PAYRECON_CONFIG=/etc/payrecon/payrecon.yaml"},
			Entrypoint: []string{"/usr/local/bin/payrecon"},
			Cmd:        []string{"run"},
			WorkingDir: "/",
			Labels:     map[string]string{"org.opencontainers.image.title": "payrecon", "org.opencontainers.image.version": version},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}
