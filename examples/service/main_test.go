package main

import (
	"context"
	"encoding/json"
	"image/png"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testimage"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

func TestMain(m *testing.M) { maintest.Main(m, main) }

// send makes a request. A status of 0 accepts any.
func send(t *testing.T, method, url, body string, status int, header ...string) *http.Response {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	if len(header) > 0 && header[0] == "Host" {
		req.Host = header[1]
	} else if len(header) > 0 {
		req.Header.Set(header[0], header[1])
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { resp.Body.Close() })
	if status != 0 && resp.StatusCode != status {
		text, _ := io.ReadAll(resp.Body)
		t.Fatalf("%s %s: %s %s; want %d", method, url, resp.Status, text, status)
	}
	return resp
}

type event struct {
	Event, ID, Tool, Output, Stop string
	Answer, Args                  json.RawMessage
	Pending                       []agent.Pending
}

func next(t *testing.T, events *json.Decoder, kind string) (e event) {
	t.Helper()
	if err := events.Decode(&e); err != nil || e.Event != kind {
		t.Fatalf("got %+v, %v; want the event %q", e, err, kind)
	}
	return e
}

func create(t *testing.T, base string) string {
	t.Helper()
	return base + "/conversations/" + next(t, json.NewDecoder(send(t, "POST", base+"/conversations", "", 201).Body), "").ID
}

func say(t *testing.T, conversation string) *json.Decoder {
	t.Helper()
	return json.NewDecoder(send(t, "POST", conversation+"/messages", `{"prompt": "Go on."}`, 200).Body)
}

func start(t *testing.T, model provider.Provider, out io.Writer, flags ...string) (url string, stop func()) {
	cmd := maintest.Command(t, append(maintest.Model(t, model), append([]string{"--port", "0", "--data", t.TempDir()}, flags...)...)...)
	cmd.Stdout = out
	return maintest.Serve(t, cmd)
}

const plot = `import pandas as pd
sales = pd.read_csv("sales.csv")
sales.plot(x="month", y="units").figure.savefig("sales.png")
final_answer(sales.units.sum())`

func TestCSVInPlotOut(t *testing.T) {
	model := providertest.New(maintest.Step(plot), maintest.Step("final_answer(len(sales))"), maintest.Step("final_answer('sales' in dir())"))
	base, _ := start(t, model, nil, "--python", testenv.Python(t))
	first, second := create(t, base), create(t, base)
	send(t, "PUT", first+"/files/sales.csv", "month,units\n1,10\n2,32\n", 204)
	for _, turn := range []struct{ url, want string }{{first, "42"}, {first, "2"}, {second, "false"}} {
		events := say(t, turn.url)
		step := next(t, events, "step")
		if end := next(t, events, "end"); string(end.Answer) != turn.want {
			t.Fatalf("the answer is %s, want %s; the output was %s", end.Answer, turn.want, step.Output)
		}
		_, _ = events.Token() // the turn is over at the end of the stream
	}
	if n := len(model.Requests()[1].Messages); n != 4 {
		t.Errorf("the second turn sent %d messages, want the first turn too", n)
	}
	if _, err := png.Decode(send(t, "GET", first+"/files/sales.png", "", 200).Body); err != nil {
		t.Error(err)
	}
	send(t, "GET", second+"/files/sales.png", "", 404)
}

func TestApproval(t *testing.T) {
	var posted strings.Builder
	model := providertest.New(maintest.Step(`post_report("Draft", "no")`), maintest.Step(`final_answer(post_report("Final", "yes"))`))
	base, stop := start(t, model, &posted)
	url := create(t, base)
	events := say(t, url)
	asked := next(t, events, "approval")
	if asked.Tool != "post_report" || !strings.Contains(string(asked.Args), "Draft") {
		t.Errorf("asked %+v", asked)
	}
	send(t, "POST", url+"/messages", `{"prompt": "Meanwhile."}`, 409)
	send(t, "POST", create(t, base)+"/approvals/"+asked.ID, `{"allow": true}`, 404)
	send(t, "POST", url+"/approvals/"+asked.ID, `{}`, 400)
	send(t, "POST", url+"/approvals/"+asked.ID, `{"allow": false}`, 204)
	send(t, "POST", url+"/approvals/"+asked.ID, `{"allow": true}`, 404)
	if step := next(t, events, "step"); !strings.Contains(step.Output, "the user declined") {
		t.Errorf("the model read %q", step.Output)
	}
	send(t, "POST", url+"/approvals/"+next(t, events, "approval").ID, `{"allow": true}`, 204)
	next(t, events, "step")
	next(t, events, "end")
	if stop(); posted.String() != `{"title":"Final","text":"yes"}`+"\n" {
		t.Errorf("posted %q", &posted)
	}
}

func TestLeavingStopsTheRun(t *testing.T) {
	stopped := make(chan bool, 1)
	model := providertest.New(maintest.Step(`post_report("a", "b")`), maintest.Step("1")).
		Then(func(ctx context.Context, _ provider.Request) (provider.Reply, error) {
			stopped <- true
			<-ctx.Done()
			stopped <- true
			return provider.Reply{}, ctx.Err()
		})
	base, _ := start(t, model, nil)
	url := create(t, base)
	events := say(t, url)
	next(t, events, "approval")
	send(t, "DELETE", url, "", 204)
	if end := next(t, events, "end"); end.Stop != "canceled" {
		t.Errorf("after DELETE the run ended with %+v", end)
	}

	resp := send(t, "POST", create(t, base)+"/messages", `{"prompt": "Go."}`, 200)
	<-stopped
	resp.Body.Close()
	select {
	case <-stopped:
	case <-time.After(time.Minute):
		t.Error("the model call outlived its client")
	}
}

func TestLimitsAndBadRequests(t *testing.T) {
	base, _ := start(t, providertest.New(), nil, "--max-conversations", "1")
	url := create(t, base)
	send(t, "POST", base+"/conversations", "", 429)
	send(t, "POST", base+"/conversations", "", 403, "Origin", "http://other.test")
	send(t, "GET", url+"/files/a", "", 403, "Host", "other.test")
	send(t, "POST", url+"/messages", `{"prompt": " "}`, 400)
	send(t, "GET", url+"/files/..%2Fup", "", 400)
	send(t, "PUT", url+"/files/big", strings.Repeat("x", maxFile+1), 413)
	send(t, "PUT", url+"/files/page.html", "<html><script>", 204)
	if kind := send(t, "GET", url+"/files/page.html", "", 200).Header.Get("Content-Type"); kind != "application/octet-stream" {
		t.Errorf("a page is served as %s", kind)
	}
	send(t, "DELETE", url, "", 204)
	send(t, "GET", url+"/files/page.html", "", 404)
	create(t, base)
}

func TestIdleConversationIsClosed(t *testing.T) {
	base, _ := start(t, providertest.New(), nil, "--max-conversations", "1", "--idle", "100ms")
	url := create(t, base)
	for deadline := time.Now().Add(time.Minute); send(t, "POST", base+"/conversations", "", 0).StatusCode != 201; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("its place was never freed")
		}
	}
	send(t, "DELETE", url, "", 404)
}

