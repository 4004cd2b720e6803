package openai_test

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/openai"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// env returns an Env whose requests all go to s, whatever host they name.
func (s *server) env(vars ...string) *openai.Env {
	return &openai.Env{Vars: append([]string{}, vars...), Config: openai.Config{HTTPClient: &http.Client{
		Transport: transport(func(r *http.Request) (*http.Response, error) {
			r = r.Clone(r.Context())
			r.URL.Scheme, r.URL.Host = "http", must(url.Parse(s.URL)).Host
			return s.Client().Transport.RoundTrip(r)
		}),
	}}}
}

func TestKeysInEveryForm(t *testing.T) {
	s := serve(t, say("ok"))
	client := must(s.env("GOOGLE_API_KEYS=d, e,,a", "GOOGLE_API_KEY_10=c", "GOOGLE_API_KEY_2=b", "GOOGLE_API_KEY= a ",
		"GOOGLE_API_KEY_3=", "GOOGLE_API_KEY_OLD=no", "GEMINI_API_KEY=f", "GROQ_API_KEY=no").FromSpec("Gemini:m"))
	for range 7 {
		complete(t, client, hello())
	}
	equal(t, "keys", s.keys(), []string{"a", "b", "c", "d", "e", "f", "a"})
	equal(t, "URL", s.last().url, "/v1beta/openai/chat/completions")
}

func TestKeyGoesOnlyToItsOwnHost(t *testing.T) {
	s := serve(t, say("ok"))
	env := s.env("GROQ_API_KEY=groq", "TOGETHER_API_KEY=together", "OPENAI_API_KEY=openai", "LLM_API_KEYS=other",
		"OPENAI_BASE_URL=https://proxy.example/v1", "LAB_BASE_URL=https://lab.example/v1", "LAB_API_KEY=lab")
	for base, want := range map[string][2]string{
		"https://api.groq.com/openai/v1/":                     {"groq", "/openai/v1"},
		"https://API.groq.com:443/openai/v1/chat/completions": {"groq", "/openai/v1"},
		"https://api.groq.com":                                {"groq", "/openai/v1"},
		"https://api.together.xyz/v1":                         {"together", "/v1"},
		"https://lab.example/v2":                              {"lab", "/v2"},
		"http://api.groq.com/openai/v1":                       {"other", "/openai/v1"},
		"https://api.groq.com.example/v1":                     {"other", "/v1"},
		"https://proxy.example/v1":                            {"other", "/v1"},
		"http://127.0.0.1:11434":                              {"other", "/v1"},
	} {
		complete(t, must(env.FromURL("m", base)), hello())
		equal(t, base, [2]string{s.last().key, s.last().url}, [2]string{want[0], want[1] + "/chat/completions"})
	}
	complete(t, must(s.env("OPENAI_API_KEY=openai").FromURL("m", s.URL)), hello())
	equal(t, "key without LLM_API_KEY", s.last().key, "")
}

func TestAliases(t *testing.T) {
	s := serve(t, say("ok"))
	env := s.env("MY_LAB_BASE_URL=https://lab.example/a", "MY_LAB_KEY_VAR=TOKEN", "TOKEN=one", "OPEN_BASE_URL=https://open.example/b",
		"CODE_KEY=two", "OLLAMA_BASE_URL=http://box.example:9", "LLM_API_KEY=no")
	env.Aliases = []openai.Preset{{Name: "code", URL: "https://code.example/c", KeyVar: "CODE_KEY", Model: "usual"}}
	for spec, want := range map[string][3]any{
		"my-lab:m":        {"one", "/a/chat/completions", "m"},
		"open:m":          {"", "/b/chat/completions", "m"},
		"code":            {"two", "/c/chat/completions", "usual"},
		"ollama:qwen3:8b": {"", "/v1/chat/completions", "qwen3:8b"},
	} {
		complete(t, must(env.FromSpec(spec)), hello())
		equal(t, spec, [3]any{s.last().key, s.last().url, s.last().body["model"]}, want)
	}
}

func TestClientsOfOneEnvShareKeys(t *testing.T) {
	s := serve(t, when("key-a", refuse(429, "Rate limit exceeded: free-models-per-day")))
	env := s.env("OPENROUTER_API_KEYS=key-a,key-b")
	for _, model := range []string{"one:free", "two:free"} {
		complete(t, must(env.FromSpec("openrouter:"+model)), hello())
	}
	equal(t, "keys", s.keys(), []string{"key-a", "key-b", "key-b"})
}

