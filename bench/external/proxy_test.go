package external

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/google/go-cmp/cmp"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testimage"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

var picture = testimage.New("a.png", 8, 8)

// Each of these is an agent on its maker's SDK. It shows a picture, answers the one call
// that it gets, and returns the text and the output tokens of the reply to that.
var sdkAgents = map[string]func(t *testing.T, url string, stream bool) (string, int64){
	"openai": func(t *testing.T, url string, stream bool) (string, int64) {
		client := openai.NewClient(option.WithBaseURL(url+"/v1"), option.WithAPIKey("none"), option.WithMaxRetries(0))
		params := openai.ChatCompletionNewParams{
			Model: "any", Tools: []openai.ChatCompletionToolUnionParam{openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: "look"})},
			Messages: []openai.ChatCompletionMessageParamUnion{openai.DeveloperMessage("Be brief."), openai.UserMessage([]openai.ChatCompletionContentPartUnionParam{
				openai.TextContentPart("What is it?"), openai.ImageContentPart(openai.ChatCompletionContentPartImageImageURLParam{URL: picture.URL()}),
			})},
		}
		ask := func() *openai.ChatCompletion {
			if !stream {
				whole, err := client.Chat.Completions.New(t.Context(), params)
				testenv.Check(t, err)
				return whole
			}
			var sum openai.ChatCompletionAccumulator
			events := client.Chat.Completions.NewStreaming(t.Context(), params)
			for events.Next() {
				sum.AddChunk(events.Current())
			}
			testenv.Check(t, events.Err())
			return &sum.ChatCompletion
		}
		first := ask().Choices[0].Message
		params.Messages = append(params.Messages, first.ToParam(), openai.ToolMessage("A square.", first.ToolCalls[0].ID))
		last := ask()
		return last.Choices[0].Message.Content, last.Usage.CompletionTokens
	},
	"anthropic": func(t *testing.T, url string, stream bool) (string, int64) {
		client := anthropic.NewClient(anthropicoption.WithBaseURL(url), anthropicoption.WithAPIKey("none"), anthropicoption.WithMaxRetries(0))
		params := anthropic.MessageNewParams{
			Model: "any", MaxTokens: 100, System: []anthropic.TextBlockParam{{Text: "Be brief."}},
			Tools: []anthropic.ToolUnionParam{{OfTool: &anthropic.ToolParam{Name: "look"}}},
			Messages: []anthropic.MessageParam{anthropic.NewUserMessage(
				anthropic.NewTextBlock("What is it?"), anthropic.NewImageBlockBase64("image/png", base64.StdEncoding.EncodeToString(picture.Data)),
			)},
		}
		ask := func() *anthropic.Message {
			if !stream {
				whole, err := client.Messages.New(t.Context(), params)
				testenv.Check(t, err)
				return whole
			}
			var sum anthropic.Message
			events := client.Messages.NewStreaming(t.Context(), params)
			for events.Next() {
				testenv.Check(t, sum.Accumulate(events.Current()))
			}
			testenv.Check(t, events.Err())
			return &sum
		}
		first := ask()
		params.Messages = append(params.Messages, first.ToParam(), anthropic.NewUserMessage(anthropic.NewToolResultBlock(first.Content[1].ID, "A square.", false)))
		last := ask()
		return last.Content[0].Text, last.Usage.OutputTokens
	},
}

func TestTheMakersSDKsWork(t *testing.T) {
	said := provider.Message{
		Role: provider.RoleAssistant, Text: "Let me see.", Reasoning: "Hm.", State: json.RawMessage(`"signed"`),
		Calls: []provider.Call{{ID: "c1", Name: "look", Args: json.RawMessage(`{"zoom":2}`)}},
	}
	for name, run := range sdkAgents {
		for _, stream := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " stream=", stream), func(t *testing.T) {
				model := providertest.New().Then(func(context.Context, provider.Request) (provider.Reply, error) {
					return provider.Reply{Message: said}, nil
				}).Say("It is a square.")
				p := &proxy{runner: agent.Runner{Provider: model}}
				server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					body, _ := io.ReadAll(r.Body)
					answer, err := p.answer(t.Context(), r.URL.Path, body)
					if err != nil {
						t.Error(err)
						return
					}
					w.Header().Set("Content-Type", answer.contentType)
					w.WriteHeader(answer.status)
					_, _ = w.Write(answer.body)
				}))
				text, output := run(t, server.URL, stream)
				server.Close()
				if text != "It is a square." || output == 0 || output != int64(p.steps[1].Reply.Usage.Output) {
					t.Errorf("the agent got %q in %d tokens", text, output)
				}
				want := []provider.Message{
					{Role: provider.RoleSystem, Text: "Be brief."},
					{Role: provider.RoleUser, Text: "What is it?", Images: []provider.Image{{Data: picture.Data}}},
					said, {Role: provider.RoleTool, Text: "A square.", CallID: "c1"},
				}
				last := model.Requests()[1]
				if diff := cmp.Diff(want, last.Messages); diff != "" || last.Tools[0].Name != "look" {
					t.Errorf("the model got the tools %v and:\n%s", last.Tools, diff)
				}
			})
		}
	}
}

