package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"

	"github.com/agentsmith/agentsmith/agent/internal/schema"
	"github.com/agentsmith/agentsmith/internal/panics"
	"github.com/agentsmith/agentsmith/internal/textfile"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/sandbox"
)

// A Tool is something that the model can ask the host to do.
type Tool interface {
	Spec() provider.ToolSpec
	// Call does the work. The model reads an error, as a Python exception or
	// as the call's result, and goes on, unless it is made by [Abort] or [Suspend].
	Call(context.Context, ToolCall) (ToolResult, error)
}

// A ToolCall is one use of a tool.
type ToolCall struct {
	// ID differs for each call that a [Runner] makes, and stays the same when its run is
	// resumed, however often. So it can serve as an idempotency key.
	ID   string `json:"id,omitempty"`
	Name string `json:"name"`
	// Args is a JSON object that the model wrote. It is untrusted.
	Args json.RawMessage `json:"args,omitempty"`
	// ReadOnly reports that the tool declares that it changes nothing.
	ReadOnly bool `json:"read_only,omitempty"`
	// Approved reports that the call was suspended, and a [Decision] has allowed it.
	Approved bool `json:"approved,omitempty"`
	// Output, if it is not nil, takes text for whoever watches the call while it runs, as
	// [Hooks.OnOutput] or an MCP client does. The model does not read it.
	Output io.Writer `json:"-"`
}

// A ToolResult is what a tool returns.
type ToolResult struct {
	Value Value
	// Whole, if set, is the text of which Value is a shortened form. The model's code
	// gets it in place of Value, and where the code prints it unchanged the model reads
	// Value. A wrapper that changes Value must change or clear Whole too.
	Whole string
	// Images are shown to the model after the step, even beside an error. Each goes
	// through [provider.NewImage]. An image that it refuses, or that comes after the fifth
	// in a step, is replaced by a note.
	Images []provider.Image
	// Notes are for the model to read after the step, and never reach its code. One
	// that the step's output holds already is not repeated.
	Notes []string
	// Subject, if set, names what the Notes are about, such as a file. They then replace
	// those that earlier calls of the step gave on it, even if there are none. While one
	// stands, an answer in the same step is held back until the model has read it.
	Subject string
	// Failed reports that a test or a command which the tool ran has failed. An
	// answer in the same step is then held back until the model has read Value.
	Failed bool
}

// A Report is what the function of a [NewTool] returns when a plain value is not
// enough, as to add notes or to say that a test has failed. Text becomes
// [ToolResult.Value], and the other fields are as in [ToolResult].
type Report struct {
	Text    string
	Whole   string
	Images  []provider.Image
	Notes   []string
	Subject string
	Failed  bool
}

// NewTool makes a Go function a [Tool].
//
// In must be a struct. Its fields are the parameters, in order, under their
// JSON names; those marked omitempty or omitzero are optional. The tags
// jsonschema and jsonschema_description add constraints, defaults and help:
//
//	type args struct {
//		City string `json:"city" jsonschema_description:"English name"`
//		Days int    `json:"days,omitempty" jsonschema:"minimum=1,default=3"`
//	}
//
// Arguments are validated before fn is called, and its result is encoded as
// JSON, unless it is a [Report], a [provider.Image] or a slice of images, which
// the model is shown. A panic in fn becomes an error. NewTool itself panics if
// In is not a struct that JSON can describe.
func NewTool[In, Out any](name, description string, fn func(context.Context, In) (Out, error)) Tool {
	params, err := schema.ForParams(reflect.TypeFor[In]())
	if err != nil {
		panic(fmt.Sprintf("agent.NewTool(%q): %v", name, err))
	}
	spec := provider.ToolSpec{Name: name, Description: description, Schema: params.JSON, Params: params.Properties.Names}
	returns := reflect.TypeFor[Out]()
	if _, ok := shown(name, *new(Out)); ok {
		returns = reflect.TypeFor[string]()
	}
	spec.Returns, _ = schema.For(returns) // optional in a spec
	return &funcTool[In, Out]{spec, params, fn}
}

// A funcTool is the [Tool] that [NewTool] makes.
type funcTool[In, Out any] struct {
	spec   provider.ToolSpec
	params *schema.Schema
	fn     func(context.Context, In) (Out, error)
}

func (t *funcTool[In, Out]) Spec() provider.ToolSpec { return t.spec }