func TestAttach(t *testing.T) {
	model := providertest.New(maintest.Step("final_answer(1)"))
	base, _ := start(t, model, nil)
	url := create(t, base)
	send(t, "PUT", url+"/files/chart.png", string(testimage.New("", 8, 8).Data), 204)
	send(t, "PUT", url+"/files/sales.csv", "month,units\n", 204)
	for _, name := range []string{"sales.csv", "missing.png", "../chart.png"} {
		send(t, "POST", url+"/messages", `{"prompt": "Look.", "attach": ["`+name+`"]}`, 400)
	}
	next(t, json.NewDecoder(send(t, "POST", url+"/messages", `{"prompt": "Look.", "attach": ["chart.png"]}`, 200).Body), "step")
	if text := model.Requests()[0].Messages[1].Text; !strings.Contains(text, "[Attached: chart.png]") {
		t.Error(text)
	}
}

func TestPlainTextAndServerSentEvents(t *testing.T) {
	base, _ := start(t, providertest.New(maintest.Step("print(6 * 7)"), "It is 42.\nAnything else?"), nil)
	resp := send(t, "POST", create(t, base)+"/messages", `{"prompt": "Go."}`, 200, "Accept", "text/event-stream")
	body, err := io.ReadAll(resp.Body)
	testenv.Check(t, err)
	var kinds []string
	var e event
	for frame := range strings.SplitSeq(strings.TrimSpace(string(body)), "\n\n") {
		testenv.Check(t, json.Unmarshal([]byte(strings.TrimPrefix(frame, "data: ")), &e))
		kinds = append(kinds, e.Event)
	}
	if got := strings.Join(slices.Compact(kinds), " "); got != "delta action output step delta action step end" || string(e.Answer) != `"It is 42.\nAnything else?"` {
		t.Errorf("the events were %s, and the answer %s", got, e.Answer)
	}
}

func TestUnansweredApprovalIsRefused(t *testing.T) {
	base, _ := start(t, providertest.New(maintest.Step(`post_report("a", "b")`), "I did not post it."), nil, "--idle", "2s")
	events := say(t, create(t, base))
	next(t, events, "approval")
	if step := next(t, events, "step"); !strings.Contains(step.Output, "the user did not answer") {
		t.Errorf("the model read %q", step.Output)
	}
}
