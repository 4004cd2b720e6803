package harbor

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/textfile"
)

const composeFile = "environment/docker-compose.yaml"

// A refusal says why a task that is sound cannot run here.
type refusal struct{ error }

func (refusal) Is(target error) bool { return target == errors.ErrUnsupported }

// admit returns the first reason, if there is one, for which t cannot run as Harbor would run it.
func (o Options) admit(t *task) error {
	_, err := o.reach(t)
	err = cmp.Or(t.unsupported(), o.checkBuild(t), err)
	for _, table := range t.settings.envTables() {
		_, unset := o.resolve(t, table)
		err = cmp.Or(err, unset)
	}
	if err != nil {
		return refusal{err}
	}
	return nil
}

// unsupported names a feature of t that no option provides.
func (t *task) unsupported() error {
	s, e := &t.settings, &t.settings.Environment
	for _, feature := range []struct {
		used      bool
		key, what string
	}{
		{len(s.Steps) > 0, "steps", "tasks of several steps"},
		{s.windows(), "environment.os", "Windows containers"},
		{e.GPUs > 0, "environment.gpus", "GPUs"},
		{e.TPU != nil, "environment.tpu", "TPUs"},
		{len(e.MCPServers) > 0, "environment.mcp_servers", "a task's own MCP servers"},
		{e.SkillsDir != "", "environment.skills_dir", "skills"},
		{s.Verifier.Environment != nil, "verifier.environment", "tests in a container of their own"},
		{s.separateVerifier(), "verifier.environment_mode", "tests in a container of their own"},
		{len(s.Verifier.Collect) > 0, "verifier.collect", "commands that collect artifacts"},
	} {
		if feature.used {
			return s.faultf(feature.key, "%s are not supported", feature.what)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.Files)) {
		what := map[string]string{composeFile: "several containers and Compose files", "trajectory.json": "earlier conversations"}[name]
		if path.Base(name) == ".harborignore" && (strings.HasPrefix(name, "tests/") || strings.HasPrefix(name, "solution/")) {
			what = "lists of files to leave out"
		}
		if what != "" {
			return fmt.Errorf("%s: %s are not supported", t.path(name), what)
		}
	}
	return nil
}

func (o Options) checkBuild(t *task) error {
	_, builds := o.Opener.(builder)
	switch {
	case t.needsBuild() && o.Opener != nil && !builds:
		return fmt.Errorf("%s: only the executor docker can build it", t.path(dockerfile))
	case t.addsURL > 0 && !o.Config.Network: // the engine would fetch it whatever the build's network is
		return textfile.At(t.path(dockerfile), t.addsURL, errors.New("ADD of a URL or a variable needs the network: allow it with --network"))
	}
	return nil
}

// An access is what a task's container may reach.
type access struct {
	all   bool
	hosts []string
	// doubt is set if that is less than the task asks for.
	doubt string
}

// reach returns what t asks for of the network, as far as the options allow it.
func (o Options) reach(t *task) (access, error) {
	s := &t.settings
	asked := s.Environment.network
	asked.NetworkMode = cmp.Or(asked.NetworkMode, public)
	for i, own := range []network{s.Agent.network, s.Verifier.network} {
		if own.NetworkMode != "" && (own.NetworkMode != asked.NetworkMode || !slices.Equal(own.hosts(), asked.hosts())) {
			return access{}, s.faultf([]string{"agent", "verifier"}[i]+".network_mode", "a network that differs from the environment's is not supported")
		}
	}
	switch {
	case asked.NetworkMode == noNetwork:
		return access{}, nil
	case asked.NetworkMode == allowlist:
		return access{hosts: asked.hosts()}, o.checkHosts(s, asked.hosts())
	case o.Config.Network:
		return access{all: true}, nil
	case len(o.Config.AllowHosts) > 0:
		return access{hosts: o.Config.AllowHosts, doubt: "the task asks for the whole network, and had only the allowed hosts"}, nil
	case o.Offline:
		return access{doubt: "the task asks for the network, and had none"}, nil
	}
	// Most tests download their tools, and would give every agent 0.
	return access{}, s.faultf("environment.network_mode", "the task asks for the network, as one does that says nothing: allow it with --network, or try it with --offline")
}

// hosts returns the allowed hosts as Harbor compares them.
func (n network) hosts() (hosts []string) {
	for _, host := range n.AllowedHosts {
		hosts = append(hosts, strings.TrimRight(strings.ToLower(strings.TrimSpace(host)), "."))
	}
	return slices.Compact(slices.Sorted(slices.Values(hosts)))
}

// hostName matches a name whose last label is no number, as that of an address in any spelling is.
var hostName = regexp.MustCompile(`^(?:\*\.)?(?:[a-z0-9][a-z0-9-]*\.)+[a-z][a-z0-9-]*$`)

func (o Options) checkHosts(s *settings, hosts []string) error {
	const key = "environment.allowed_hosts"
	for _, host := range hosts {
		_, notRange := netip.ParsePrefix(host)
		switch {
		case notRange == nil:
			return s.faultf(key, "ranges of addresses, such as %s, are not supported", host)
		case slices.Contains(o.Config.AllowHosts, host):
		case !hostName.MatchString(host): // the proxy would connect to it from the host, loopback included
			return s.faultf(key, "%q is no public name: allow it with --allow-host", host)
		case !o.Config.Network:
			return s.faultf(key, "the task asks for %s: allow it with --allow-host or --network", host)
		}
	}
	return nil
}

// template matches a value that Harbor takes from the host's environment.
var template = regexp.MustCompile(`^\$\{([^}:]+)(:-(.*))?\}$`)

// resolve returns a table as NAME=value entries. Only the options' Env fills its templates.
func (o Options) resolve(t *task, table envTable) (entries []string, err error) {
	for _, name := range slices.Sorted(maps.Keys(table.values)) {
		value := table.values[name]
		if parts := template.FindStringSubmatch(value); parts != nil {
			given, ok := lookup(o.Config.Env, parts[1])
			switch {
			case ok:
				value = given
			case parts[2] != "":
				value = parts[3]
			default:
				return nil, t.settings.faultf(table.key+"."+name, "a task does not read the host's variables: give it %s with --env", parts[1])
			}
		}
		entries = append(entries, name+"="+value)
	}
	return entries, nil
}

// lookup returns the last value that entries give to a name.
func lookup(entries []string, name string) (value string, ok bool) {
	for _, entry := range slices.Backward(entries) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value, true
		}
	}
	return "", false
}
