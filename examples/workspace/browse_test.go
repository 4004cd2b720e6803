package main

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/internal/test/testbrowser"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

func TestBrowserWithoutAKey(t *testing.T) {
	u := newUser(t)
	u.logIn(start(t, nil, nil))
	u.sees("#no-model", ".env", "ANTHROPIC_API_KEY")
	u.screen("welcome")
	for _, path := range []string{"/jobs", "/experiments", "/jobs/7"} {
		u.open(path)
		u.sees(".empty h1", "No")
		u.screen("empty-" + filepath.Base(path))
	}

	dir := testrepo.New(t, shop)
	u.open("/")
	u.send("#source", t.TempDir())
	u.sees("[role=alert]", "run git init there")
	u.screen("import-refused")
	u.Eval("document.querySelector('#source').value = ''")
	u.Do(chromedp.SendKeys(chromedp.CSS("#source"), dir+kb.Enter))
	u.at("/repos/1")
	u.screen("repo")

	u.Click(".tabs a:last-child")
	u.at("/repos/1/code/")
	u.sees(".prose", "See the prices", hostile)
	u.Await(`[...document.querySelectorAll('.prose :is(a, img)')].map(a => a.pathname).join()`, "/repos/1/code/shop/prices.py")
	u.screen("folder")
	u.Do(chromedp.KeyEvent("/"))
	u.send(":focus", "rounded")
	u.sees(".empty", "Nothing has “rounded”")
	u.Do(chromedp.NavigateBack())
	u.send("[name=q]", "DISCOUNT(")
	u.sees(".empty", "Nothing has")
	u.send("[name=q]", "discount(")
	u.sees(".match header", "shop/prices.py", "test_prices.py")
	u.screen("search")
	u.Do(chromedp.KeyEvent("jjk" + kb.Enter))
	u.at("/repos/1/code/shop/prices.py")
	u.Await(testbrowser.Text(":target .k"), "def")
	u.screen("file")
	u.Eval("history.back()")
	u.Await("location.search", "?q=discount%28")

	u.open("/repos/1")
	u.Do(chromedp.SendKeys(chromedp.CSS("#issue"), "discount(500, 10) gives 0 "+hostile), chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(chromedp.ModifierCtrl)))
	u.at("/jobs/1")
	u.sees("#suspects li:first-child", "discount", "shop/prices.py:4", "the issue", "percent // 10")
	u.sees("#task", hostile)
	u.sees("#next", "No model is set up")
	u.send("[name=model]", "groq:openai/gpt-oss-120b")
	u.sees("[role=alert]", "GROQ_API_KEY")
	u.screen("suspects-without-a-key")

	u.open("/repos/1")
	u.Click(".danger summary")
	u.Click(".danger button")
	u.at("/")
	u.open("/jobs/1")
	u.sees("main", "percent // 10", "has been removed")
	testrepo.Contains(t, testrepo.Read(t, dir)["shop/prices.py"], "discount")
}

func TestBrowserReadsTheExperiments(t *testing.T) {
	u := newUser(t)
	path := filepath.Join(t.TempDir(), "experiments.db")
	db, err := store.Open(t.Context(), path)
	testenv.Check(t, err)
	defer db.Close()
	u.logIn(start(t, nil, nil, "--db", path))
	u.Click("nav [href='/experiments']")
	u.sees(".empty", "no results yet")
	for i := range 3 {
		job := bench.Job{Suite: "sums", TaskID: fmt.Sprint(i), Model: "scripted", Scaffold: "codeact"}
		_, err := db.Save(t.Context(), bench.Result{Job: job, Verdict: bench.Verdict{Status: bench.Resolved}})
		testenv.Check(t, err)
	}
	u.Do(chromedp.Reload())
	u.sees(".leaderboard", "scripted")
	u.Await(testbrowser.Count(".blocks .mark"), "3") // so its script runs under the policy
	u.Shoot("experiments", chromedp.CaptureScreenshot())
	u.Click("header nav a")
	u.at("/")
}
