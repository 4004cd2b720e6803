package openai_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/openai"
)

func TestRequestIsMinimal(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "not for this server")
	t.Setenv("OPENAI_ORGANIZATION", "nor this")
	s := serve(t, say("ok"))
	complete(t, s.client(t), hello())
	equal(t, "body", s.last().raw, `{"max_tokens":4096,"messages":[{"content":"Hello.","role":"user"}],"model":"m"}`)
	equal(t, "credentials", s.last().key+s.last().header.Get("OpenAI-Organization"), "")

	complete(t, s.configured(t, openai.Config{Extra: map[string]any{"top_k": 5}, Header: http.Header{"x-title": {"t"}}}), hello())
	equal(t, "extras", []any{s.last().body["top_k"], s.last().header.Get("X-Title")}, []any{5.0, "t"})
}

func TestZeroSettingsAreSent(t *testing.T) {
	s, req := serve(t, say("ok")), hello()
	req.Sampling = provider.Sampling{Temperature: new(0.0), TopP: new(0.0), Seed: new(int64(0)), Effort: "low"}
	complete(t, s.client(t), req)
	contains(t, s.last().raw, `"reasoning_effort":"low","seed":0,"temperature":0,"top_p":0`)
}

func TestSchemasPassUntouched(t *testing.T) {
	const schema = `{"type":"object","properties":{"z":{"anyOf":[{"$ref":"#/$defs/n"}]},"a":{"minimum":1}},"$defs":{"n":{"type":"null"}}}`
	s, req := serve(t, say("{}")), hello()
	req.Schema, req.Tools = json.RawMessage(schema), []provider.ToolSpec{{Name: "f", Schema: json.RawMessage(schema)}, {Name: "g"}}
	complete(t, s.client(t), req)
	contains(t, s.last().raw, `"json_schema":{"name":"reply","schema":`+schema)
	contains(t, s.last().raw, `{"name":"f","parameters":`+schema)
	contains(t, s.last().raw, `{"name":"g","parameters":{"type":"object","properties":{}}`)
}

func TestRefusedSchemaMovesToThePrompt(t *testing.T) {
	s, req := serve(t, when("response_format", refuse(400, "This model does not support response format `json_schema`"))), hello()
	req.Schema = json.RawMessage(`{"type":"object"}`)
	reply := complete(t, s.client(t), req)
	contains(t, s.field("response_format")[1], "json_object")
	contains(t, s.last().body["messages"], `{"type":"object"}`)
	contains(t, reply.Warnings, "refuses a JSON Schema")
}

func TestRefusedParameterIsDroppedAndRemembered(t *testing.T) {
	for param, h := range map[string]handler{
		"stop":             respond(400, `{"error":{"message":"Unsupported parameter: 'stop' is not supported with this model.","param":"stop"}}`),
		"temperature":      refuse(400, "Unsupported value: 'temperature' does not support 0 with this model. Only the default (1) value is supported."),
		"seed":             respond(400, `[{"error":{"message":"Invalid JSON payload received. Unknown name \"seed\": Cannot find field."}}]`),
		"top_p":            respond(422, `{"message":{"detail":[{"type":"extra_forbidden","loc":["body","top_p"],"msg":"No","input":{"stop":1}}]}}`),
		"reasoning_effort": refuse(400, `"m" does not support thinking`),
		"stream":           refuse(400, "Streaming is not supported"),
	} {
		t.Run(param, func(t *testing.T) {
			s, req := serve(t, when(`"`+param+`"`, h)), hello()
			req.Stop = []string{"END"}
			req.Sampling = provider.Sampling{Temperature: new(0.0), TopP: new(0.9), Seed: new(int64(1)), Effort: "low"}
			shown := streamed(&req)
			client := s.client(t)
			first, second := complete(t, client, req), complete(t, client, req)
			equal(t, "attempts", []int{first.Attempts, second.Attempts}, []int{2, 1})
			equal(t, "shown", shown.Text, "okok")
			if param != "stream" {
				contains(t, second.Warnings, "refuses "+param)
				equal(t, "fields", len(s.last().body), len(s.requests()[0].body)-1)
			}
		})
	}
}

func TestDropThatDidNotHelpIsForgotten(t *testing.T) {
	s, req := serve(t, refuse(400, "Invalid input near stop"), refuse(400, "Invalid input near stop"), say("ok")), hello()
	req.Stop = []string{"END"}
	client := s.client(t)
	if _, err := client.Complete(t.Context(), req); !errors.Is(err, provider.ErrBadRequest) {
		t.Fatal(err)
	}
	complete(t, client, req)
	contains(t, s.last().raw, `"stop"`)
}

