package session

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/sandbox"
)

// The bounds on what a supervisor says of its packages.
const maxPackages, maxPackageName = 2000, 64

var pythonVersion = regexp.MustCompile(`^\d\.\d{1,3}$`)

// complete finishes the Info, given the body of the Ready frame. That is untrusted,
// since an image brings its own Python, and parts of it will stand in a system prompt.
func (p *Plan) complete(greeting []byte) error {
	var ready struct{ Python, Version, Packages string }
	if err := json.Unmarshal(greeting, &ready); err != nil {
		return fmt.Errorf("the supervisor's greeting: %w", err)
	}
	var packages []string
	for name := range strings.FieldsSeq(ready.Packages) {
		if len(packages) < maxPackages && len(name) <= maxPackageName && !strings.ContainsFunc(name, notInName) {
			packages = append(packages, strings.Clone(name)) // or it would keep the whole frame alive
		}
	}
	slices.Sort(packages)
	p.Info.Python, p.Info.PythonVersion, p.Info.Packages = ready.Python, pythonVersion.FindString(ready.Version), slices.Compact(packages)
	// The executor has cut the sandbox off, and the session opens the one way out.
	if i := slices.Index(p.Info.Guards, sandbox.GuardNetwork); i >= 0 && len(p.Config.AllowHosts) > 0 {
		p.Info.Guards[i] = sandbox.GuardHosts
	}
	// The folder of Config.Packages is no path of the user's, and its name differs between machines.
	p.Info.Read = slices.DeleteFunc(slices.Clone(p.Info.Read), func(dir string) bool { return slices.Contains(p.Config.Env, "AGENTSMITH_PACKAGES="+dir) })
	p.Info.Contained = p.contained()
	return nil
}

func notInName(r rune) bool {
	return r != '_' && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
}

// contained reports whether nothing that code does can outlive the sandbox. The guards
// count as well as the config, since an unconfined sandbox has the run of the host.
func (p *Plan) contained() bool {
	for _, guard := range []string{sandbox.GuardFiles, sandbox.GuardNetwork, sandbox.GuardSignals} {
		if !slices.Contains(p.Info.Guards, guard) {
			return false
		}
	}
	// A read-only mount does not keep code from writing to a socket, a pipe or a device.
	special := func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.IsDir() && !info.Mode().IsRegular()
	}
	return p.Config.Workspace == "" && len(p.Config.Write) == 0 && !slices.ContainsFunc(p.Config.Read, special)
}
