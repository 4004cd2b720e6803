package cli

import (
	"maps"

	"github.com/agentsmith/agentsmith/bench"
)

// shaping lists the flags that shape a result without being a field of its
// settings. A label holds the flag's own value unless one is given here.
var shaping = []struct{ flag, label, value string }{
	{"executor", "executor", ""},
	{"image", "image", ""},
	{"python", "python", ""},
	{"network", "network", "on"},
	{"grader-network", "grader_network", "on"},
	{"repos", "workspace", "checkout"},
	{"setup", "setup", ""},
	{"test-timeout", "test_timeout", ""},
}

// Label returns settings with a label for each flag that shapes a result and is
// not at its default, among all the flags of the set that f is registered with.
// So every program labels alike, and "auto" can differ from machine to machine.
func (f *SandboxFlags) Label(settings bench.Settings) bench.Settings {
	labels := map[string]string{}
	for _, s := range shaping {
		flag := f.fs.Lookup(s.flag)
		if flag == nil || !flag.Changed || flag.Value.String() == flag.DefValue {
			continue
		}
		if labels[s.label] = s.value; s.value == "" {
			labels[s.label] = flag.Value.String()
		}
	}
	maps.Copy(labels, settings.Labels)
	settings.Labels = labels
	return settings
}

// Label is [SandboxFlags.Label] of the flags that opened s.
func (s *Sandboxes) Label(settings bench.Settings) bench.Settings { return s.flags.Label(settings) }

// CheckLabels refuses a user's label that would pass for one of [SandboxFlags.Label].
func CheckLabels(labels map[string]string) error {
	for _, s := range shaping {
		if _, taken := labels[s.label]; taken {
			return Usagef("--label %s: that name records --%s, so choose another", s.label, s.flag)
		}
	}
	return nil
}
