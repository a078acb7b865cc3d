package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// line is one figure that a benchmark has shown.
type line struct{ what, figure string }

// pass is one run of a benchmark with one build of payrecon.
type pass struct {
	name      string
	shown     []line
	baselines int // how many were asked for
	// today is set while the earlier commit is measured. It is the pass to compare with.
	today *pass
}

// buildCommit builds payrecon as it was at a commit, and returns the program's path.
func (b *bench) buildCommit(commit string) string {
	source, archive := filepath.Join(b.dir, "before"), filepath.Join(b.dir, "before.tar")
	check(os.Mkdir(source, 0o700))
	output(exec.Command("git", "archive", "--output", archive, "--end-of-options", commit))
	output(exec.Command("tar", "-xf", archive, "-C", source))
	output(exec.Command("go", "build", "-C", source, "-o", "payrecon", "./cmd/payrecon"))
	return filepath.Join(source, "payrecon")
}

// repeatWith runs the benchmark that has just ended once more, with an earlier build.
// That build may lack a command or a setting, which ends only this pass.
func (b *bench) repeatWith(program string, each benchmark) {
	current, today := b.payrecon, b.pass
	b.payrecon, b.pass = program, pass{name: each.name, today: &today}
	defer func() {
		b.payrecon = current
		if failure := recover(); failure != nil {
			fmt.Printf("  the earlier commit cannot run this: %.300s\n", strings.Join(strings.Fields(fmt.Sprint(failure)), " "))
		}
	}()
	each.run(b)
}

// beside sets an earlier figure beside today's. The ratio is that of the numbers with which they begin.
func beside(before, today string) string {
	if before == today {
		return before + " in both"
	}
	var was, is float64
	_, notBefore := fmt.Sscanf(before, "%g", &was)
	_, notToday := fmt.Sscanf(today, "%g", &is)
	if notBefore != nil || notToday != nil || was == 0 {
		return fmt.Sprintf("%s -> %s", before, today)
	}
	return fmt.Sprintf("%s -> %s: %.2f×", before, today, is/was)
}

// once keeps what build returns under a name, so that data serve several benchmarks and both builds.
func once[T any](b *bench, name string, build func() T) T {
	if _, made := b.made[name]; !made {
		b.made[name] = build()
	}
	return b.made[name].(T)
}

// baseline measures something other than payrecon. The earlier commit's pass gets the same results, in the same order.
func baseline[T any](b *bench, measure func() T) T {
	b.pass.baselines++
	return once(b, fmt.Sprintf("baseline %d of %s", b.pass.baselines, b.pass.name), measure)
}
