package mcp_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/mcp"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

const secret = "s3cr3t-t0ken-value"

func TestPythonServer(t *testing.T) {
	t.Setenv("GROQ_API_KEY", "gsk-not-for-servers")
	for _, transport := range []string{"stdio", "http", "http-json"} {
		t.Run(transport, func(t *testing.T) {
			config := peer(t, transport)
			config.Browse, config.Env, config.Headers = true, map[string]string{"PEER_TOKEN": secret}, map[string]string{"X-Team": "blue"}
			client := connect(t, config)
			checks := []struct {
				name string
				run  func(*testing.T, *mcp.Client)
			}{{"values", checkValues}, {"manual", checkManual}, {"resources", checkResources}, {"prompts", checkPrompts}, {"images", checkImages}, {"faults", checkFaults}}
			for _, check := range checks {
				t.Run(check.name, func(t *testing.T) { check.run(t, client) })
			}
			if transport == "stdio" {
				checkEnvironment(t, client)
			} else {
				wantValue(t, client, "header", `{"name":"x-team"}`, `"blue"`)
				wantValue(t, client, "header", `{"name":"mcp-protocol-version"}`, `"2025-11-25"`)
			}
			checkDeath(t, client, transport == "stdio")
		})
	}
}

func checkValues(t *testing.T, client *mcp.Client) {
	wantValue(t, client, "replace_text", `{"text":"aXa","old_str":"a","new_str":"é","count":null}`, `"éXé"`)
	wantValue(t, client, "span", `{"from_":1,"step":null}`, `[1,2]`)
	wantValue(t, client, "point", `{"n":9007199254740993}`, `{"y":9007199254740993,"x":9007199254740994}`)
	_, err := call(t.Context(), client, "refuse", "")
	if failure, ok := errors.AsType[*mcp.ToolError](err); !ok || !strings.Contains(failure.Text, "out of stock") {
		t.Errorf("refuse() = %v", err)
	}
	_, err = call(t.Context(), client, "point", `[1]`)
	wantError(t, err, "bad arguments for point")
}

func checkManual(t *testing.T, client *mcp.Client) {
	for name, reads := range map[string]bool{"point": true, "read_resource": true, "span": false} {
		if spec := find(client, name).Spec(); spec.ReadOnly != reads || spec.Parallel != reads || !strings.HasSuffix(spec.Instructions, "> Be brief.") {
			t.Errorf("the spec is %+v", spec)
		}
	}
	model := providertest.New().Call("final_answer", map[string]int{"answer": 1})
	result, err := agent.Runner{Provider: model, Tools: client.Tools()}.Run(t.Context(), agent.Task{Prompt: "Go.", Instructions: client.Instructions()})
	testenv.Check(t, err)
	for _, want := range []string{
		"- replace_text(text: str, old_str: str, new_str: str, count: int = -1) -> str", "Replace old_str with new_str.",
		"- span(from_: int, to: int = 3, step: int | None = None) -> list[int]", `-> {"y": int, "x": int}`, "Be brief.",
	} {
		if !strings.Contains(result.System, want) {
			t.Errorf("the prompt lacks %q:\n%s", want, result.System)
		}
	}
}

func checkResources(t *testing.T, client *mcp.Client) {
	resources, err := client.Resources(t.Context())
	if err != nil || len(resources) != 3 || resources[0].URI != "notes://today" || resources[1].URI != "bytes://{name}" {
		t.Errorf("Resources = %v, %v", resources, err)
	}
	contents, err := client.ReadResource(t.Context(), "bytes://a")
	testenv.Check(t, err)
	if diff := cmp.Diff([]mcp.Content{{URI: "bytes://a", MIMEType: "application/octet-stream", Blob: []byte("\xffa")}}, contents); diff != "" {
		t.Error(diff)
	}
	wantValue(t, client, "read_resource", `{"uri":"notes://today"}`, `"Rain."`)
	_, err = client.ReadResource(t.Context(), "notes://never")
	wantError(t, err, "reading notes://never")
}

