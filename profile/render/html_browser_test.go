//go:build integration

package render

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// A browser is headless Chromium. Its test fails if a page throws, breaks its policy or asks for anything.
type browser struct {
	testing.TB
	ctx context.Context
}

func startBrowser(tb testing.TB) *browser {
	tb.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		tb.Fatalf("these tests need chromium on PATH: %v", err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.WindowSize(1320, 900), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stopWaiting := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	var mu sync.Mutex
	var problems []string
	tb.Cleanup(func() {
		closeTab()
		stopBrowser()
		stopWaiting()
		mu.Lock()
		defer mu.Unlock()
		for _, problem := range problems {
			tb.Error(problem)
		}
	})
	orFatal(tb, chromedp.Listen(ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			problems = append(problems, "the page threw: "+e.ExceptionDetails.Exception.Description)
		case *cdplog.EventEntryAdded:
			problems = append(problems, "the browser logged: "+e.Entry.Text)
		case *network.EventRequestWillBeSent:
			if !strings.HasSuffix(e.Request.URL, "/report.html") {
				problems = append(problems, "the page asked for "+e.Request.URL)
			}
		}
	}))
	return &browser{tb, ctx}
}

func savePage(tb testing.TB, page []byte) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "report.html")
	orFatal(tb, os.WriteFile(path, page, 0o600))
	return (&url.URL{Scheme: "file", Path: path}).String()
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	orFatal(b, chromedp.Do(b.ctx, steps...))
}

func (b *browser) open(page []byte) {
	b.Helper()
	b.do(chromedp.Navigate(savePage(b, page)))
	b.expect(`document.querySelector('main').ariaBusy`, "false")
}

func (b *browser) click(selector string) {
	b.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b *browser) press(keys string) {
	b.Helper()
	b.do(chromedp.KeyEvent(keys))
}

func (b *browser) eval(expression string) string {
	b.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	orFatal(b, err)
	return result
}

// expect waits for an expression to have a value, since pages are drawn after their data is decoded.
func (b *browser) expect(expression, want string) {
	b.Helper()
	var got string
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if got = b.eval(expression); got == want {
			return
		}
	}
	b.Fatalf("%s\n got %q\nwant %q", expression, got, want)
}

// shows waits for the visible texts of the elements that match a selector.
func (b *browser) shows(selector string, want ...string) {
	b.Helper()
	texts := fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.innerText.replace(/\s+/g, ' ').trim()).join(' | ')`, selector)
	b.expect(texts, strings.Join(want, " | "))
}

func (b *browser) visit(address, title string) {
	b.Helper()
	b.eval(fmt.Sprintf("location.hash = %q", address))
	b.shows("h1", title)
}

// BenchmarkHTMLOpens measures, for 10,000 tables, the time from asking for the file until the overview is
// drawn and until the whole file is read, and then the time to show a table and to search all columns.
func BenchmarkHTMLOpens(b *testing.B) {
	r := largeReport(b, 10_000)
	started := time.Now()
	page := rendered(b, HTML, r)
	writing := time.Since(started)
	address, chromium := savePage(b, page), startBrowser(b)
	spent := map[string]time.Duration{}
	timed := func(name string, step func()) {
		start := time.Now()
		step()
		spent[name] += time.Since(start)
	}
	for b.Loop() {
		chromium.do(chromedp.Navigate("about:blank"))
		timed("whole-file", func() {
			chromium.do(chromedp.Navigate(address))
			chromium.shows("h1", "Lakehouse report")
		})
		chromium.expect(`performance.getEntriesByName('opened').length`, "1")
		drawn, err := time.ParseDuration(chromium.eval(`performance.getEntriesByName('opened')[0].startTime + 'ms'`))
		orFatal(b, err)
		spent["overview"] += drawn
		timed("table", func() { chromium.visit("table?id=prod:area_99.table_09899", "table_09899hive") })
		timed("search", func() {
			chromium.visit("tables?q=column_19+table_0999", "Tables")
			chromium.shows(".tally", "10 of 10,000 tables")
		})
	}
	for name, total := range spent {
		b.ReportMetric(float64(total.Milliseconds())/float64(b.N), name+"-ms")
	}
	b.ReportMetric(writing.Seconds(), "write-s")
	b.ReportMetric(float64(len(page))/1e6, "file-MB")
}