func (t *funcTool[In, Out]) Call(ctx context.Context, call ToolCall) (result ToolResult, err error) {
	defer panics.Recover(&err)
	var in In
	if err := t.params.Decode(call.Args, &in); err != nil {
		return result, fmt.Errorf("bad arguments for %s: %w", signature(t.spec), err)
	}
	out, err := t.fn(ctx, in)
	if err != nil {
		report, _ := any(out).(Report) // whose images may show what went wrong
		return ToolResult{Images: report.Images}, err
	}
	if result, ok := shown(t.spec.Name, out); ok {
		return result, nil
	}
	result.Value, err = textfile.Marshal(out)
	if err != nil {
		return ToolResult{}, fmt.Errorf("the result of %s is not JSON: %w", t.spec.Name, err)
	}
	result.Value = Value(schema.EmptyForNull(t.spec.Returns, result.Value.raw()))
	return result, nil
}

// shown returns the result for what a tool's function returned, if that is of a type
// which the model gets as text and images rather than as JSON.
func shown(tool string, out any) (ToolResult, bool) {
	switch out := out.(type) {
	case Report:
		result := ToolResult{Value: Text(out.Text), Images: out.Images, Notes: out.Notes, Subject: out.Subject, Failed: out.Failed}
		if out.Whole != out.Text {
			result.Whole = out.Whole
		}
		return result, true
	case provider.Image:
		return imagesResult(tool, out), true
	case []provider.Image:
		return imagesResult(tool, out...), true
	}
	return ToolResult{}, false
}

// Parallel returns t, declared safe for calls that overlap. The calls that one reply
// lists, or that its code makes from threads or with asyncio.gather, then run side
// by side. A call of any other tool runs alone.
func Parallel(t Tool) Tool {
	spec := t.Spec()
	spec.Parallel = true
	return &declaredTool{t, spec}
}

// ReadOnly returns t, declared to change nothing. Hooks and MCP clients are told so,
// and may spare its calls an approval.
func ReadOnly(t Tool) Tool {
	spec := t.Spec()
	spec.ReadOnly = true
	return &declaredTool{t, spec}
}

// A declaredTool is a tool under another spec.
type declaredTool struct {
	Tool
	spec provider.ToolSpec
}

func (t *declaredTool) Spec() provider.ToolSpec { return t.spec }

const pythonTool = "python"

// PythonTool returns a tool named python that runs code in e and returns what it
// printed and showed. It serves MCP clients; a [Runner] with an Executor has no need of it.
func PythonTool(e sandbox.Executor) Tool {
	type args struct {
		Code string `json:"code"`
	}
	help := "Run Python in a sandbox. Returns what it prints and the value of its last expression. Variables persist."
	if described, ok := e.(interface{ Info() sandbox.Info }); ok {
		help += plotSentence(described.Info())
	}
	return streamingTool{NewTool(pythonTool, help, func(ctx context.Context, in args) (Report, error) {
		output, _ := ctx.Value(outputKey{}).(io.Writer)
		result, err := e.Exec(ctx, sandbox.Code{Source: in.Code, Output: output})
		if err != nil {
			return Report{}, &abortion{StopSandbox, err}
		}
		shown := imagesResult("figure", unnamed(result.Images)...)
		text := withNotes(orNothing(joinLines(describe("step", result), shown.Value.String())), result.Notes...)
		if result.Status != sandbox.OK {
			return Report{Images: shown.Images}, errors.New(text)
		}
		return Report{Text: text, Images: shown.Images, Failed: result.ExitCode != 0}, nil
	})}
}

// A streamingTool gives its function [ToolCall.Output] under outputKey.
type streamingTool struct{ Tool }

type outputKey struct{}

func (t streamingTool) Call(ctx context.Context, call ToolCall) (ToolResult, error) {
	return t.Tool.Call(context.WithValue(ctx, outputKey{}, call.Output), call)
}

// ShellTool returns a tool named bash that runs a command in c and returns its
// output and exit status.
func ShellTool(c sandbox.Commander) Tool {
	type args struct {
		Command string `json:"command"`
	}
	const help = "Run a command in a new bash shell that starts in the workspace. Returns its output and exit status."
	return NewTool("bash", help, func(ctx context.Context, in args) (Report, error) {
		result, err := c.Run(ctx, sandbox.Command{Args: []string{"bash", "-c", in.Command}, Merge: true, Render: true})
		if err != nil {
			return Report{}, Abort(err)
		}
		end := fmt.Sprintf("exit status %d", result.ExitCode)
		if result.Status != sandbox.OK && result.Status != sandbox.Failed {
			end = result.Error
		}
		return Report{Text: withNotes(joinLines(result.Output, end), result.Notes...), Failed: result.Status != sandbox.OK}, nil
	})
}
