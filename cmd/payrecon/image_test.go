package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/x509"
	"debug/elf"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"payrecon/internal/dev/testdb"
	"payrecon/internal/sandbox"
)

var imageArchive = flag.String("image", "", "the archive that `make image` wrote; `make image-test` gives it")

// image is one of the archive's, unpacked.
type image struct {
	root   string
	Config struct {
		User            string
		Env, Entrypoint []string
	}
}

// eachInTar visits the entries of an archive.
func eachInTar(r io.Reader, visit func(*tar.Header, []byte)) {
	for archive := tar.NewReader(r); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		visit(must(header, err), must(io.ReadAll(archive)))
	}
}

// unpackImage reads the archive as `docker load` does, without the library that wrote it.
func (w *world) unpackImage(architecture string) *image {
	if *imageArchive == "" {
		w.Skip("make image-test runs this")
	}
	files := map[string][]byte{}
	eachInTar(bytes.NewReader(must(os.ReadFile(*imageArchive))), func(h *tar.Header, content []byte) { files[h.Name] = content })
	type entry struct {
		Config           string
		RepoTags, Layers []string
	}
	var manifest []entry
	w.check(json.Unmarshal(files["manifest.json"], &manifest))
	chosen := manifest[slices.IndexFunc(manifest, func(e entry) bool { return strings.Contains(strings.Join(e.RepoTags, " "), "-"+architecture) })]
	im := &image{root: w.TempDir()}
	w.check(json.Unmarshal(files[chosen.Config], im))
	for _, layer := range chosen.Layers {
		eachInTar(must(gzip.NewReader(bytes.NewReader(files[layer]))), func(h *tar.Header, content []byte) {
			// Unpacked, every file belongs to whoever runs the test, so the permissions are checked here.
			if h.Uid == 0 && h.Mode>>2&1 == 0 || h.Uid == 0 && h.Mode>>6&1 != h.Mode&1 {
				w.Errorf("%s has the mode %o, which keeps the image's user out", h.Name, h.Mode)
			}
			if h.Typeflag == tar.TypeDir {
				w.check(os.Mkdir(filepath.Join(im.root, h.Name), 0o700))
			} else {
				w.check(os.WriteFile(filepath.Join(im.root, h.Name), content, h.FileInfo().Mode()))
			}
		})
	}
	return im
}

// runInImage starts the entrypoint as the image's user and as process 1, with a read-only root, an empty /tmp and the world's folder as /etc/payrecon.
func (w *world) runInImage(im *image, env []string, args ...string) *process {
	for _, mountPoint := range []string{"proc", "dev"} {
		w.check(os.MkdirAll(filepath.Join(im.root, mountPoint), 0o700))
	}
	uid, gid, _ := strings.Cut(im.Config.User, ":")
	container := []string{
		"--unshare-user", "--uid", uid, "--gid", gid, "--unshare-pid", "--as-pid-1", "--die-with-parent", "--cap-drop", "ALL", "--chdir", "/",
		"--ro-bind", im.root, "/", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--ro-bind", w.dir, "/etc/payrecon",
	}
	p := &process{Cmd: exec.CommandContext(w.Context(), "bwrap", slices.Concat(container, im.Config.Entrypoint, args)...)}
	p.Env = slices.Concat(im.Config.Env, env)
	p.Stdout = &p.stdout
	p.Stderr = &p.stderr
	w.check(p.Start())
	return p
}

func TestImageHasBothArchitecturesAndCertificates(t *testing.T) {
	w := newWorld(t)
	for architecture, machine := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
		im := w.unpackImage(architecture)
		equal(t, "the user", im.Config.User, "65532:65532")
		binary := must(elf.NewFile(bytes.NewReader(must(os.ReadFile(filepath.Join(im.root, im.Config.Entrypoint[0]))))))
		equal(t, "the machine", binary.Machine, machine)
		equal(t, "the shared libraries", len(must(binary.ImportedLibraries())), 0)
		roots := must(os.ReadFile(filepath.Join(im.root, "etc/ssl/certs/ca-certificates.crt")))
		if !x509.NewCertPool().AppendCertsFromPEM(roots) || bytes.Count(roots, []byte("BEGIN CERTIFICATE")) < 100 {
			t.Errorf("%s: the certificates are missing", architecture)
		}
	}
}

func TestImageRunsTheDemo(t *testing.T) {
	w := newWorld(t)
	out := w.runInImage(w.unpackImage(runtime.GOARCH), nil, "demo").wait()
	equal(t, "the exit code, with "+out.stderr, out.code, exitComplete)
	contains(t, out.stdout, "fixed", "What Slack received")
}

func TestImageRunsTheCronJob(t *testing.T) {
	w := newWorld(t)
	im := w.unpackImage(runtime.GOARCH)
	var cronJob struct {
		Spec struct {
			JobTemplate struct {
				Spec struct {
					Template struct {
						Spec struct{ Containers []struct{ Args []string } }
					}
				}
			} `yaml:"jobTemplate"`
		}
	}
	w.check(yaml.Unmarshal(must(os.ReadFile("../../deploy/kubernetes/cronjob.yaml")), &cronJob))
	args := cronJob.Spec.JobTemplate.Spec.Template.Spec.Containers[0].Args

	w.clock.Store(time.Now().Unix())
	w.loseWebhooks("1042")
	w.settings += "\ntimezone: Europe/Warsaw"
	w.write("payrecon.yaml", w.configuration())
	env := []string{"KUBERNETES_SERVICE_HOST=127.0.0.1", "STORE=" + testdb.Postgres(t)}
	for _, name := range []string{"SHOP_URL", "STRIPE_KEY", "SLACK_TOKEN"} {
		env = append(env, name+"="+w.env[name])
	}
	out := w.runInImage(im, env, args...).wait()
	equal(t, "the exit code", out.code, exitComplete)
	equal(t, "the log", out.stderr, "")
	equal(t, "the order", w.state("1042"), sandbox.Paid)
	contains(t, w.lastSummary(), "1 fixed")
}
