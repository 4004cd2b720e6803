package openai_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/openai"
)

func TestRecordingHoldsNoKey(t *testing.T) {
	const key = "sk-0123456789abcdef0123"
	s := serve(t, refuse(400, "I dislike "+key), answer(`{"content":"a `+key+`\nEND `+key+`","reasoning":"`+key+`",
		"reasoning_details":[{"text":"`+key+`"}],
		"tool_calls":[{"id":"`+key+`","function":{"name":"`+key+`","arguments":"{\"k\":\"`+key+`\"}"}}]}`, "stop"))
	client := s.configured(t, openai.Config{URL: s.URL + "/" + key + "/v1?api_key=" + key, Keys: []string{key}})
	path, req := filepath.Join(t.TempDir(), "replies.jsonl"), hello()
	req.Stop = []string{"\nEND"}
	reply := complete(t, must(provider.OpenRecording(path)).Record("m", provider.Fallback(client, client)), req)
	equal(t, "text", reply.Message.Text, "a [key]")
	contains(t, s.last().url, "/"+key+"/v1")
	if file := string(must(os.ReadFile(path))); strings.Contains(file, key) || !strings.Contains(file, "I dislike") {
		t.Errorf("the recording is %s", file)
	}
}

func TestPlaceholderKeyIsAnOrdinaryWord(t *testing.T) {
	equal(t, "text", complete(t, serve(t, say("def test(): ...")).client(t, "test"), hello()).Message.Text, "def test(): ...")
}