func TestOutputCapHasExactlyOneName(t *testing.T) {
	s := serve(t, when(`"max_tokens"`, refuse(400, "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.")))
	client := s.client(t)
	complete(t, client, hello())
	complete(t, client, hello())
	equal(t, "max_tokens", s.field("max_tokens"), []any{4096.0, nil, nil})
	equal(t, "max_completion_tokens", s.field("max_completion_tokens"), []any{nil, 4096.0, 4096.0})

	s = serve(t, when("max_completion_tokens", respond(422, `{"detail":[{"type":"extra_forbidden","loc":["body","max_completion_tokens"]}]}`)))
	env := openai.Env{Vars: []string{"OPENAI_BASE_URL=" + s.URL, "OPENAI_API_KEY=key"}}
	complete(t, must(env.FromSpec("openai:m")), hello())
	equal(t, "max_tokens", s.field("max_tokens"), []any{nil, 4096.0})
}

func TestOutputCapIsLoweredBeforeHistoryIsCut(t *testing.T) {
	const prompt, room = 2500, 3000
	for name, refusal := range map[string]func(limit int) handler{
		"groq": func(limit int) handler {
			return groq(413, fmt.Sprintf("tokens per minute (TPM): Limit %d, Requested %d, please reduce", prompt+room, prompt+limit))
		},
		"context": func(limit int) handler {
			return refuse(400, fmt.Sprintf("This model's maximum context length is %d tokens. However, you requested %d tokens", prompt+room, prompt+limit))
		},
		"together": func(int) handler { return refuse(422, "`inputs` tokens + `max_new_tokens` must be <= 5500") },
		"credit":   func(int) handler { return refuse(402, "Use fewer max_tokens. You can only afford 3000.") },
		"greater": func(int) handler {
			return refuse(400, "max_tokens: 4096 > 3000, which is the maximum allowed number of output tokens for m")
		},
		"range": func(int) handler { return refuse(400, "Range of max_tokens should be [1, 3000]") },
		"vague": func(int) handler { return refuse(400, "max_tokens is too large") },
		"model": func(int) handler { return refuse(400, "`max_tokens` must be less than or equal to `3000`") },
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, func(w http.ResponseWriter, r seen) {
				if limit := int(r.body["max_tokens"].(float64)); limit > room {
					refusal(limit)(w, r)
				} else {
					say("ok")(w, r)
				}
			})
			reply := complete(t, s.client(t, "key"), hello())
			equal(t, "attempts", reply.Attempts, 2)
			contains(t, reply.Warnings, "lowered from 4096")
		})
	}
}

func TestRequestLargerThanTheWindowIsNotWaitedFor(t *testing.T) {
	s := serve(t, groq(413, "tokens per minute (TPM): Limit 6000, Requested 14810", "Retry-After: 30"))
	reply, err := s.client(t, "key-a", "key-b").Complete(t.Context(), hello())
	if !errors.Is(err, provider.ErrOverflow) || reply.Attempts != 1 || reply.Waited != 0 {
		t.Errorf("got %v after %d attempts and %v", err, reply.Attempts, reply.Waited)
	}
}

// after returns the conversation that follows m, with a result for each call.
func after(m provider.Message) provider.Request {
	req := hello()
	m.Role = provider.RoleAssistant
	req.Messages = append(req.Messages, m)
	for _, c := range m.Calls {
		req.Messages = append(req.Messages, provider.Message{Role: provider.RoleTool, CallID: c.ID, Text: "done"})
	}
	return req
}

func TestSignaturesReturnToTheSameProviderOnly(t *testing.T) {
	const signature, details = `"extra_content":{"google":{"thought_signature":"c2ln"}}`, `"reasoning_details":[{"type":"reasoning.encrypted","data":"e30"}]`
	message := `{` + details + `,"tool_calls":[{"id":"c1","function":{"name":"f","arguments":"{}"},` + signature + `}]}`
	for _, h := range []handler{answer(message, "tool_calls"), events(delta(message), finished)} {
		s, other := serve(t, h, say("ok")), serve(t, say("ok"))
		next := after(complete(t, s.client(t), hello()).Message)
		complete(t, s.client(t), next)
		contains(t, s.last().raw, signature)
		contains(t, s.last().raw, details)
		if complete(t, other.client(t), next); strings.Contains(other.last().raw, "c2ln") || strings.Contains(other.last().raw, "e30") {
			t.Errorf("another provider got %s", other.last().raw)
		}
	}
}

