package sandboxtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/sandbox"
)

// gatherings are the ways in which code calls meet with each of xs, all at once.
// The value of each is the list of the results.
var gatherings = []struct {
	needs, source string // needs names what asyncio must have
}{
	{"", "await asyncio.gather(meet(0), meet(a=1), *[meet(x) for x in xs[2:]])"},
	{"", "from asyncio import gather\nalias = meet\nawait gather(*(alias(x) for x in xs), return_exceptions=True)"},
	{"", "await asyncio.gather(*map(meet, xs))"},
	{"", "async def one(x): return await meet(x)\nawait asyncio.gather(*map(one, xs))"},
	{"", "tasks = [meet(x) for x in xs]\nassert len(tasks)\nawait asyncio.gather(*tasks)"},
	{"", "tasks = []\nfor x in xs: tasks.append(meet(x))\nawait asyncio.gather(*tasks)"},
	{"", "tasks = [asyncio.create_task(meet(x)) for x in xs]\n[await task for task in tasks]"},
	{"", "await asyncio.gather(*[asyncio.wait_for(meet(x), 60) for x in xs])"},
	{"", "done, _ = await asyncio.wait([meet(x) for x in xs])\nsorted(task.result() for task in done)"},
	{"", "sorted([await task for task in asyncio.as_completed([meet(x) for x in xs])])"},
	{"", "async def main(): return await asyncio.gather(*[meet(x) for x in xs])\nasyncio.run(main())"},
	{"", "loop = asyncio.get_event_loop()\nawait asyncio.gather(*[loop.run_in_executor(None, meet, x) for x in xs])"},
	{"to_thread", "await asyncio.gather(*[asyncio.to_thread(meet, x) for x in xs])"},
	{"to_thread", "async def main(): return await asyncio.gather(*[asyncio.to_thread(meet, x) for x in xs])\nasyncio.run(main())"},
	{"TaskGroup", "async with asyncio.TaskGroup() as group:\n    tasks = [group.create_task(meet(x)) for x in xs]\n[task.result() for task in tasks]"},
}

