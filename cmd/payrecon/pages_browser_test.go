package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"payrecon/internal/report/reporttest"
)

// chromium starts a browser that can reach nothing but loopback.
func chromium(t *testing.T) context.Context {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on the PATH; install it with .ci/install chromium")
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return ctx
}

func TestFinanceWorksACaseOfTheDemoInABrowser(t *testing.T) {
	w := newWorld(t)
	w.env["PAYRECON_USER"] = "finance@shop.example"
	ctx := chromium(t)
	links := w.startPagesForAll("demo", "--serve")
	entrance := links[0]
	// open takes steps that lead to another page, and returns the text that a person sees there.
	open := func(steps ...chromedp.Action[chromedp.Void]) string {
		t.Helper()
		must(chromedp.RunResponse(ctx, steps...))
		if wider := must(chromedp.Run(ctx, chromedp.Evaluate[int]("document.documentElement.scrollWidth - innerWidth"))); wider > 0 {
			t.Errorf("%s is %d pixels too wide for a phone", must(chromedp.Run(ctx, chromedp.Location())), wider)
		}
		return must(chromedp.Run(ctx, chromedp.Evaluate[string]("document.body.innerText")))
	}
	change := func(verb, reason string) string {
		return open(chromedp.Click(chromedp.CSS("input[value="+verb+"]")), chromedp.SendKeys(chromedp.CSS("textarea[name=reason]"), reason), chromedp.Click(chromedp.CSS(".change button")))
	}
	w.check(chromedp.Do(ctx, chromedp.EmulateViewport(390, 844)))

	contains(t, open(chromedp.Navigate("http://"+entrance.Host)), "Open the link")
	contains(t, open(chromedp.Navigate(entrance.String())), "At risk in EUR", "Complete")
	const linesOfALargeSum = `(() => {
		const figure = document.querySelector(".figures strong"), text = document.createRange()
		figure.textContent = "1,234,567,890.12"
		text.selectNodeContents(figure)
		return text.getClientRects().length + Math.max(0, figure.scrollWidth - figure.clientWidth)
	})()`
	equal(t, "the lines of a large sum, and the pixels that stick out", must(chromedp.Run(ctx, chromedp.Evaluate[int](linesOfALargeSum))), 1)
	equal(t, "the days in the chart", must(chromedp.Run(ctx, chromedp.Evaluate[int](`document.querySelectorAll(".chart rect").length`))), 29)
	contains(t, open(chromedp.SendKeys(chromedp.CSS("input[name=q]"), "1217\r")), "Amount mismatch", "EUR 10.00")
	contains(t, open(chromedp.Click(chromedp.CSS(".what a"))), "EUR 100.00", "EUR 90.00")
	contains(t, change("note", "Asked <b>sales</b>"), "finance@shop.example noted", "Asked <b>sales</b>")
	contains(t, change("accept", "A voucher"), "Accepted 1 case.", "EUR 10.00 at stake. A voucher")

	contains(t, open(chromedp.Navigate("http://"+entrance.Host+"/inbox")), "Refused", "Rejected")
	contains(t, open(chromedp.SendKeys(chromedp.CSS("input[name=q]"), "#2000\r")), "Order 2000", "Missed completion")
	open(chromedp.Click(chromedp.CSS(".what a")))
	contains(t, change("approve", "Still wanted"), "Approved the fix")
	w.until("the demo sends the fix", func() bool { return strings.Contains(open(chromedp.Reload()), "now reads paid") })

	open(chromedp.Click(chromedp.CSS(`.top a[href="/cases"]`)))
	w.check(chromedp.Do(ctx, chromedp.Click(chromedp.CSS("input[name=case]")), chromedp.KeyEvent("\t"), chromedp.KeyEvent("\r"), chromedp.KeyEvent("\t")))
	equal(t, "the field that Tab, Enter and Tab reach", must(chromedp.Run(ctx, chromedp.Evaluate[string]("document.activeElement.name"))), "verb")
	contains(t, change("assign", "Mine"), "Assigned 1 case.")
	w.check(chromedp.Do(ctx, chromedp.Click(chromedp.CSS("input[name=whole_page]"))))
	contains(t, change("snooze", "After the audit"), "Snoozed", "No cases here")

	contains(t, open(chromedp.Click(chromedp.CSS(`.top a[href="/closes"]`))), "November 2026", "Awaits a preparer")
	contains(t, open(chromedp.Click(chromedp.CSS(".close button"))), "Prepared by finance@shop.example")
	open(chromedp.Navigate(links[1].String()))
	open(chromedp.Click(chromedp.CSS(`.top a[href="/closes"]`)))
	contains(t, open(chromedp.Click(chromedp.CSS(".close .primary"))), "for good?")
	contains(t, open(chromedp.Click(chromedp.CSS("main button"))), "Approved by controller@shop.example")

	open(chromedp.Click(chromedp.CSS(`.top a[href="/runs"]`)))
	folder := t.TempDir()
	must(chromedp.Call(ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: folder, EventsEnabled: new(true),
	}))
	progress := chromedp.Events(ctx, browser.DownloadProgress)
	w.check(chromedp.Do(ctx, chromedp.Click(chromedp.CSS(`a[href="/report/xlsx"]`))))
	for event, err := range progress {
		w.check(err)
		if event.State != browser.DownloadProgressStateInProgress {
			break
		}
	}
	contains(t, reporttest.Sheets(t, must(os.ReadFile(must(filepath.Glob(filepath.Join(folder, "payrecon-*.xlsx")))[0])))["Open cases"], "Duplicate charge")
}
