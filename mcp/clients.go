package mcp

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/mcp/internal/pyname"
	"github.com/agentsmith/agentsmith/provider"
)

// Clients are connections to several servers.
type Clients []*Client

// ConnectAll connects to all the servers at once, or to none.
func ConnectAll(ctx context.Context, configs []Config) (Clients, error) {
	clients := make(Clients, len(configs))
	group, ctx := errgroup.WithContext(ctx)
	for i, config := range configs {
		group.Go(func() (err error) {
			clients[i], err = Connect(ctx, config)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		slices.DeleteFunc(clients, func(c *Client) bool { return c == nil }).Close()
		return nil, err
	}
	return clients, nil
}

// Tools returns the tools of all the servers. One whose name is among taken, or
// belongs to an earlier server, is called SERVER_TOOL instead.
func (cs Clients) Tools(taken ...string) []agent.Tool {
	var tools []agent.Tool
	var wanted []string
	names, seen := pyname.ForTools(), map[string]bool{}
	for _, name := range taken {
		names[name], seen[name] = true, true
	}
	for _, c := range cs {
		for _, tool := range c.tools {
			name := tool.Spec().Name
			if seen[name] {
				name = c.config.Name + "_" + name
			}
			tools, wanted, seen[name] = append(tools, tool), append(wanted, name), true
		}
	}
	return rename(tools, names.Take(wanted))
}

// Close closes all the clients.
func (cs Clients) Close() error {
	var wg sync.WaitGroup
	for _, c := range cs {
		wg.Go(func() { c.Close() })
	}
	wg.Wait()
	return nil
}

func rename(tools []agent.Tool, names []string) []agent.Tool {
	for i, tool := range tools {
		if tool.Spec().Name != names[i] {
			tools[i] = renamed{tool, names[i]}
		}
	}
	return tools
}

type renamed struct {
	agent.Tool
	name string
}

func (r renamed) Spec() provider.ToolSpec {
	spec := r.Tool.Spec()
	spec.Name = r.name
	return spec
}
