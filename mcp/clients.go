package mcp

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/mcp/internal/pyname"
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
	reserved, seen := pyname.ForTools(), map[string]bool{}
	for _, name := range taken {
		reserved[name], seen[name] = true, true
	}
	for _, c := range cs {
		for _, tool := range c.tools {
			if name := tool.Spec().Name; seen[name] {
				tool = renamed(tool, c.config.Name+"_"+name)
			}
			seen[tool.Spec().Name] = true
			tools = append(tools, tool)
		}
	}
	rename(tools, reserved) // a server's name may be any text
	rest := tools
	for _, c := range cs {
		c.instruct(rest[:len(c.tools)])
		rest = rest[len(c.tools):]
	}
	return tools
}

// Close closes all the clients, at once, since each may take seconds to end its server.
func (cs Clients) Close() error {
	var wg sync.WaitGroup
	for _, c := range cs {
		wg.Go(func() { c.Close() })
	}
	wg.Wait()
	return nil
}
