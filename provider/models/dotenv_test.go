package models

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/provider/openai"
)

func readText(t *testing.T, text string) (vars, notes []string) {
	dir := t.TempDir()
	testrepo.Files{".env": text}.Write(t, dir)
	return ReadDotenv(t.Context(), dir)
}

func TestDotenvAsItIsSaved(t *testing.T) {
	for _, text := range []string{
		"A_API_KEY=v", "\uFEFFA_API_KEY=v\r\n", "# keys\n\nexport A_API_KEY = \"v\" # mine\n", "EMPTY=\nA_API_KEY='v'", "MINE=v\nA_API_KEY=${MINE}",
		"\xff\xfe" + strings.Join(strings.Split("A_API_KEY=v", ""), "\x00") + "\x00",
		"DEBUG\nB_API_KEY\nA_API_KEY=v", "PEM=\"-----BEGIN\nab+/==\n-----END\"\nA_API_KEY=v", "[section]\nsource other\nX=it's\nY=\"open\nA_API_KEY=v",
	} {
		if vars, notes := readText(t, text); !slices.Contains(vars, "A_API_KEY=v") || notes != nil {
			t.Errorf("%q: %q, %q", text, vars, notes)
		}
	}
}

func TestDotenvTakesNothingFromTheEnvironment(t *testing.T) {
	t.Setenv("MINE", "secret")
	vars, notes := readText(t, "A_BASE_URL=http://host/${MINE}\nX=$MINE\nA_API_KEY=${X:-k}\nA_KEY_VAR= # optional")
	if len(notes) != 2 || !slices.Contains(vars, "A_KEY_VAR=") || strings.Contains(fmt.Sprint(vars), "secret") {
		t.Error(vars, notes)
	}
}

func TestABrokenSettingStopsOnlyWhatNeedsIt(t *testing.T) {
	vars, notes := readText(t, "GROQ_API_KEY=k\nGROQ_BASE_URL=\"http://secret\nMISTRAL_API_KEY='secret\nCOHERE_API_KEY=k")
	testrepo.Contains(t, fmt.Sprint(notes), ".env:2: GROQ_BASE_URL", ".env:3: MISTRAL_API_KEY", "!secret")
	env := openai.Env{Vars: []string{}, File: vars}
	for spec, works := range map[string]bool{"groq": false, "mistral": false, "cohere": true} {
		if _, err := env.FromSpec(spec); (err == nil) != works {
			t.Errorf("%s: %v", spec, err)
		}
	}
}

func TestASettingForAWindowsShellIsNotPassedOver(t *testing.T) {
	for _, line := range []string{`set A_BASE_URL=http://127.0.0.1:1`, `SET "A_BASE_URL=http://127.0.0.1:1"`, `$Env:A_BASE_URL = "http://127.0.0.1:1"`} {
		vars, notes := readText(t, line)
		if !slices.Equal(vars, []string{"A_BASE_URL=\uFFFD"}) {
			t.Errorf("%s: %q", line, vars)
		}
		testrepo.Contains(t, fmt.Sprint(notes), ".env:1: A_BASE_URL is unusable: want NAME=value")
	}
}

func TestBytesThatAreNotUTF8HideNoSetting(t *testing.T) {
	vars, notes := readText(t, "# cl\xe9\nNAME=Ren\xe9\nGROQ_BASE_URL=http://127.0.0.1:1/v1 # priv\xe9\nMISTRAL_BASE_URL=http://127.0.0.1:1/\xe9\n")
	if !slices.Contains(vars, "GROQ_BASE_URL=http://127.0.0.1:1/v1") || !slices.Contains(vars, "MISTRAL_BASE_URL=\uFFFD") || len(notes) != 1 {
		t.Errorf("%q, %q", vars, notes)
	}
	testrepo.Contains(t, fmt.Sprint(notes), ".env:4: MISTRAL_BASE_URL is unusable")

	vars, notes = readText(t, "A\x00=\x00v\x00") // UTF-16 without its mark
	if vars != nil {
		t.Error(vars)
	}
	testrepo.Contains(t, fmt.Sprint(notes), ".env is not read", ".env:1: this is not UTF-8")
}

func TestATrackedDotenvIsNotRead(t *testing.T) {
	dir := testrepo.New(t, testrepo.Files{"app/.env": "A_API_KEY=v"})
	testrepo.Files{".env": "A_API_KEY=v"}.Write(t, dir)
	if vars, notes := ReadDotenv(t.Context(), dir+"/app"); vars != nil || !strings.Contains(fmt.Sprint(notes), "git tracks it") {
		t.Errorf("tracked: %q, %q", vars, notes)
	}
	if vars, notes := ReadDotenv(t.Context(), dir); len(vars) != 1 || notes != nil {
		t.Errorf("untracked: %q, %q", vars, notes)
	}
}

// No line of another program's hides one of ours.
func FuzzDotenv(f *testing.F) {
	random, pieces := rand.New(rand.NewPCG(1, 1)), []string{"X", "=", "\"", "'", "\\", "\n", "#", " ", "${", "}", ":", "export "}
	for range 200 {
		var text strings.Builder
		for range random.IntN(10) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		f.Add(text.String())
	}
	f.Fuzz(func(t *testing.T, text string) {
		if vars, _ := readText(t, "Z=1\n"+text+"\nA_API_KEY=v"); !slices.Contains(vars, "A_API_KEY=v") {
			t.Errorf("%q: %q", text, vars)
		}
	})
}