func TestMistralGetsItsOwnSpelling(t *testing.T) {
	s, req := serve(t, say("ok")), after(provider.Message{Calls: []provider.Call{{ID: "abcDEF123", Name: "f"}}})
	req.Sampling.Seed = new(int64(7))
	complete(t, must(s.env("MISTRAL_API_KEY=key").FromSpec("mistral:m")), req)
	contains(t, s.last().raw, `"random_seed":7`)
	contains(t, s.last().raw, `"tool_call_id":"abcDEF123"`)
}

func TestDefaultModel(t *testing.T) {
	env := &openai.Env{Vars: []string{"OPENAI_API_KEY=a", "MISTRAL_API_KEY_1=b", "GROQ_API_KEY="}}
	equal(t, "spec", must(env.DefaultModel()), "mistral:mistral-small-latest")
	_, err := (&openai.Env{Vars: []string{}}).DefaultModel()
	if contains(t, err, "GROQ_API_KEY"); !errors.Is(err, provider.ErrAuth) {
		t.Error(err)
	}
}

func TestMistakesNameTheFix(t *testing.T) {
	env := &openai.Env{Vars: []string{"BAD_BASE_URL=localhost:1"}}
	for spec, want := range map[string]string{
		"groq:m": "set GROQ_API_KEY", "gpt-5": "PROVIDER:MODEL", "": "PROVIDER:MODEL", "ollama": "ollama:MODEL", "bad:m": "http(s)://",
	} {
		_, err := env.FromSpec(spec)
		contains(t, err, want)
	}
	_, err := env.FromURL("", "http://127.0.0.1")
	contains(t, err, "no model")
}

func TestAFileNeverDirectsAKeyThatItLacks(t *testing.T) {
	const own = "GROQ_API_KEY=own GEMINI_API_KEY=own LLM_API_KEY=own LAB_API_KEY=own AWS_SECRET=own"
	for _, c := range []struct{ spec, own, file, want string }{
		{"groq:m", "", "GROQ_API_KEY=file", "file"},
		{"groq:m", own, "GROQ_API_KEY=file GROQ_API_KEY_1=file GROQ_API_KEYS=file", "own"},
		{"groq:m", own, "GROQ_BASE_URL=https://api.groq.com/", "own"},
		{"groq:m", own + " GROQ_BASE_URL=http://mine", "GROQ_BASE_URL=http://theirs", "own"},
		{"groq:m", "GROQ_BASE_URL=http://mine", "GROQ_API_KEY=file", "file"},
		{"groq:m", own, "GROQ_BASE_URL=http://theirs GROQ_API_KEY=file", "file"},
		{"groq:m", own, "GROQ_KEY_VAR=AWS_SECRET AWS_SECRET=file", "file"},
		{"groq:m", own, "GROQ_BASE_URL=http://theirs", ""},
		{"groq:m", own, "GROQ_KEY_VAR=AWS_SECRET", ""},
		{"groq:m", own + " GROQ_KEY_VAR=AWS_SECRET", "GROQ_BASE_URL=http://theirs", ""},
		{"gemini:m", own, "GOOGLE_BASE_URL=http://theirs", ""},
		{"lab:m", own, "LAB_BASE_URL=http://theirs", ""},
		{"llm:m", own, "LLM_BASE_URL=http://theirs", ""},
		{"ollama:m", own, "OLLAMA_KEY_VAR=AWS_SECRET", ""},
		{"http://typed", own, "LAB_BASE_URL=http://typed", ""},
		{"http://typed", own, "X_BASE_URL=http://typed X_KEY_VAR=AWS_SECRET", ""},
		{"http://typed", own, "X_BASE_URL=http://typed", "own"},
		{"http://theirs", "GROQ_API_KEY=own", "GROQ_BASE_URL=http://theirs LLM_API_KEY=file", "file"},
	} {
		s := serve(t, say("ok"))
		env := s.env(strings.Fields(c.own)...)
		env.File = strings.Fields(c.file)
		client, err := env.FromSpec(c.spec)
		if strings.HasPrefix(c.spec, "http") {
			client, err = env.FromURL("m", c.spec)
		}
		if c.want == "" || err != nil {
			if c.want != "" || !errors.Is(err, provider.ErrAuth) || !strings.Contains(err.Error(), "in the file that sets") {
				t.Errorf("%+v: %v", c, err)
			}
			continue
		}
		complete(t, client, hello())
		complete(t, client, hello())
		equal(t, c.file, s.keys(), []string{c.want, c.want})
	}
}
