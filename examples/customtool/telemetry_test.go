package main

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testotlp"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

// runWith runs the program with further variables, which must not change its work.
func runWith(t *testing.T, env ...string) (stderr string) {
	t.Helper()
	model := providertest.New(maintest.Step(`final_answer({"sku": "B2", "days_left": stock("B2")["units"] / 9})`))
	cmd := maintest.Command(t, maintest.Model(t, model)...)
	cmd.Env = append(cmd.Env, env...)
	stdout, stderr, status := maintest.Run(t, cmd)
	if status != 0 || stdout != "\"B2\" runs out in 5 days.\n" || !strings.Contains(stderr, "final_answer") {
		t.Fatalf("status %d, output %q\n%s", status, stdout, stderr)
	}
	return stderr
}

func TestExport(t *testing.T) {
	t.Parallel()
	want := []string{"invoke_agent customtool\n  step\n    chat scripted\n    execute_tool stock\n"}
	t.Run("http", func(t *testing.T) {
		receiver := testotlp.Start(t)
		runWith(t, "OTEL_EXPORTER_OTLP_ENDPOINT="+receiver.HTTP)
		got := receiver.Stop()
		if !slices.Equal(receiver.Traces(), want) || strings.Contains(got, "runs out") || !strings.Contains(got, "gen_ai.client.token.usage") ||
			!strings.Contains(got, `"service.name","value":{"stringValue":"customtool"}`) {
			t.Error(got)
		}
	})
	t.Run("grpc with content", func(t *testing.T) {
		receiver := testotlp.Start(t)
		runWith(t, "OTEL_EXPORTER_OTLP_ENDPOINT="+receiver.GRPC, "OTEL_EXPORTER_OTLP_PROTOCOL=grpc", "OTEL_SERVICE_NAME=shop",
			"OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true")
		got := receiver.Stop()
		if !slices.Equal(receiver.Traces(), want) || !strings.Contains(got, "runs out") || !strings.Contains(got, "gen_ai.client.token.usage") ||
			!strings.Contains(got, `"service.name","value":{"stringValue":"shop"}`) {
			t.Error(got)
		}
	})
}

func TestExportAfterCtrlC(t *testing.T) {
	t.Parallel()
	receiver := testotlp.Start(t)
	started := make(chan *exec.Cmd, 1)
	model := provider.Func(func(ctx context.Context, _ provider.Request) (provider.Reply, error) {
		if err := (<-started).Process.Signal(os.Interrupt); err != nil {
			t.Error(err)
		}
		<-ctx.Done()
		return provider.Reply{}, ctx.Err()
	})
	cmd := maintest.Command(t, maintest.Model(t, model)...)
	cmd.Env = append(cmd.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+receiver.HTTP)
	testenv.Check(t, cmd.Start())
	started <- cmd
	err := cmd.Wait()
	if want := []string{"invoke_agent customtool\n  step\n    chat scripted\n"}; err == nil || !slices.Equal(receiver.Traces(), want) || !strings.Contains(receiver.Stop(), "canceled") {
		t.Errorf("got %v and %s", err, receiver.Stop())
	}
}

func TestTheVariablesChooseWhatIsSent(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ env, want, warning string }{
		{env: "OTEL_EXPORTER_OTLP_ENDPOINT=URL OTEL_EXPORTER_OTLP_HEADERS=team=a", want: "/v1/metrics a, /v1/traces a"},
		{env: "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=URL/spans", want: "/spans "},
		{env: "OTEL_EXPORTER_OTLP_ENDPOINT=URL OTEL_TRACES_EXPORTER=none", want: "/v1/metrics "},
		{env: "OTEL_EXPORTER_OTLP_ENDPOINT=URL OTEL_SDK_DISABLED=true"},
		{env: "OTEL_EXPORTER_OTLP_ENDPOINT=URL OTEL_EXPORTER_OTLP_PROTOCOL=pigeon", warning: "want http/protobuf or grpc"},
	} {
		var mu sync.Mutex
		var got []string
		server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			got = append(got, r.URL.Path+" "+r.Header.Get("team"))
		}))
		stderr := runWith(t, strings.Fields(strings.ReplaceAll(c.env, "URL", server.URL))...)
		server.Close()
		slices.Sort(got)
		if strings.Join(slices.Compact(got), ", ") != c.want || strings.Contains(stderr, "telemetry") != (c.warning != "") || !strings.Contains(stderr, c.warning) {
			t.Errorf("%s: got %q and\n%s", c.env, got, stderr)
		}
	}
}

func TestAMalformedHeaderIsNotShown(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	for _, headers := range []string{"Authorization: Bearer hunter2", "Authorization: Basic hunter2==", "api-key=hunter2%"} {
		stderr := runWith(t, "OTEL_EXPORTER_OTLP_ENDPOINT="+server.URL, "OTEL_EXPORTER_OTLP_HEADERS="+headers)
		if strings.Contains(stderr, "hunter2") || strings.Count(stderr, "Warning: telemetry") != 1 {
			t.Errorf("%s:\n%s", headers, stderr)
		}
	}
}

func TestACollectorThatHangsDoesNotFailTheWork(t *testing.T) {
	t.Parallel()
	testenv.Long(t)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // only then does the server notice that the program has gone
		<-r.Context().Done()
	}))
	defer server.Close()
	if stderr := runWith(t, "OTEL_EXPORTER_OTLP_ENDPOINT="+server.URL); strings.Count(stderr, "Warning: telemetry") != 1 {
		t.Error(stderr)
	}
}
