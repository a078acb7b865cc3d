package main

import (
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// A run that ends sooner than this shows no progress.
const progressAfter = 500 * time.Millisecond

// progress counts the records read, on a terminal only. Its spinner keeps turning while fixes are verified.
type progress struct {
	records atomic.Int64
	finish  func()
}

func newProgress(w io.Writer) *progress {
	p := &progress{finish: func() {}}
	if file, ok := w.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return p
	}
	done := make(chan struct{})
	var painter sync.WaitGroup
	painter.Go(func() {
		bar := progressbar.NewOptions64(-1, progressbar.OptionSetWriter(w), progressbar.OptionShowCount(), progressbar.OptionClearOnFinish(),
			progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionSetDescription("Reconciling; records read"))
		for wait := progressAfter; ; wait = 100 * time.Millisecond {
			select {
			case <-time.After(wait):
				_ = bar.Set64(p.records.Load()) // a terminal that is gone is no reason to stop
			case <-done:
				_ = bar.Clear()
				return
			}
		}
	})
	p.finish = sync.OnceFunc(func() {
		close(done)
		painter.Wait()
	})
	return p
}

func (p *progress) add(records int) { p.records.Add(int64(records)) }
