package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// usage is the cost of one whole process.
type usage struct {
	Wall time.Duration
	CPU  time.Duration // without that of a database server
	MiB  int64
}

func (u usage) String() string {
	return fmt.Sprintf("%.3f s, %d MiB, %.2f s of CPU", u.Wall.Seconds(), u.MiB, u.CPU.Seconds())
}

func (u usage) milliseconds() float64 { return u.Wall.Seconds() * 1000 }

func (u usage) timesAsLongAs(other usage) float64    { return u.Wall.Seconds() / other.Wall.Seconds() }
func (u usage) timesTheMemoryOf(other usage) float64 { return float64(u.MiB) / float64(other.MiB) }

// A process inherits its parent's peak memory, so each command is started by a fresh, small copy of this program.
const measureArgument = "-measure"

// measureChild runs args[1:] with its output in the file args[0], and prints its usage.
func measureChild(args []string) int {
	cmd := exec.Command(args[1], args[2:]...)
	cmd.Stdout = must(os.Create(args[0]))
	cmd.Stderr = os.Stderr
	syscall.Sync() // or it would wait for the disk to take what the contender before it wrote
	started := time.Now()
	if err := cmd.Run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10
	if runtime.GOOS == "darwin" {
		peak >>= 10
	}
	cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	check(json.NewEncoder(os.Stdout).Encode(usage{Wall: time.Since(started), CPU: cpu, MiB: peak}))
	return 0
}

func (b *bench) outputFile() string { return filepath.Join(b.dir, "output") }

// measure runs a command in dir. Its output is then in outputFile.
func (b *bench) measure(dir string, args ...string) (u usage) {
	cmd := exec.Command(must(os.Executable()), append([]string{measureArgument, b.outputFile()}, args...)...)
	cmd.Dir = dir
	check(json.Unmarshal([]byte(output(cmd)), &u))
	return u
}

// medians runs the contenders in turn, so that a busy moment hits them all alike.
func (b *bench) medians(contenders ...func() usage) []usage {
	samples := make([][]usage, len(contenders))
	for range b.repeats {
		for i, contender := range contenders {
			samples[i] = append(samples[i], contender())
		}
	}
	medians := make([]usage, len(contenders))
	for i, runs := range samples {
		slices.SortFunc(runs, func(a, b usage) int { return cmp.Compare(a.MiB, b.MiB) })
		medians[i].MiB = runs[len(runs)/2].MiB
		slices.SortFunc(runs, func(a, b usage) int { return cmp.Compare(a.Wall, b.Wall) })
		medians[i].Wall = runs[len(runs)/2].Wall
		slices.SortFunc(runs, func(a, b usage) int { return cmp.Compare(a.CPU, b.CPU) })
		medians[i].CPU = runs[len(runs)/2].CPU
	}
	return medians
}

// baseline marks a contender that is not payrecon.
func (b *bench) baseline(contender func() usage) func() usage {
	return func() usage { return baseline(b, contender) }
}

// counts are those of the report in outputFile.
type counts struct{ Orders, Payments, Matched, Mismatched, Unchecked int }

func (b *bench) counts() counts { return printed[struct{ Counts counts }](b).Counts }

// printed decodes the JSON in outputFile.
func printed[T any](b *bench) (value T) {
	check(json.Unmarshal(must(os.ReadFile(b.outputFile())), &value))
	return value
}

// job is a folder with a payrecon.yaml.
type job struct {
	*bench
	dir string
}

func (b *bench) newJob(configuration string) job {
	j := job{b, must(os.MkdirTemp(b.dir, "job-"))}
	check(os.WriteFile(filepath.Join(j.dir, "payrecon.yaml"), []byte(configuration), 0o600))
	return j
}

func (j job) command(args ...string) usage {
	return j.measure(j.dir, append([]string{j.payrecon, "--format", "json"}, args...)...)
}

// firstRun starts from an empty store.
func (j job) firstRun(args ...string) usage {
	j.emptyStore()
	return j.command(append([]string{"run"}, args...)...)
}

func (j job) emptyStore() {
	for _, path := range must(filepath.Glob(filepath.Join(j.dir, "payrecon.db*"))) {
		check(os.Remove(path))
	}
}
