package harbor

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/agentsmith/agentsmith/internal/textfile"
)

// settings are what task.toml says that can shape a reward. Like Harbor, it passes
// over the keys that it does not know.
type settings struct {
	Metadata map[string]any `toml:"metadata"`
	Steps    []any          `toml:"steps"`
	Agent    phase          `toml:"agent"`
	Verifier struct {
		phase
		Env         map[string]string `toml:"env"`
		Mode        string            `toml:"environment_mode"`
		Environment any               `toml:"environment"`
		Collect     []any             `toml:"collect"`
	} `toml:"verifier"`
	Solution struct {
		Env map[string]string `toml:"env"`
	} `toml:"solution"`
	Environment struct {
		network
		Image        string            `toml:"docker_image"`
		BuildTimeout seconds           `toml:"build_timeout_sec"`
		OS           string            `toml:"os"`
		Workdir      string            `toml:"workdir"`
		Env          map[string]string `toml:"env"`
		Healthcheck  *healthcheck      `toml:"healthcheck"`
		CPUs         float64           `toml:"cpus"`
		MemoryMB     float64           `toml:"memory_mb"`
		StorageMB    float64           `toml:"storage_mb"`
		GPUs         float64           `toml:"gpus"`
		TPU          any               `toml:"tpu"`
		MCPServers   []any             `toml:"mcp_servers"`
		SkillsDir    string            `toml:"skills_dir"`
		// The older forms of MemoryMB, StorageMB and the network's mode.
		Memory        any   `toml:"memory"`
		Storage       any   `toml:"storage"`
		AllowInternet *bool `toml:"allow_internet"`
	} `toml:"environment"`

	file, text string
}

// A phase is the agent's work or the verifier's.
type phase struct {
	network
	Timeout seconds `toml:"timeout_sec"`
	User    any     `toml:"user"` // a name or a number
}

// user returns the phase's user, or else that of the image.
func (p phase) user(image string) string {
	if p.User == nil {
		return image
	}
	return fmt.Sprint(p.User)
}

type network struct {
	NetworkMode  string   `toml:"network_mode"`
	AllowedHosts []string `toml:"allowed_hosts"`
}

// The modes of a network.
const (
	public    = "public"
	noNetwork = "no-network"
	allowlist = "allowlist"
)

type healthcheck struct {
	Command     string  `toml:"command"`
	Interval    seconds `toml:"interval_sec"`
	Timeout     seconds `toml:"timeout_sec"`
	StartPeriod seconds `toml:"start_period_sec"`
	Retries     int     `toml:"retries"`
}

type seconds float64

func (s seconds) or(otherwise time.Duration) time.Duration {
	return cmp.Or(time.Duration(float64(s)*float64(time.Second)), otherwise)
}

func (s *settings) windows() bool { return strings.EqualFold(s.Environment.OS, "windows") }

func (s *settings) separateVerifier() bool {
	return s.Verifier.Mode == "separate" || s.Verifier.Environment != nil
}

// wrongType matches the decoder's words for a value of the wrong type, which name Go's types.
var wrongType = regexp.MustCompile(`cannot (?:decode|store) (?:TOML |an? )?(.+?) in(?:to)? `)

// parseSettings reads the text of a task.toml, which errors call file.
func parseSettings(file string, text []byte) (settings, error) {
	s := settings{file: file, text: string(text)}
	err := toml.Unmarshal(text, &s)
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := fault.Position()
		why := strings.TrimPrefix(fault.Error(), "toml: ")
		if kind := wrongType.FindStringSubmatch(why); kind != nil {
			why = "it cannot be of the type " + kind[1]
		}
		if key := strings.Join(fault.Key(), "."); key != "" {
			why = key + ": " + why
		}
		return s, textfile.At(file, line, textfile.Stray(text, line, column, errors.New(why)))
	}
	if err != nil {
		return s, fmt.Errorf("%s: %w", file, err)
	}
	e := &s.Environment
	if e.NetworkMode == "" && e.AllowInternet != nil && !*e.AllowInternet {
		e.NetworkMode = noNetwork
	}
	err = cmp.Or(s.readSize("memory", e.Memory, &e.MemoryMB), s.readSize("storage", e.Storage, &e.StorageMB))
	return s, cmp.Or(err, s.checkNumbers(), s.checkWords(), s.checkEnv())
}

var size = regexp.MustCompile(`^(\d+\.?\d*|\.\d+) *([KMG])$`)

