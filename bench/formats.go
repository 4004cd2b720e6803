package bench

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/agentsmith/agentsmith/provider"
)

// timeLayout is ISO 8601 with a fixed width.
const timeLayout = "2006-01-02T15:04:05.000000Z"

// A solutionFile is a result in the form that the grader of a task file reads.
type solutionFile struct {
	TaskID       string         `json:"task_id"`
	Benchmark    string         `json:"benchmark"`
	Success      bool           `json:"success"`
	Solution     string         `json:"solution"`
	Iterations   int            `json:"iterations"`
	Requests     int            `json:"total_requests"`
	InputTokens  int            `json:"total_input_tokens"`
	OutputTokens int            `json:"total_output_tokens"`
	Seconds      float64        `json:"total_time_seconds"`
	Steps        []solutionStep `json:"steps"`
	SystemPrompt string         `json:"system_prompt"`
	Error        *string        `json:"error"`
	Timestamp    string         `json:"timestamp"`

	Stop       string         `json:"stop_reason,omitempty"`
	Dollars    *float64       `json:"total_cost_usd"`
	PricedBy   string         `json:"priced_by,omitempty"`
	AnsweredBy map[string]int `json:"answered_by,omitempty"`
	Estimated  bool           `json:"tokens_estimated,omitempty"`
	Origin     string         `json:"origin,omitempty"`
	Verdict    Verdict        `json:"verdict"`
}

type solutionStep struct {
	Step         int     `json:"step"`
	InputTokens  int     `json:"input_tokens"`
	OutputTokens int     `json:"output_tokens"`
	Milliseconds float64 `json:"request_time_ms"`
	Timestamp    string  `json:"timestamp"`
	URL          string  `json:"api_url"`
	Model        string  `json:"model_name"`
	AnsweredBy   string  `json:"answered_by,omitempty"`
	Reply        string  `json:"llm_output"`
	Input        string  `json:"sandbox_input"`
	Output       string  `json:"sandbox_output"`
	Retries      int     `json:"retries"`
}

// newSolutionFile returns r with its time as the wall clock saw it.
func newSolutionFile(r Result) solutionFile {
	elapsed := r.Duration
	if !r.Job.Settings.CountWaits {
		elapsed += r.Waited
	}
	file := solutionFile{
		TaskID: r.Job.TaskID, Benchmark: r.Job.Suite, Success: r.Claimed, Solution: r.Solution,
		Iterations: len(r.Trajectory.Steps), Requests: r.Requests, InputTokens: r.Usage.Input, OutputTokens: r.Usage.Output,
		Seconds: elapsed.Seconds(), Steps: []solutionStep{}, SystemPrompt: r.Trajectory.System,
		Timestamp: r.Started.UTC().Format(timeLayout),
		Stop:      string(r.Trajectory.Stop), Dollars: r.Usage.Dollars, Estimated: r.Usage.Estimated,
		Origin: string(r.Origin), Verdict: r.Verdict, PricedBy: r.Usage.PricedBy, AnsweredBy: r.AnsweredBy(),
	}
	if r.Error != "" {
		file.Error = &r.Error
	}
	for i, s := range r.Trajectory.Steps {
		file.Steps = append(file.Steps, solutionStep{
			Step: i + 1, InputTokens: s.Reply.Usage.Input, OutputTokens: s.Reply.Usage.Output,
			Milliseconds: float64(s.Reply.Latency+s.Reply.Waited) / float64(time.Millisecond),
			Timestamp:    s.Started.UTC().Format(timeLayout), URL: s.Reply.URL, Model: s.Reply.Model, AnsweredBy: s.Reply.AnsweredBy,
			Reply: s.Reply.Message.Text, Input: s.Source(), Output: s.Observation(), Retries: max(s.Reply.Attempts-1, 0),
		})
	}
	return file
}

// isTrainingExample reports whether r is a conversation that ends in a verified answer.
func isTrainingExample(r Result) bool {
	return r.Verdict.Status == Resolved && r.Claimed && len(r.Trajectory.Steps) > 0
}

// A chatMessage is a message in the form of OpenAI's chat completions.
type chatMessage struct {
	Role    provider.Role `json:"role"`
	Content any           `json:"content"` // a string, or a list of parts
	Calls   []chatCall    `json:"tool_calls,omitempty"`
	CallID  string        `json:"tool_call_id,omitempty"`
}

type chatCall struct {
	ID       string            `json:"id"`
	Type     string            `json:"type"`
	Function map[string]string `json:"function"`
}

func chatMessages(conversation []provider.Message) []chatMessage {
	messages := []chatMessage{}
	// In this form only the user has images, so those of tools follow the last of their results.
	var waiting []provider.Image
	for _, m := range conversation {
		if m.Role != provider.RoleTool && len(waiting) > 0 {
			messages = append(messages, chatMessage{Role: provider.RoleUser, Content: chatContent("The tools' images follow.", waiting)})
			waiting = nil
		}
		if m.Role == provider.RoleTool {
			waiting, m.Images = slices.Concat(waiting, m.Images), nil
		}
		message := chatMessage{Role: m.Role, Content: chatContent(m.Text, m.Images), CallID: m.CallID}
		for _, call := range m.Calls {
			message.Calls = append(message.Calls, chatCall{call.ID, "function", map[string]string{"name": call.Name, "arguments": string(call.Args)}})
		}
		messages = append(messages, message)
	}
	return messages
}

func chatContent(text string, images []provider.Image) any {
	if len(images) == 0 {
		return text
	}
	parts := []map[string]any{{"type": "text", "text": text}}
	for _, image := range images {
		parts = append(parts, map[string]any{"type": "image_url", "image_url": map[string]string{"url": image.URL()}})
	}
	return parts
}

// writeChat writes r in [FormatChat]. The conversation ends with the model's last
// reply, since there is nothing to learn from what follows it.
func writeChat(lines *json.Encoder, r Result) error {
	conversation := chosenRun(r).Messages()
	for len(conversation) > 0 && conversation[len(conversation)-1].Role != provider.RoleAssistant {
		conversation = conversation[:len(conversation)-1]
	}
	messages := chatMessages(conversation)
	return lines.Encode(map[string]any{"messages": messages, "metadata": map[string]any{
		"task_id": r.Job.TaskID, "suite": r.Job.Suite, "model": r.Job.Model, "scaffold": r.Job.Scaffold, "origin": r.Origin,
		"answered_by": r.AnsweredBy(),
	}})
}
