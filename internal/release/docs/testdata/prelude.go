// The names that the docs' snippets leave free. Each public package of the module is
// imported too.
package snippet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/tmc/langchaingo/llms"
	temporalclient "go.temporal.io/sdk/client"
)

var (
	ctx  context.Context
	err  error
	t    *testing.T
	w    http.ResponseWriter
	file *os.File
	root *os.Root

	commit, cause, change, dir, image, issue, m, patch, spec, title, u, url string

	ks     []string
	stored []byte

	model, cheap, judge, first, second provider.Provider
	request                            provider.Request
	bedrockModel                       llms.Model

	box    sandbox.Sandbox
	opener sandbox.Opener
	funcs  []sandbox.Func

	runner, writer agent.Runner
	task           agent.Task
	stock, search  agent.Tool
	c              *durable.Conversation
	work           *repo.Copy

	suite      bench.Suite
	experiment bench.Experiment
	db         *store.DB

	// One page means Temporal's client, and another a container engine's.
	client interface {
		temporalclient.Client
		sandbox.Opener
	}
)

// The reader's own code.
var (
	browser interface {
		Capture(context.Context) ([]byte, error)
	}
	warehouse interface {
		Sold(context.Context, string, int) (int, error)
	}
	confirm       func(context.Context, json.RawMessage) bool
	mine          func(context.Context, extract.Input) (extract.Action, error)
	myModel       func(context.Context, []provider.Message) (string, error)
	newMyProvider func(url string) provider.Provider
	show          func(agent.Event)
)