// chatBody returns a request of messages that are written as "role:text".
func chatBody(messages ...string) []byte {
	var all []object
	for _, m := range messages {
		role, text, _ := strings.Cut(m, ":")
		all = append(all, object{"role": role, "content": text})
	}
	return jsonResponse(0, object{"messages": all}).body
}

func TestAnObservationFindsItsStepAmongConversations(t *testing.T) {
	p := &proxy{runner: agent.Runner{Provider: providertest.New("delegate", "found", "garbled", "ls", "done")}}
	for _, body := range [][]byte{
		chatBody("system:lead", "user:task"),
		chatBody("system:helper", "user:search"),
		chatBody("system:lead", "user:task", "assistant:delegate", "user:helper says found"),
		chatBody("system:lead", "user:task", "assistant:delegate", "user:helper says found", "user:try again"),
		chatBody("system:lead", "user:summary", "assistant:ls", "user:a.txt"),
	} {
		_, err := p.answer(t.Context(), "/v1/chat/completions", body)
		testenv.Check(t, err)
	}
	var got []string
	for _, s := range p.steps {
		got = append(got, s.Prompt+"|"+s.Reply.Message.Text+"|"+s.Output)
	}
	want := []string{"task|delegate|helper says found", "helper\n\nsearch|found|", "|garbled|try again", "|ls|a.txt", "|done|"}
	if diff := cmp.Diff(want, got); diff != "" || p.system != "lead" {
		t.Errorf("the system prompt is %q, and the steps:\n%s", p.system, diff)
	}
}

func TestRefusedRequestsCostNothingAndEnd(t *testing.T) {
	model := providertest.New()
	p := &proxy{runner: agent.Runner{Provider: model}}
	body := []byte(`{"messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"http://127.0.0.1:1/a.png"}}]}]}`)
	for range maxRefusals - 1 {
		r, err := p.answer(t.Context(), "/v1/chat/completions", body)
		if err != nil || r.status != http.StatusBadRequest || !strings.Contains(string(r.body), "fetches nothing") {
			t.Fatalf("got %d %s, %v", r.status, r.body, err)
		}
	}
	if _, err := p.answer(t.Context(), "/v1/chat/completions", body); err == nil || len(model.Requests()) > 0 {
		t.Errorf("got %v after %d calls", err, len(model.Requests()))
	}
}

func TestWhatIsNotARequestEndsTheRelay(t *testing.T) {
	for _, sent := range []string{"hello\n", "/a -1\n", fmt.Sprintln("/a", maxRequest+1), strings.Repeat("a", 1<<20)} {
		if err := serve(strings.NewReader(sent), io.Discard, nil); !errors.Is(err, errGarbled) {
			t.Errorf("%.20q: got %v", sent, err)
		}
	}
}

var seedRequests = []string{
	`{"stream":true,"stop":"x","messages":[{"role":"assistant","content":null,"tool_calls":[{"id":"a","function":{"name":"f","arguments":"{"}}]},` +
		`{"role":"tool","tool_call_id":"a","content":"ok"}],"tools":[{"type":"function","function":{"name":"f","parameters":{}}}]}`,
	`{"system":"s","messages":[{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"f","input":{}}]},` +
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":[{"type":"text","text":"ok"}]}]}]}`,
}

// checkRequest requires that a request is answered or refused, and leaves a trajectory that can be stored.
func checkRequest(t *testing.T, body []byte) {
	p := &proxy{runner: agent.Runner{Provider: providertest.New().Call("f", nil).Say("b").Say("c").Say("d")}}
	for _, path := range []string{"/v1/chat/completions", "/v1/messages", "/v1/chat/completions", "/v1/messages"} {
		steps := len(p.steps)
		r, err := p.answer(t.Context(), path, body)
		if err != nil || len(r.body) == 0 || (r.status == http.StatusOK) != (len(p.steps) == steps+1) {
			t.Fatalf("%s got %d %s, %v", body, r.status, r.body, err)
		}
	}
	if _, err := json.Marshal(agent.Result{Steps: p.steps}); err != nil {
		t.Error(err)
	}
}

func TestADamagedRequestIsAnsweredOrRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		fields := strings.Split(seedRequests[random.IntN(2)], ":")
		i := random.IntN(len(fields))
		fields[i] = []string{"null", "1", "[]", "[null]", "{}", `""`}[random.IntN(6)] + `,"was":` + fields[i]
		checkRequest(t, []byte(strings.Join(fields, ":")))
	}
}

func FuzzRequest(f *testing.F) {
	for _, seed := range seedRequests {
		f.Add([]byte(seed))
	}
	f.Fuzz(checkRequest)
}
