// Package mcp makes the tools of a Model Context Protocol server an agent's
// tools, and serves an agent's tools to MCP clients.
//
// # Using a server
//
// [Connect] starts a server and speaks to it over its standard streams, or
// reaches one over HTTP, signing in with [OAuth] if need be:
//
//	client, err := mcp.Connect(ctx, mcp.Config{Command: "python", Args: []string{"server.py"}})
//	defer client.Close()
//	runner := agent.Runner{Provider: model, Executor: box, Tools: client.Tools()}
//
// Each tool becomes a Python function, whose parameters are in the order of its
// schema and whose names are made valid. [LoadConfig] and [ConnectAll] do the
// same for the servers in an editor's file.
//
// A server is not trusted to behave. Every call has a deadline and every message
// a size limit, and closing a client ends the processes that it started. A client
// reconnects to a server that has restarted, but never repeats a call that may have
// run: see [ErrMayHaveRun]. A server is not confined, however: it runs with your
// rights, outside the sandbox.
//
// # Being a server
//
// A [Server] offers any [agent.Tool], with resources and prompts:
//
//	server := mcp.Server{Name: "warehouse", Tools: []agent.Tool{stock}}
//	err := server.ServeStdio(ctx, os.Stdin, os.Stdout)
//
// [Server.OpenSession] gives each client tools of its own, such as a sandbox. Over
// HTTP a server listens on loopback, and elsewhere only with a bearer token.
package mcp
