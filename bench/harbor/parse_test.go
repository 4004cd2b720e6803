package harbor

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func TestRewardFilesAreReadAsPythonReadsThem(t *testing.T) {
	for text, want := range map[string]string{
		"1": "map[reward:1]", " 0.5\r\n": "map[reward:0.5]", "-1e-1": "map[reward:-0.1]", ".5": "map[reward:0.5]",
		"": "", "nan": "", "inf": "", "1e999": "", "0x1p0": "", "1\n1": "", "true": "", "\uFEFF1": "",
	} {
		if got, err := parseReward([]byte(text)); (err == nil) != (want != "") || err == nil && fmt.Sprint(got) != want {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		`{"a": 1, "b": false}`: "map[a:1 b:0]", "": "", "1": "", "{}": "", `{"a": "1"}`: "", `{"a": null}`: "", `{"a": NaN}`: "", `{"a": {"b": 1}}`: "",
	} {
		if got, err := parseRewards([]byte(text)); (err == nil) != (want != "") || err == nil && fmt.Sprint(got) != want {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestTheMainRewardDecides(t *testing.T) {
	if got := shortfall(map[string]float64{"reward": 1, "style": 0}); got != "" {
		t.Errorf("with a main reward: %q", got)
	}
	if got := shortfall(map[string]float64{"a": 1, "b": 0.99}); got != "b is 0.99" {
		t.Errorf("without one: %q", got)
	}
}

func TestCanariesAreRemovedOnlyAtTheTop(t *testing.T) {
	const rest = "# Title\n<!-- canary -->"
	if got := withoutCanary("<!-- a CANARY -->\n # canary 1\n\n" + rest + "\n"); got != rest {
		t.Errorf("got %q", got)
	}
}

// However the same settings are spelled and ordered, they mean the same.
func TestSpellingsOfSettingsAgree(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 300 {
		gigabytes, timeout := 1+random.IntN(64), 1+random.IntN(9999)
		lines := []string{
			pick(fmt.Sprintf("memory = '%dG'", gigabytes), fmt.Sprintf("memory = ' %dm'", gigabytes<<10), fmt.Sprint("memory_mb=", gigabytes<<10)),
			pick("allow_internet = false", "network_mode = 'no-network'", "network_mode = 'no-network'\nallow_internet = true"),
			pick("", "# cpus = 9", "later_feature = [1, 2]", "gpus = 0"),
		}
		random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
		number := fmt.Sprint(timeout, pick("", ".0", "e0"))
		text := pick("agent.timeout_sec = "+number, "agent = {timeout_sec = "+number+"}", "[agent]\ntimeout_sec = "+number) + "\n[environment]\n" + strings.Join(lines, "\n")
		s, err := parseSettings("task.toml", []byte(text))
		if e := s.Environment; err != nil || e.MemoryMB != float64(gigabytes<<10) || e.NetworkMode != noNetwork || s.Agent.Timeout.or(0) != time.Duration(timeout)*time.Second {
			t.Fatalf("%s\ngives %+v, %v", text, s, err)
		}
	}
}

func FuzzSettings(f *testing.F) {
	f.Add("version = '1.0'\n[agent]\ntimeout_sec = 1\nuser = 5\n[environment]\nmemory = '2G'\n[[steps]]\n[verifier.env]\nA = '${B:-c}'")
	f.Add("[environment]\nnetwork_mode = 'allowlist'\nallowed_hosts = ['*.a.example']\nhealthcheck = {command = 'x', retries = 1}")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := parseSettings("task.toml", []byte(text))
		if err != nil {
			if !strings.HasPrefix(err.Error(), "task.toml:") {
				t.Errorf("the error names no file: %v", err)
			}
			return
		}
		if s.Agent.Timeout.or(1) < 0 || int64(s.Environment.MemoryMB)<<20 < 0 {
			t.Errorf("a limit has overflowed: %+v", s)
		}
		task := &task{settings: s}
		if reach, _ := (Options{}).reach(task); (Options{}).admit(task) == nil && (reach.all || len(reach.hosts) > 0) {
			t.Errorf("the task has opened the network itself: %+v", reach)
		}
	})
}

func FuzzRewards(f *testing.F) {
	f.Add([]byte("0.5\n"))
	f.Add([]byte(`{"a": 1e308, "b": true}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, parse := range []func([]byte) (map[string]float64, error){parseReward, parseRewards} {
			rewards, err := parse(data)
			if (err == nil) != (len(rewards) > 0) {
				t.Errorf("got %v and %v", rewards, err)
			}
			for name, reward := range rewards {
				if math.IsNaN(reward) || math.IsInf(reward, 0) || strings.Contains(name, "\n") {
					t.Errorf("%q is %v", name, reward)
				}
			}
		}
	})
}
