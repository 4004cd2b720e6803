// Package testbrowser drives headless Chromium, for the tests of the report and the workspace.
package testbrowser

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

var screenshots = flag.String("screenshots", "", "write pictures of the pages into this `folder`")

// A Tab is the one tab of a browser that lasts as long as its test. Its methods end the test if they fail.
type Tab struct {
	testing.TB
	// Ctx is the tab's context, for chromedp.
	Ctx context.Context
}

// New starts a browser.
func New(t testing.TB) Tab {
	testenv.Long(t) // a browser takes seconds to start
	options := []chromedp.ExecAllocatorOption{chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.WSURLReadTimeout(2 * time.Minute)}
	for name := range strings.FieldsSeq("headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync hide-scrollbars") {
		options = append(options, chromedp.Flag(name, true))
	}
	options = append(options, chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stop := context.WithTimeout(context.Background(), 8*time.Minute)
	ctx, quit := chromedp.NewExecAllocator(ctx, options...)
	ctx, shut := chromedp.NewContext(ctx)
	t.Cleanup(func() { shut(); quit(); stop() })
	return Tab{t, ctx}
}

// Do takes steps in order.
func (b Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.Ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

// Eval returns the value of a script as a string, once it is settled.
func (b Tab) Eval(script string) string {
	b.Helper()
	value, err := b.eval(script)
	if err != nil {
		b.Fatalf("%s: %v", script, err)
	}
	return value
}

func (b Tab) eval(script string) (string, error) {
	return chromedp.Run(b.Ctx, chromedp.Evaluate[string]("Promise.resolve("+script+").then(String)", chromedp.EvalAwaitPromise))
}

// Await waits until script gives want. It may fail meanwhile, as it does while a page is replaced.
func (b Tab) Await(script, want string) {
	b.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		got, err := b.eval(script)
		if got == want && err == nil {
			return
		}
		if time.Now().After(deadline) {
			page, _ := b.eval("document.body.innerText")
			b.Fatalf("%s = %q, %v; want %q. The page says:\n%.3000s", script, got, err, want, page)
		}
	}
}

// Click clicks on the first element that selector matches.
func (b Tab) Click(selector string) { b.Helper(); b.Do(chromedp.Click(chromedp.CSS(selector))) }

// Look sets the colour scheme, light or dark, and the width of the window.
func (b Tab) Look(scheme string, width int64) {
	b.Helper()
	media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
	_, err := chromedp.Call(b.Ctx, emulation.SetEmulatedMedia, media)
	testenv.Check(b, err)
	b.Do(chromedp.EmulateViewport(width, 900))
}

// Shoot saves a picture, if the flag -screenshots names a folder.
func (b Tab) Shoot(name string, capture chromedp.Action[[]byte]) {
	if *screenshots == "" {
		return
	}
	picture, err := chromedp.Run(b.Ctx, capture)
	testenv.Check(b, err)
	testenv.Check(b, os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o644))
}

// Text returns a script that gives the text of the first element that selector matches.
func Text(selector string) string {
	return fmt.Sprintf("document.querySelector(%q)?.textContent", selector)
}

// Texts returns one that gives the text of every such element, between bars.
func Texts(selector string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].map(e => e.textContent.trim()).join('|')", selector)
}

// Count returns one that counts them.
func Count(selector string) string {
	return fmt.Sprintf("document.querySelectorAll(%q).length", selector)
}
