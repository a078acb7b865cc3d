package main

import (
	"bytes"
	"context"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"payrecon/internal/sandbox/demo"
)

const repositoryRoot = "../.."

var (
	fencedBlock  = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```")
	codeSpan     = regexp.MustCompile("`([^`]+)`")
	markdownLink = regexp.MustCompile(`\[([^]]*)\]\(([^)\s]+)\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor  = regexp.MustCompile(`[^\pL\pN _-]`)
	// A command starts a line, or follows a prompt, a crontab's times or xargs. It ends at a comment, a pipe or a redirection.
	commandInBlock = regexp.MustCompile(`(?m)(?:^ *|^\$ |^[\d*/ ]+|xargs )payrecon ([a-z].*?)(?: [#|>].*)?$`)
	shellWord      = regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)
	wordWithDigit  = regexp.MustCompile(`\S*\d\S*`)
)

// manualPages returns the text of each page by its path from the repository's root.
func manualPages(t *testing.T) map[string]string {
	t.Helper()
	root := os.DirFS(repositoryRoot)
	pages := map[string]string{}
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md"} {
		for _, path := range must(fs.Glob(root, pattern)) {
			pages[path] = string(must(fs.ReadFile(root, path)))
		}
	}
	contains(t, pages["README.md"], "# payrecon")
	return pages
}

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(page string) (anchors []string) {
	for _, match := range heading.FindAllStringSubmatch(fencedBlock.ReplaceAllString(page, ""), -1) {
		title := markdownLink.ReplaceAllString(match[1], "$1")
		title = notInAnchor.ReplaceAllString(strings.ToLower(title), "")
		anchors = append(anchors, strings.ReplaceAll(title, " ", "-"))
	}
	return anchors
}

func TestManualLinksResolveAndReachEveryPage(t *testing.T) {
	t.Parallel()
	pages := manualPages(t)
	linked := map[string]bool{"README.md": true}
	for path, page := range pages {
		prose := codeSpan.ReplaceAllString(fencedBlock.ReplaceAllString(page, ""), "")
		for _, match := range markdownLink.FindAllStringSubmatch(prose, -1) {
			link := must(url.Parse(match[2]))
			if link.IsAbs() {
				continue
			}
			target := path
			if link.Path != "" {
				target = filepath.ToSlash(filepath.Join(filepath.Dir(path), link.Path))
				linked[target] = true
			}
			if _, err := os.Stat(filepath.Join(repositoryRoot, target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", path, link)
			} else if link.Fragment != "" && !slices.Contains(anchorsOf(pages[target]), link.Fragment) {
				t.Errorf("%s links to %s, but that page has no such heading", path, link)
			}
		}
	}
	for path := range pages {
		if !linked[path] {
			t.Errorf("no page links to %s", path)
		}
	}
}

func argumentsOf(command string) []string {
	words := shellWord.FindAllString(command, -1)
	for i, word := range words {
		words[i] = strings.Trim(word, `"'`)
	}
	return words
}

func invoke(ctx context.Context, configPath string, now time.Time, args []string) outcome {
	var stdout, stderr bytes.Buffer
	a := app{
		stdin: strings.NewReader(""), stdout: &stdout, stderr: &stderr, now: func() time.Time { return now },
		lookupEnv: func(name string) (string, bool) { return configPath, name == "PAYRECON_CONFIG" },
	}
	code := a.main(ctx, args)
	return outcome{code, stdout.String(), stderr.String()}
}

// Without a configuration and with a canceled context, a command gets no further than its command line.
func TestManualNamesOnlyCommandsAndFlagsThatExist(t *testing.T) {
	t.Parallel()
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	absent := filepath.Join(t.TempDir(), "payrecon.yaml")
	usageFault := func(command string) string {
		fault, _, refused := strings.Cut(invoke(canceled, absent, time.Now(), argumentsOf(command)).stderr, "\nSee: payrecon")
		if !refused {
			return ""
		}
		return fault
	}
	contains(t, usageFault("run --dryrun"), "unknown flag")
	contains(t, usageFault("cases lst"), "unknown command")

	for path, page := range manualPages(t) {
		for _, block := range fencedBlock.FindAllStringSubmatch(page, -1) {
			for _, match := range commandInBlock.FindAllStringSubmatch(block[2], -1) {
				fault := usageFault(match[1])
				argumentsComeFromXargs := strings.HasPrefix(match[0], "xargs") && strings.Contains(fault, "arg(s)")
				if fault != "" && !argumentsComeFromXargs {
					t.Errorf("%s: payrecon %s: %s", path, match[1], fault)
				}
			}
		}
		// A sentence may name a command without the arguments that it needs.
		for _, span := range codeSpan.FindAllStringSubmatch(fencedBlock.ReplaceAllString(page, ""), -1) {
			command, isCommand := strings.CutPrefix(span[1], "payrecon ")
			if !isCommand {
				continue
			}
			if fault := usageFault(command); strings.Contains(fault, "unknown") {
				t.Errorf("%s: payrecon %s: %s", path, command, fault)
			}
		}
	}
}

// step is a command of the manual, and the lines that the manual shows of its output.
type step struct {
	command string
	shown   []string
}

func stepsOf(page string) (steps []step) {
	for _, block := range fencedBlock.FindAllStringSubmatch(page, -1) {
		language, text := block[1], block[2]
		if language != "sh" && language != "console" {
			continue
		}
		for line := range strings.Lines(text) {
			if match := commandInBlock.FindStringSubmatch(line); match != nil {
				steps = append(steps, step{command: match[1]})
			} else if language == "console" && strings.TrimSpace(line) != "…" {
				last := &steps[len(steps)-1]
				last.shown = append(last.shown, line)
			}
		}
	}
	return steps
}

// wordingOf leaves out figures, ids, dates and alignment, which change with the demo's data and the day.
func wordingOf(line string) string {
	return strings.Join(strings.Fields(wordWithDigit.ReplaceAllString(line, "#")), " ")
}

// follow runs a page's commands in order, with their files in dir, and compares what they print with what the page shows.
func follow(t *testing.T, path, dir string, run func(args ...string) outcome) {
	t.Helper()
	steps := stepsOf(string(must(os.ReadFile(filepath.Join(repositoryRoot, path)))))
	if len(steps) == 0 {
		t.Errorf("%s has no command", path)
	}
	for _, s := range steps {
		args := argumentsOf(s.command)
		// The shop is configured already, and a server does not end. Both commands have tests of their own.
		if args[0] == "init" || args[0] == "serve" {
			continue
		}
		if i := slices.Index(args, "--out"); i >= 0 {
			args[i+1] = filepath.Join(dir, args[i+1])
		}
		got := run(args...)
		output := strings.ReplaceAll(got.stdout+got.stderr, dir+string(filepath.Separator), "")
		if got.code != exitComplete {
			t.Fatalf("%s: payrecon %s exits %d:\n%s", path, s.command, got.code, output)
		}
		var printed []string
		for line := range strings.Lines(output) {
			printed = append(printed, wordingOf(line))
		}
		for _, line := range s.shown {
			if !slices.Contains(printed, wordingOf(line)) {
				t.Errorf("%s shows a line that payrecon %s does not print:\n%s\nIt prints:\n%s", path, s.command, line, output)
			}
		}
	}
}

func TestManualWalkthroughRunsAndPrintsWhatItShows(t *testing.T) {
	t.Parallel()
	dir, now := t.TempDir(), instant("2027-01-04 06:00")
	shop := must(demo.Start(t.Context(), dir, func() time.Time { return now }))
	defer shop.Close()
	if err := shop.CatchUp(t.Context(), now); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"README.md", "docs/getting-started.md", "docs/morning.md", "docs/production.md"} {
		follow(t, path, dir, func(args ...string) outcome { return invoke(t.Context(), shop.ConfigPath, now, args) })
	}
}

// The demo's shop has only a week of bank statements, so it has no month to close.
func TestManualClosesAMonthAsItShows(t *testing.T) {
	w := newWorld(t)
	w.clock.Store(instant("2027-01-04 06:00").Unix())
	w.sell("1001", "2026-11-20 12:00", 10000).Refund(instant("2026-12-10 10:00"), 1500)
	w.sell("1002", "2026-12-20 12:00", 20000)
	follow(t, "docs/month.md", w.dir, w.command)
}