func testAsyncio(b box) {
	same := identity("same")
	b.sub("loaded only when used", func(b box) {
		b.value("import sys\nsame(1), {'asyncio', 'concurrent'} & set(sys.modules)", "(1, set())", same)
	})

	const n = 40 // more than the threads of asyncio's own executor, on any machine
	b.value("import asyncio\nxs = list(range(40))", "")
	want := b.exec("xs").Value
	var sources []string
	for _, g := range gatherings {
		if g.needs == "" || b.exec("asyncio."+g.needs).Status == sandbox.OK {
			sources = append(sources, g.source)
		}
	}

	b.sub("overlap", func(b box) {
		for _, source := range sources {
			b.value(source, want, meeting(n))
		}
	})

	b.sub("suspension", func(b box) {
		for _, source := range sources {
			r := b.resume(b.suspends(source, unready(meeting(1))), meeting(n))
			b.expect(r, r.Value == want, "the value of xs from\n%s", source)

			b.suspends(source, unready(meeting(1)))
			var calls []string
			r = b.exec("await asyncio.sleep(0.01); await asyncio.sleep(0.01)", recorder("meet", &calls))
			b.expect(r, r.Status == sandbox.OK && r.Output == "" && r.Variables == sandbox.Kept && calls == nil, "no trace of\n%s\ncalls: %q", source, calls)
		}
	})

	b.sub("timeouts wait while suspended", func(b box) {
		for _, source := range []string{"await asyncio.wait_for(same(1), limit)", "asyncio.run(asyncio.wait_for(same(1), limit))"} {
			var r sandbox.Result
			for limit := 300 * time.Millisecond; limit < 20*time.Second && r.Value == ""; limit *= 3 {
				b.value(fmt.Sprint("limit = ", limit.Seconds()), "")
				parked := b.suspends(source, unready(same))
				time.Sleep(limit + 100*time.Millisecond)
				r = b.resume(parked, same)
			}
			b.equal(r.Value, "1")
		}
	})

	b.sub("order", func(b box) {
		var calls, want []string
		for i := range 200 {
			want = append(want, fmt.Sprintf(`{"a":%d}`, i))
		}
		b.value("len(await asyncio.gather(*[echo(i) for i in range(200)]))", "200", recorder("echo", &calls))
		b.equal(calls, want)
	})

	b.sub("results stay results", func(b box) {
		for source, want := range map[string]string{
			"await same(1), same(2)":                                                                           "(1, 2)",
			"await same({'k': 1})['k']":                                                                        "1",
			"asyncio.run(same(1))":                                                                             "1",
			"got = same([1])\ngot, await got":                                                                  "([1], [1])",
			"got = [same({}), same(None)]\ngot, await asyncio.gather(*got)":                                    "([{}, None], [{}, None])",
			"def helper(): return same(1) + 1\nawait asyncio.gather(helper())":                                 "[2]",
			"def run(x): return x + 1\nawait asyncio.sleep(0, run(same(1)))":                                   "2",
			"async def own(same): return await same(0, 5)\nawait own(asyncio.sleep)":                           "5",
			"import functools\n@functools.wraps(same)\nasync def twice(x): return 2 * same(x)\nawait twice(2)": "4",
		} {
			b.value(source, want, same)
		}
		b.ends(b.exec("await asyncio.gather([asyncio.ensure_future(asyncio.sleep(0))])"), sandbox.Failed, "TypeError")
	})

	b.sub("errors", func(b box) {
		fail := parallel(function("fail", func(context.Context, json.RawMessage) (json.RawMessage, error) {
			return nil, errors.New("no luck")
		}))
		b.value("await asyncio.gather(fail(), same(1), return_exceptions=True)", "[ToolError('no luck'), 1]", fail, same)
		r := b.ends(b.exec("async def one():\n    return await fail()\nawait asyncio.gather(one())", fail), sandbox.Failed, "\nToolError: no luck")
		b.contains(r.Error, "line 2, in one\n    return await fail()\n")
		b.expect(r, strings.Count(r.Error, "File ") == 2, "only the code's own frames")
	})

	// A model that tries a failed step again would otherwise have each call made twice.
	b.sub("a failed step leaves no tasks", func(b box) {
		const late = "go = None\nasync def late():\n    while not go: await asyncio.sleep(0)\n    mail(1)\nasync def bad(): raise ValueError\n"
		const later = "go = True\nfor _ in range(5): await asyncio.sleep(0)"
		var calls []string
		mail := recorder("mail", &calls)
		for _, source := range []string{
			"await asyncio.gather(late(), bad())",
			"task = asyncio.create_task(late())\nawait asyncio.sleep(0)\nint('x')",
		} {
			b.ends(b.exec(late+source, mail), sandbox.Failed, "ValueError")
			b.prints(later, "", mail)
			b.expect(sandbox.Result{}, calls == nil, "no call after\n%s", source)
		}
		b.value(late+"task = asyncio.create_task(late())\nawait asyncio.sleep(0)", "", mail)
		b.ends(b.exec("await bad()", mail), sandbox.Failed, "ValueError")
		b.prints(later, "", mail)
		b.equal(calls, []string{`{"a":1}`}) // the task of a step that succeeded goes on
	})

	b.sub("final", func(b box) {
		for _, source := range []string{
			"await done(await same(1))",
			"await asyncio.gather(done(1), done(2))",
			"async def main(): await done(1)\nasyncio.run(main())",
			"await asyncio.get_running_loop().run_in_executor(None, done, 1)",
		} {
			var calls []string
			b.prints(source+"\nprint('after')", "", final(recorder("done", &calls)), same)
			b.equal(calls, []string{`{"a":1}`})
		}
	})
}
