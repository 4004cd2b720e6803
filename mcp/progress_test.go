package mcp_test

import (
	"context"
	"fmt"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testimage"
	"github.com/agentsmith/agentsmith/mcp"
	"github.com/agentsmith/agentsmith/sandbox"
)

func TestAClientFollowsPythonAndGetsItsImages(t *testing.T) {
	box := testbox.Rlimit(t).Open(t, sandbox.Config{})
	url, _ := serve(t, mcp.Server{Tools: []agent.Tool{agent.PythonTool(box)}})

	plot := testimage.New("plot", 4, 3)
	testenv.Check(t, sandbox.WriteFile(t.Context(), box, "plot.png", plot.Data))
	// The code waits for a file that is named by its progress.
	options := &sdk.ClientOptions{ProgressNotificationHandler: func(ctx context.Context, req *sdk.ProgressNotificationClientRequest) {
		if err := sandbox.WriteFile(ctx, box, fmt.Sprint(req.Params.ProgressToken, " ", req.Params.Message), nil); err != nil {
			t.Log(err) // the test may be over
		}
	}}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "peer"}, options).Connect(t.Context(), &sdk.StreamableClientTransport{Endpoint: url}, nil)
	testenv.Check(t, err)
	defer session.Close()

	const code = `import os, time
from IPython.display import Image
print('working')
while not os.path.exists('token working\n'): time.sleep(0.005)
display(Image('plot.png'))`
	params := &sdk.CallToolParams{Meta: sdk.Meta{"progressToken": "token"}, Name: "python", Arguments: map[string]string{"code": code}}
	result, err := session.CallTool(t.Context(), params)
	testenv.Check(t, err)
	if len(result.Content) != 2 || result.Content[0].(*sdk.TextContent).Text != "working\n[image: figure]" ||
		string(result.Content[1].(*sdk.ImageContent).Data) != string(plot.Data) {
		t.Errorf("%+v", result.Content[0])
	}
}
