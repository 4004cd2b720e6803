package otel_test

import (
	"context"
	"fmt"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/otel"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

// One set of hooks serves an agent and its sub-agent.
func ExampleHooks() {
	spans := tracetest.NewSpanRecorder() // a service has an exporter here
	hooks := otel.Hooks(otel.Options{
		TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)),
		Agent:          "support",
	})

	expert := agent.Runner{Provider: providertest.New("It ships today."), Chat: true, Hooks: hooks}
	runner := agent.Runner{
		Provider: providertest.New().Call("orders", map[string]string{"task": "Find order 7."}).Say("Today."),
		Tools:    []agent.Tool{agent.AsTool("orders", "Knows about orders.", expert)},
		Native:   true, Chat: true, Hooks: hooks,
	}
	result, err := runner.Run(context.Background(), agent.Task{Prompt: "When does order 7 ship?"})
	fmt.Println(result.Answer, err)
	for _, span := range spans.Started() {
		fmt.Println(span.Name())
	}
	// Output:
	// Today. <nil>
	// invoke_agent support
	// step
	// chat scripted
	// execute_tool orders
	// invoke_agent orders
	// step
	// chat scripted
	// step
	// chat scripted
}

func ExampleProvider() {
	spans := tracetest.NewSpanRecorder()
	judge := otel.Provider(providertest.New("Yes."), otel.Options{
		TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)),
	})
	question := provider.Message{Role: provider.RoleUser, Text: "Is the answer polite?"}
	reply, err := agent.Complete(context.Background(), judge, provider.Request{Messages: []provider.Message{question}})
	fmt.Println(reply.Message.Text, err, spans.Ended()[0].Name())
	// Output: Yes. <nil> chat scripted
}