func TestStateFromAnEditedRecordingDoesNoHarm(t *testing.T) {
	s := serve(t, say("ok"))
	client := s.client(t)
	for _, calls := range []string{`[{}]`, `[{},{},{}]`} {
		state := fmt.Sprintf(`{"url":%q,"fields":{"tool_calls":%s},"calls":{"b":{}}}`, client.URL(), calls)
		complete(t, client, after(provider.Message{Calls: []provider.Call{{ID: "a", Name: "f"}, {ID: "b", Name: "f"}}, State: json.RawMessage(state)}))
	}
}

func TestHistoryIsGivenWhatTheServerMisses(t *testing.T) {
	m := provider.Message{Reasoning: "Hm.", Calls: []provider.Call{{ID: "call_from_another_provider", Name: "f"}}}
	for name, h := range map[string]handler{
		"reasoning": unless(`"reasoning_content":"Hm."`, refuse(400, "Missing `reasoning_content` field in the assistant message at message index 1")),
		"signature": unless("skip_thought_signature_validator", refuse(400, "Function call is missing a thought_signature in functionCall parts.")),
		"content":   unless(`"content":""`, respond(422, `{"detail":[{"loc":["body","messages",1,"content"],"msg":"Field required"}]}`)),
		"short ids": when("call_from", refuse(400, "Tool call id was call_from_another_provider but must be a-z, A-Z, 0-9, with a length of 9.")),
	} {
		t.Run(name, func(t *testing.T) {
			client := serve(t, h).client(t)
			equal(t, "attempts", []int{complete(t, client, after(m)).Attempts, complete(t, client, after(m)).Attempts}, []int{2, 1})
		})
	}
}

func TestReasoningIsReplayedBesideCallsUntilRefused(t *testing.T) {
	s := serve(t, answer(`{"reasoning_content":"Hm.","tool_calls":[{"id":"c1","function":{"name":"f"}}]}`, "tool_calls"),
		when(`"reasoning_content":"Hm."`, refuse(400, "property 'reasoning_content' is unsupported")))
	client := s.client(t)
	equal(t, "attempts", complete(t, client, after(complete(t, client, hello()).Message)).Attempts, 2)
}

func TestNoEmptyTurnIsSent(t *testing.T) {
	s, req := serve(t, say("ok")), after(provider.Message{Calls: []provider.Call{{Name: "f", Args: json.RawMessage(`"{broken"`)}}})
	req.Messages[2].Text = ""
	req.Messages = append(req.Messages, provider.Message{Role: provider.RoleAssistant, Reasoning: "Hm."}, provider.Message{Role: provider.RoleUser, Text: " "})
	complete(t, s.client(t), req)
	if bad := regexp.MustCompile(`"content":(" ?"|null)|broken|Hm`).FindString(s.last().raw); bad != "" {
		t.Errorf("%s in %s", bad, s.last().raw)
	}
	ids := regexp.MustCompile(`id":"([a-zA-Z0-9]{9})"`).FindAllStringSubmatch(s.last().raw, -1)
	if len(ids) != 2 || ids[0][1] != ids[1][1] {
		t.Errorf("the call and its result have the ids %q", ids)
	}
	equal(t, "the caller's message", req.Messages[1].Calls[0].ID, "")
}

func TestMalformedRequestIsNotSent(t *testing.T) {
	s := serve(t, say("ok"))
	for name, change := range map[string]func(*provider.Request){
		"no messages":                 func(r *provider.Request) { r.Messages = nil },
		"unknown role":                func(r *provider.Request) { r.Messages[0].Role = "robot" },
		"response_format is not JSON": func(r *provider.Request) { r.Schema = json.RawMessage("{") },
		"tool f":                      func(r *provider.Request) { r.Tools = []provider.ToolSpec{{Name: "f", Schema: json.RawMessage("{")}} },
		"temperature":                 func(r *provider.Request) { r.Sampling.Temperature = new(math.NaN()) },
	} {
		req := hello()
		change(&req)
		reply, err := s.client(t).Complete(t.Context(), req)
		if contains(t, err, name); !errors.Is(err, provider.ErrBadRequest) || reply.Attempts+len(s.requests()) > 0 {
			t.Errorf("%s: got %v after %d attempts", name, err, reply.Attempts)
		}
	}
}
