package docs

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/custom"
	"github.com/agentsmith/agentsmith/bench/external"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/mcp"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/models"
)

// Blocks of other kinds have a test of their own or are no input of ours. An unknown
// kind is an error, so that a command cannot go unseen under ```bash.
var otherKinds = []string{"```go", "```sh", "```", "```text", "```yaml"}

func TestSampleFilesAreRead(t *testing.T) {
	t.Setenv("TICKETS_TOKEN", "secret")
	for _, block := range pieces(t) {
		if language, ok := strings.CutPrefix(block.kind, "```"); ok && !slices.Contains(otherKinds, block.kind) {
			dir := t.TempDir()
			testrepo.Files{"sample." + language: block.text, ".env": block.text, "sales.csv": "amount\n"}.Write(t, dir)
			if err := readSample(t, language, block.text, filepath.Join(dir, "sample."+language)); err != nil {
				t.Errorf("%s: %v", block, err)
			}
		}
	}
}

func readSample(t *testing.T, language, text, path string) (err error) {
	switch {
	case language == "json" && strings.Contains(text, `"mcpServers"`):
		_, err = mcp.LoadConfig(path)
	case language == "json" && strings.Contains(text, `"models"`):
		_, err = provider.LoadPrices(path)
	case language == "json" && strings.Contains(text, `"reply"`):
		_, err = provider.LoadRecording(path)
	case language == "toml":
		_, err = external.Load(path)
	case language == "csv":
		_, err = custom.Load(t.Context(), path, custom.Options{Judge: bench.Model{Name: "judge", Provider: model}})
	case language == "dotenv":
		if vars, notes := models.ReadDotenv(t.Context(), filepath.Dir(path)); len(vars) != strings.Count(text, "\n") || notes != nil {
			err = fmt.Errorf("it gives %q, with the notes %q", vars, notes)
		}
	case language == "sql":
		err = query(t, text, path+".db")
	default:
		err = fmt.Errorf("readSample has no reader for this %s", language)
	}
	return err
}

// query runs a statement on a new run database.
func query(t *testing.T, statement, path string) error {
	runs, err := store.Open(t.Context(), path)
	testenv.Check(t, err)
	defer runs.Close()
	db, err := sql.Open("sqlite", path)
	testenv.Check(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), statement)
	return err
}
