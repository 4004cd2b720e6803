package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/sandbox"
)

func TestEnvironment(t *testing.T) {
	scratch := filepath.Join(os.TempDir(), "fix12345")
	var many []string
	for i := range 100 {
		many = append(many, fmt.Sprint("a", i))
	}
	for want, info := range map[string]sandbox.Info{
		"The sandbox has Python 3.12 with only the standard library; there is no network, so no pip install. " +
			"Files in the working directory, /work, end with the sandbox. A step may use 1.5 s and 512 MiB.": {
			Workspace: "/work", Packages: []string{"pip"}, Guards: []string{sandbox.GuardNetwork},
			Limits: sandbox.Limits{Time: 1500 * time.Millisecond, Memory: 512 << 20},
		},
		"3.12; the network is reachable.":            {Network: true, Packages: many, Imports: []string{"math"}},
		"reaches only pypi.org, *.a.org:81, through": {AllowHosts: []string{"pypi.org", "*.a.org:81"}},
		"with numpy, a0, a1,":                        {Packages: append(many[:100:100], "numpy")},
		"a19 and 80 more. Files":                     {Packages: many},
		"with scipy, a7, a70. Files":                 {Packages: []string{"a7", "a70", "numpy", "scipy"}, Imports: []string{"a7*", "scipy.stats"}},
		"working directory end with the sandbox":     {Workspace: scratch + "/work"},
		"working directory are kept. You can also read /data, ../bin. You can also write /out.": {
			Workspace: scratch + "/copy", HostWorkspace: scratch + "/copy", Read: []string{"/data", scratch + "/bin"}, Write: []string{"/out"},
		},
		"/testbed, are kept. You can also write /out.": {
			Workspace: "/testbed", HostWorkspace: scratch + "/copy", Write: []string{scratch + "/copy.tools", "/out"},
		},
	} {
		if got := environment(info); got != "" {
			t.Errorf("without a version: %q", got)
		}
		info.PythonVersion = "3.12"
		if got := environment(info); !strings.Contains(got, want) {
			t.Errorf("%q is not in %q", want, got)
		}
	}
}
