package mine

import (
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/bench/internal/mined"
	"github.com/agentsmith/agentsmith/internal/textfile"
)

// A row is one task: a row of SWE-bench-Live, and what mining adds.
type row struct {
	Version    int       `json:"mined_version"`
	ID         string    `json:"instance_id"`
	Repo       string    `json:"repo"`
	BaseCommit string    `json:"base_commit"`
	FixCommit  string    `json:"fix_commit"`
	CreatedAt  time.Time `json:"created_at"`

	Statement       string   `json:"problem_statement"`
	StatementSource string   `json:"statement_source"`
	IssueURLs       []string `json:"issue_urls,omitempty"`
	Flags           []string `json:"flags"`

	SetupCmds   []string `json:"setup_cmds,omitempty"`
	RebuildCmds []string `json:"rebuild_cmds,omitempty"`
	TestCmds    []string `json:"test_cmds"`
	PrintCmds   []string `json:"print_cmds,omitempty"`
	LogParser   string   `json:"log_parser"`

	Patch      string   `json:"patch"`
	TestPatch  string   `json:"test_patch"`
	FailToPass []string `json:"FAIL_TO_PASS"`
	PassToPass []string `json:"PASS_TO_PASS"`
}

// newTemplate returns what all the rows of a run share. Scripts are those of package.json.
func newTemplate(repo string, o Options, scripts map[string]string) (row, error) {
	r := row{Version: mined.Version, Repo: repo, TestCmds: []string{}, LogParser: "auto"}
	if o.Untested {
		return r, nil
	}
	r.TestCmds = []string{verbose(o.Test, scripts)}
	if strings.TrimSpace(o.Setup) != "" {
		r.SetupCmds = []string{o.Setup}
	}
	var err error
	r.RebuildCmds, r.PrintCmds, err = reportCommands(o.Test, o.JUnit)
	return r, err
}

// at returns the row of a commit that starts from base, as yet without patches or lists.
func (r row) at(c *commit, base string) row {
	r.ID = strings.ReplaceAll(r.Repo, "/", "__") + "-" + c.id[:12]
	r.BaseCommit, r.FixCommit = base, c.id
	r.Statement, r.FailToPass, r.PassToPass = c.id, []string{}, []string{} // the statement is sought only for a task
	return r
}

// of returns the row of a commit's change.
func (r row) of(c *commit, ch change) row {
	r = r.at(c, c.parents[0])
	r.Patch, r.TestPatch, r.CreatedAt = ch.patch, ch.testPatch, ch.written
	return r
}

// line returns the row as a line of the output.
func (r row) line() []byte {
	data, _ := textfile.Marshal(r) // a commit's date is within JSON's years
	return append(data, '\n')
}

var (
	plainName = regexp.MustCompile(`^\w[\w.-]*/\w([\w.-]*\w)?$`)
	oddInName = regexp.MustCompile(`^\W+|[^\w.-]+`)
)

// repoName returns a repository's name on its forge, or else one made from its directory.
func repoName(onForge, dir string) string {
	if plainName.MatchString(onForge) {
		return onForge
	}
	return oddInName.ReplaceAllString(strings.TrimSuffix(filepath.Base(dir), ".git"), "_")
}
