package langchain

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tmc/langchaingo/llms"

	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/internal/chat"
)

// usage reads the counts under the names that langchaingo's models give them.
// Each choice repeats those of the whole response.
func usage(resp *llms.ContentResponse) provider.Usage {
	count := func(names ...string) (most int) {
		for _, choice := range resp.Choices {
			if choice == nil {
				continue
			}
			for _, name := range names {
				n, _ := strconv.ParseFloat(fmt.Sprint(choice.GenerationInfo[name]), 64) // of any numeric type
				most = max(most, int(n))
			}
		}
		return most
	}
	// Anthropic leaves cached tokens out of the input.
	anthropic := count("InputTokens") + count("CacheCreationInputTokens") + count("CacheReadInputTokens")
	return provider.Usage{
		Input:     max(count("PromptTokens", "input_tokens", "prompt_tokens"), anthropic),
		Output:    count("CompletionTokens", "OutputTokens", "output_tokens", "completion_tokens"),
		Cached:    count("PromptCachedTokens", "CachedTokens", "CacheReadInputTokens"),
		Reasoning: count("ReasoningTokens", "ThinkingTokens"),
	}
}

var (
	spent    = regexp.MustCompile(`\b402\b|insufficient|credit balance|per[ -]?day|quota_exceeded`)
	limited  = regexp.MustCompile(`\b429\b|rate[ _-]limit|too many requests|resource.?exhausted|throttl`)
	rejected = regexp.MustCompile(`\b40[13]\b|unauthori[sz]ed|unauthenticated|authentication|api[ _-]key`)
	refused  = regexp.MustCompile(`\b4(?:00|04|05|22)\b|invalid[ _]?(?:request|argument)|not[ _](?:found|supported|implemented)|content_filter`)
)

// kind sorts an error by its text, which is all that langchaingo keeps of it.
func kind(err error) error {
	text := strings.ToLower(err.Error())
	switch {
	case spent.MatchString(text):
		return provider.ErrQuota
	case limited.MatchString(text):
		return provider.ErrRateLimit
	case chat.SaysOverflow(text), errors.Is(err, &llms.Error{Code: llms.ErrCodeTokenLimit}):
		return provider.ErrOverflow
	case rejected.MatchString(text):
		return provider.ErrAuth
	case refused.MatchString(text):
		return provider.ErrBadRequest
	}
	return provider.ErrTransient
}

// keyless words an error without the key in a URL that it quotes, which is
// where some models, such as Google's, send theirs.
type keyless struct{ error }

var keyInURL = regexp.MustCompile(`(?i)([?&][\w-]*(?:key|token)=)[^&\s"]+`)

func (e keyless) Error() string { return keyInURL.ReplaceAllString(e.error.Error(), "${1}[key]") }
func (e keyless) Unwrap() error { return e.error }
