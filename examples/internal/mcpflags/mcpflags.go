// Package mcpflags holds the flags with which the example programs take tools
// from MCP servers. It is apart from package cli so that the others link no MCP.
package mcpflags

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/mcp"
)

// RepoTools names the tools that an agent has in a repository.
const RepoTools = "read_file edit_file write_file list_files search_code search_function_or_class_definition_in_code " +
	"find_references run_command run_python run_tests get_patch"

// Flags name MCP servers.
type Flags struct {
	program                        *cli.Program
	commands, urls, headers, files []string
	seconds                        float64
}

// Add adds the flags to p.
func Add(p *cli.Program) *Flags {
	f := &Flags{program: p}
	p.StringArrayVar(&f.commands, "mcp-stdio", nil, "take tools from the MCP server that `COMMAND` starts; NAME=VALUE may go before it")
	p.StringArrayVar(&f.urls, "mcp-server", nil, "take tools from the MCP server at `URL`")
	p.StringArrayVar(&f.headers, "mcp-header", nil, "`NAME:VALUE` to send to the --mcp-server")
	p.StringArrayVar(&f.files, "mcp-config", nil, "take tools from the servers in an editor's or other mcpServers `FILE`")
	p.Float64Var(&f.seconds, "mcp-timeout", 0, "at most so many `SECONDS` for an MCP server to start or answer, or for you to sign in (default 60, 300 and 180)")
	return f
}

// Connect returns the tools of the servers that the flags name, which last until
// the program's end. The program's own tools, whose names taken lists with spaces
// between, keep their names.
func (f *Flags) Connect(ctx context.Context, taken string) []agent.Tool {
	configs := f.configs()
	timeout, logger := cli.Seconds(f.seconds), slog.New(slog.NewTextHandler(os.Stderr, nil))
	for i := range configs {
		c := &configs[i]
		c.Browse, c.Logger, c.StartTimeout, c.CallTimeout = true, logger, timeout, timeout
		if c.OAuth != nil {
			c.OAuth.Visit, c.OAuth.Timeout, c.OAuth.TokenDir = visit(c.Name), timeout, tokenDir()
		}
	}
	clients := cli.Open(f.program, func() (mcp.Clients, error) { return mcp.ConnectAll(ctx, configs) })
	return clients.Tools(strings.Fields(taken)...)
}

// visit asks the user to sign in. It starts no browser, since the server chooses the page.
func visit(server string) func(context.Context, string) error {
	return func(_ context.Context, url string) error {
		// One line, since several servers may ask at once.
		cli.Logf("To sign in to %s, open this in a browser on this machine: %s", cmp.Or(server, "the MCP server"), url)
		return nil
	}
}

// tokenDir returns the folder for tokens, or "" if the user has none. It is not in the
// cache, which people share between machines and jobs.
func tokenDir() string {
	dir, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "agentsmith", "mcp-tokens")
}

// configs returns the servers that the flags name.
func (f *Flags) configs() (configs []mcp.Config) {
	p := f.program
	for _, line := range f.commands {
		config, err := mcp.ParseCommand(line)
		p.Require(err == nil, "--mcp-stdio: %w", err)
		if dir, set := os.LookupEnv("TESTBED_PATH"); set && err == nil && config.Env["TESTBED_PATH"] == "" {
			config.Env["TESTBED_PATH"] = dir // names the repository for a server of repository tools
		}
		configs = append(configs, config)
	}
	headers := map[string]string{}
	for _, header := range f.headers {
		name, value, ok := strings.Cut(header, ":")
		// With several servers, a token meant for one would go to all.
		p.Require(ok && len(f.urls) == 1, "--mcp-header takes NAME:VALUE and needs exactly one --mcp-server; for several, use --mcp-config")
		headers[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	for _, url := range f.urls {
		p.Require(strings.HasPrefix(url, "http://") || strings.HasPrefix(url, "https://"), "--mcp-server takes a URL such as http://127.0.0.1:8000/mcp")
		configs = append(configs, mcp.Config{URL: url, Headers: headers, OAuth: new(mcp.OAuth)})
	}
	p.Require(f.seconds >= 0 && f.seconds < 1e9, "--mcp-timeout must be more than 0 and less than 1e9")
	for _, path := range f.files {
		listed := cli.Get(p, func() ([]mcp.Config, error) { return mcp.LoadConfig(path) })
		configs = append(configs, listed...)
	}
	return configs
}
