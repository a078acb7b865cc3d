// Command bench measures the speed goals beside their baselines, in one run on one machine.
// Name benchmarks to run only those: go run ./internal/dev/bench files order
// With -before COMMIT, each benchmark then runs that commit's payrecon on the same data, and shows both figures.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"payrecon/internal/dev/testdb"
)

type benchmark struct {
	name string
	run  func(*bench)
}

var benchmarks = []benchmark{
	{"files", (*bench).files},
	{"bad-night", (*bench).badNight},
	{"shapes", (*bench).shapes},
	{"scale", (*bench).scale},
	{"history", (*bench).history},
	{"order", (*bench).oneOrder},
	{"cases", (*bench).cases},
	{"workbook", (*bench).workbook},
	{"stripe", (*bench).stripe},
	{"lookups", (*bench).lookups},
	{"adyen", (*bench).adyen},
	{"subscriptions", (*bench).subscriptions},
	{"payout", (*bench).payout},
	{"transfers", (*bench).transfers},
	{"bank-history", (*bench).bankHistory},
	{"inbox", (*bench).inbox},
	{"journal", (*bench).journal},
	{"shops", (*bench).shops},
	{"xlsx", (*bench).xlsx},
	{"inspect", (*bench).inspect},
	{"doctor", (*bench).doctor},
	{"init", (*bench).initialise},
	{"api", (*bench).api},
}

// bench is what the benchmarks share.
type bench struct {
	dir      string
	payrecon string
	postgres *testdb.Server
	servers  []*testdb.Server // all that were started
	rows     int
	repeats  int
	before   string // a commit, or empty
	made     map[string]any
	pass     pass
	missed   int
}

func main() {
	log.SetFlags(0)
	if len(os.Args) > 1 && os.Args[1] == measureArgument {
		os.Exit(measureChild(os.Args[2:]))
	}
	b := &bench{made: map[string]any{}}
	flag.IntVar(&b.rows, "rows", 1_000_000, "orders and statement rows")
	flag.IntVar(&b.repeats, "repeats", 5, "runs to take the median of")
	flag.StringVar(&b.before, "before", "", "a `commit` to measure as well")
	flag.Parse()
	for _, name := range flag.Args() {
		if !slices.ContainsFunc(benchmarks, func(known benchmark) bool { return known.name == name }) {
			log.Fatalf("there is no benchmark %q", name)
		}
	}
	b.runAll(flag.Args())
	if b.missed > 0 {
		log.Fatalf("\n%d goals were missed", b.missed)
	}
}

func (b *bench) runAll(names []string) {
	b.dir = must(os.MkdirTemp("", "payrecon-bench-"))
	defer os.RemoveAll(b.dir)
	b.payrecon = filepath.Join(b.dir, "payrecon")
	output(exec.Command("go", "build", "-o", b.payrecon, "./cmd/payrecon"))
	var earlier string
	if b.before != "" {
		earlier = b.buildCommit(b.before)
	}
	b.postgres = must(testdb.Start())
	b.servers = append(b.servers, b.postgres)
	defer func() {
		for _, server := range b.servers {
			server.Stop()
		}
	}()

	fmt.Printf("%d cores, %s, medians of %d runs\n", runtime.NumCPU(), runtime.Version(), b.repeats)
	for _, each := range benchmarks {
		if len(names) > 0 && !slices.Contains(names, each.name) {
			continue
		}
		fmt.Printf("\n%s\n", each.name)
		b.pass = pass{name: each.name}
		each.run(b)
		if earlier != "" {
			fmt.Printf("\n%s: %s -> today\n", each.name, b.before)
			b.repeatWith(earlier, each)
		}
	}
}

func (b *bench) show(what, figure string) { b.print(line{what, figure}, "") }

func (b *bench) print(l line, verdict string) {
	position := len(b.pass.shown)
	b.pass.shown = append(b.pass.shown, l)
	if today := b.pass.today; today != nil && position < len(today.shown) && today.shown[position].what == l.what {
		fmt.Printf("  %-58s %s\n", l.what, beside(l.figure, today.shown[position].figure))
		return
	}
	fmt.Printf("  %-58s %s%s\n", l.what, l.figure, verdict)
}

// atMost and atLeast print a figure beside its goal.
func (b *bench) atMost(what string, figure, limit float64) {
	b.goal(what, figure, "at most", limit, figure <= limit)
}

func (b *bench) atLeast(what string, figure, limit float64) {
	b.goal(what, figure, "at least", limit, figure >= limit)
}

func (b *bench) goal(what string, figure float64, bound string, limit float64, met bool) {
	verdict := "met"
	if !met {
		verdict = "MISSED"
	}
	if !met && b.pass.today == nil {
		b.missed++
	}
	b.print(line{what, fmt.Sprintf("%.3g", figure)}, fmt.Sprintf(" (%s %g: %s)", bound, limit, verdict))
}

// A benchmark that cannot run has nothing to recover to.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// expect stops the benchmark when a result is wrong, since the time of a wrong answer means nothing.
func expect[T comparable](what string, got, want T) {
	if got != want {
		panic(fmt.Sprintf("%s is %v, want %v", what, got, want))
	}
}

func run(args ...string) string { return output(exec.Command(args[0], args[1:]...)) }

func output(cmd *exec.Cmd) string {
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w: %s", cmd.Path, err, failed.Stderr)
	}
	check(err)
	return strings.TrimSpace(string(out))
}