func checkPrompts(t *testing.T, client *mcp.Client) {
	wantValue(t, client, "list_prompts", "", `[{"name":"review","description":"Ask for a review.","args":[{"name":"code","required":true}]}]`)
	wantValue(t, client, "get_prompt", `{"name":"review","args":{"code":"x"}}`, `"Review x"`)
}

// checkFaults also shows that none of them costs the session.
func checkFaults(t *testing.T, client *mcp.Client) {
	wantValue(t, client, "flood", "", `"drained"`)
	_, err := call(t.Context(), client, "big", `{"size":10000000}`)
	wantError(t, err, "calling big", "too large", "8388608 bytes")
	wantValue(t, client, "big", `{"size":1000000}`, `"`+strings.Repeat("x", 1e6)+`"`)

	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err = call(ctx, client, "hang", ""); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("hang() = %v", err)
	}
	wantValue(t, client, "span", `{"from_":2}`, `[2]`)
}

func checkEnvironment(t *testing.T, client *mcp.Client) {
	var env []string
	value, err := call(t.Context(), client, "environment", "")
	testenv.Check(t, errors.Join(err, value.Decode(&env)))
	if slices.Contains(env, "GROQ_API_KEY") || !slices.Contains(env, "PEER_TOKEN") || !slices.Contains(env, "PATH") {
		t.Errorf("the server's environment is %v", env)
	}
}

func checkDeath(t *testing.T, client *mcp.Client, stdio bool) {
	var pids []int
	value, err := call(t.Context(), client, "pids", map[bool]string{true: `{"child":true}`}[stdio])
	testenv.Check(t, errors.Join(err, value.Decode(&pids)))
	var pending sync.WaitGroup
	dead := make(chan struct{})
	pending.Go(func() {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		go func() { <-dead; cancel() }() // a call that comes late hangs on the next server
		_, err := call(ctx, client, "hang", "")
		wantError(t, err, "calling hang")
	})
	_, err = call(t.Context(), client, "die", "")
	close(dead)
	pending.Wait()
	if stdio {
		wantError(t, err, "calling die: the server ended (exit status 3)", "fatal: bad token [redacted]", "starts the server anew")
		if len(err.Error()) > 3000 {
			t.Errorf("after a flood the error has %d bytes", len(err.Error()))
		}
	} else {
		wantError(t, err, "calling die: the server went away")
	}
	wantGone(t, pids...)
}

func TestCloseEndsCallsAndProcesses(t *testing.T) {
	t.Parallel()
	client := connect(t, peer(t, "stdio"))
	var pids []int
	value, err := call(t.Context(), client, "pids", `{"child":true}`)
	testenv.Check(t, errors.Join(err, value.Decode(&pids)))
	time.AfterFunc(100*time.Millisecond, func() { client.Close() })
	_, err = call(t.Context(), client, "hang", "")
	wantError(t, err, "the client is closed")
	client.Close()
	wantGone(t, pids...)
}

func TestBadConfig(t *testing.T) {
	for want, config := range map[string]mcp.Config{
		"either a command or a URL": {},
		"http://HOST/PATH":          {URL: "localhost:8000"},
		"negative":                  {Command: "x", CallTimeout: -1},
		"not found":                 {Command: "no-such-mcp-server"},
	} {
		_, err := mcp.Connect(t.Context(), config)
		wantError(t, err, want)
	}
}

func TestFilteredToolsAreNotOffered(t *testing.T) {
	config := peer(t, "stdio")
	all := strings.Fields(names(connect(t, config).Tools()))
	config.Include, config.Exclude = all[:2], all[:1]
	config.Browse = true
	if got := names(connect(t, config).Tools()); got != all[1] {
		t.Errorf("got %q of %q", got, all)
	}
}