// readSize sets megabytes from a text such as "2G". Harbor ignores a value of another type.
func (s *settings) readSize(key string, value any, megabytes *float64) error {
	text, ok := value.(string)
	if !ok {
		return nil
	}
	parts := size.FindStringSubmatch(strings.ToUpper(strings.TrimSpace(text)))
	if parts == nil {
		return s.faultf("environment."+key, `want a size such as "2G" or "512M"`)
	}
	number, _ := strconv.ParseFloat(parts[1], 64) // one that is too large is refused later
	number *= map[string]float64{"K": 1.0 / 1024, "M": 1, "G": 1024}[parts[2]]
	if *megabytes != 0 && int64(*megabytes) != int64(number) {
		return s.faultf("environment."+key, "it differs from %s_mb", key)
	}
	*megabytes = number
	return nil
}

func (s *settings) checkNumbers() error {
	e := &s.Environment
	numbers := map[string]float64{
		"agent.timeout_sec": float64(s.Agent.Timeout), "verifier.timeout_sec": float64(s.Verifier.Timeout),
		"environment.build_timeout_sec": float64(e.BuildTimeout), "environment.cpus": e.CPUs, "environment.gpus": e.GPUs,
		"environment.memory_mb": e.MemoryMB, "environment.storage_mb": e.StorageMB,
	}
	if h := e.Healthcheck; h != nil {
		const table = "environment.healthcheck."
		numbers[table+"interval_sec"], numbers[table+"timeout_sec"] = float64(h.Interval), float64(h.Timeout)
		numbers[table+"start_period_sec"], numbers[table+"retries"] = float64(h.StartPeriod), float64(h.Retries)
	}
	for _, key := range slices.Sorted(maps.Keys(numbers)) {
		if n := numbers[key]; !(n >= 0 && n <= 1e9) { // which NaN is not
			return s.faultf(key, "want a number from 0 to 1e9")
		}
	}
	return nil
}

func (s *settings) checkWords() error {
	e := &s.Environment
	switch {
	case !slices.Contains([]string{"", "linux", "windows"}, strings.ToLower(e.OS)):
		return s.faultf("environment.os", `want "linux" or "windows"`)
	case e.Workdir != "" && !path.IsAbs(e.Workdir) && !s.windows():
		return s.faultf("environment.workdir", "want an absolute path")
	case e.Healthcheck != nil && e.Healthcheck.Command == "":
		return s.faultf("environment.healthcheck", "it has no command")
	case !slices.Contains([]string{"", "shared", "separate"}, s.Verifier.Mode):
		return s.faultf("verifier.environment_mode", `want "shared" or "separate"`)
	}
	return cmp.Or(s.checkNetwork("environment", e.network), s.checkPhase("agent", s.Agent), s.checkPhase("verifier", s.Verifier.phase))
}

func (s *settings) checkPhase(table string, p phase) error {
	switch p.User.(type) {
	case nil, string, int64:
		return s.checkNetwork(table, p.network)
	}
	return s.faultf(table+".user", "want a name or a number")
}

func (s *settings) checkNetwork(table string, n network) error {
	switch {
	case !slices.Contains([]string{"", public, noNetwork, allowlist}, n.NetworkMode):
		return s.faultf(table+".network_mode", "want %q, %q or %q", public, noNetwork, allowlist)
	case len(n.AllowedHosts) > 0 && n.NetworkMode != allowlist:
		return s.faultf(table+".allowed_hosts", "it needs network_mode = %q", allowlist)
	}
	return nil
}

// An envTable is one of the tables of variables, with its key.
type envTable struct {
	key    string
	values map[string]string
}

func (s *settings) envTables() []envTable {
	return []envTable{{"environment.env", s.Environment.Env}, {"verifier.env", s.Verifier.Env}, {"solution.env", s.Solution.Env}}
}

func (s *settings) checkEnv() error {
	for _, table := range s.envTables() {
		for _, name := range slices.Sorted(maps.Keys(table.values)) {
			if name == "" || strings.Contains(name, "=") || strings.Contains(name+table.values[name], "\x00") {
				return s.faultf(table.key, "%q cannot be a variable", name)
			}
		}
	}
	return nil
}

// faultf returns an error that names the file, the key and, if it is written there, its line.
func (s *settings) faultf(key, format string, args ...any) error {
	err := fmt.Errorf("%s: %w", key, fmt.Errorf(format, args...))
	if line := s.lineOf(key); line > 0 {
		return textfile.At(s.file, line, err)
	}
	return fmt.Errorf("%s: %w", s.file, err)
}

var tableOrKey = regexp.MustCompile(`^\s*(?:\[+\s*([\w.]+)\s*\]|([\w.]+)\s*=)`)

// lineOf returns the first line that sets a key or a part of it, or 0. The decoder keeps no positions.
func (s *settings) lineOf(key string) int {
	table := ""
	for i, line := range strings.Split(s.text, "\n") {
		found := tableOrKey.FindStringSubmatch(line)
		if found == nil {
			continue
		}
		name := table + found[2] + "."
		if found[1] != "" {
			table = found[1] + "."
			name = table
		}
		if strings.HasPrefix(name, key+".") {
			return i + 1
		}
	}
	return 0
}
