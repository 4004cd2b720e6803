// Package saved keeps repairs in a folder, so that one can be continued later
// with feedback or with more budget.
//
// A [Run] holds what [repo.Issue] needs for that, and what a program needs to open the
// same repository again. A continued repair is a new Run, so it never replaces the
// patch that it began from.
package saved

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/internal/steplog"
	"github.com/agentsmith/agentsmith/internal/textfile"
	"github.com/agentsmith/agentsmith/provider"
)

const (
	wholeVersion = 1 // the run is one file
	logVersion   = 2 // its steps are in a file beside that
	maxFile      = 1 << 30
)

// A Run is one repair, finished or not.
type Run struct {
	// ID is set by the first [Dir.Save]. Later runs have greater ones.
	ID string `json:"id"`
	// Continues is the ID of the run that this one goes on from.
	Continues string `json:"continues,omitempty"`

	// Repo is the repository's absolute path or its URL, and Start the commit that
	// was checked out there. Dir is where the user started the run.
	Repo  string `json:"repo"`
	Start string `json:"start,omitempty"`
	Dir   string `json:"dir,omitempty"`
	// Issue is the text of the issue.
	Issue    string `json:"issue"`
	IssueURL string `json:"issue_url,omitempty"`
	// Feedback is what the user has said to the run that this one continues.
	Feedback string `json:"feedback,omitempty"`
	// Flags are the program's settings, by name. They must hold no secret.
	Flags map[string][]string `json:"flags,omitempty"`

	// Applied and Patch are those of the [repo.Fix].
	Applied    []string     `json:"applied,omitempty"`
	Patch      string       `json:"patch"`
	Trajectory agent.Result `json:"trajectory"`
	// Verdict is [repo.Fix.Verdict], or empty if the run has not ended.
	Verdict string `json:"verdict,omitempty"`
	// SpentBefore is the usage of all the runs that this one continues.
	SpentBefore provider.Usage `json:"spent_before,omitzero"`

	// Branch and Commit are where this patch, or an earlier one, was committed locally.
	// Pushed lists the commits that were made for a pull request, whether or not they got there.
	Branch string   `json:"branch,omitempty"`
	Commit string   `json:"commit,omitempty"`
	Pushed []string `json:"pushed,omitempty"`
	// Bases maps each of those commits to the Start on which it was made, for
	// [repo.Commit.RevisedBase].
	Bases map[string]string `json:"bases,omitempty"`
}

// Spent returns the usage of the run and of those that it continues.
func (r Run) Spent() provider.Usage { return r.SpentBefore.Add(r.Trajectory.Usage) }

// Continue returns the run that goes on from r, and its issue. If r ended before the
// model had replied to its feedback, that is given again, ahead of the new.
func (r Run) Continue(feedback string) (Run, repo.Issue) {
	if len(r.Trajectory.Steps) == 0 && !strings.Contains(feedback, r.Feedback) { // only a step puts it in the history
		feedback = strings.TrimSpace(r.Feedback + "\n\n" + feedback)
	}
	issue := repo.Issue{Text: r.Issue, Applied: r.Applied, Patch: r.Patch, History: r.Trajectory.History(), Feedback: feedback}
	next := r
	next.ID, next.Continues, next.Verdict, next.Feedback = "", r.ID, "", feedback
	next.SpentBefore, next.Trajectory = r.Spent(), agent.Result{Earlier: issue.History}
	return next, issue
}

// A file is the stored form of a Run.
type file struct {
	Version int         `json:"version"`
	Log     steplog.Log `json:"log,omitzero"`
	Run
}

// A Dir is the path of a folder of runs. Several processes may share it.
type Dir string

var validID = regexp.MustCompile(`^\d{8}-\d{6}-\d{3}[a-z2-7]{3}$`)

// IsID reports whether text has the form of a run's ID.
func IsID(text string) bool { return validID.MatchString(text) }

// Save writes a run whole or not at all, where only the user can read it. While the run has
// no Verdict, it adds only the new steps, and takes all but the last of the others as unchanged.
func (d Dir) Save(r *Run) error {
	if r.ID == "" {
		r.ID = strings.Replace(time.Now().UTC().Format("20060102-150405.000"), ".", "-", 1) + strings.ToLower(rand.Text()[:3])
	}
	path, err := d.path(r.ID)
	if err != nil {
		return err
	}
	if err := d.write(path, file{Version: wholeVersion, Run: *r}); err != nil {
		return fmt.Errorf("saving the run: %w", err)
	}
	return nil
}

func (d Dir) write(path string, f file) error {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return err
	}
	if f.Verdict == "" {
		var earlier struct{ Log steplog.Log }
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			if err := d.read(f.ID, &earlier); err != nil {
				return err
			}
		}
		log, err := earlier.Log.Append(stepsPath(path), &f.Trajectory)
		if err != nil {
			return err
		}
		f.Version, f.Log = logVersion, log
	}
	data, err := textfile.Marshal(f)
	if err == nil {
		err = textfile.Write(path, data)
	}
	if err == nil && f.Version == wholeVersion {
		_ = os.Remove(stepsPath(path)) // nothing reads it if it stays
	}
	return err
}

func stepsPath(path string) string { return strings.TrimSuffix(path, ".json") + ".steps.jsonl" }

func (d Dir) path(id string) (string, error) {
	if !IsID(id) {
		return "", fmt.Errorf("%q is not the ID of a run", id)
	}
	return filepath.Join(string(d), id+".json"), nil
}

// Load returns the run with an ID. It refuses one from a later release.
func (d Dir) Load(id string) (Run, error) {
	var f file
	err := d.read(id, &f)
	if err == nil {
		err = f.Log.Read(stepsPath(filepath.Join(string(d), id)), &f.Trajectory)
	}
	f.ID = id // a file may have been renamed
	return f.Run, err
}

func (d Dir) read(id string, into any) error {
	path, err := d.path(id)
	if err != nil {
		return err
	}
	data, err := textfile.Read(path, maxFile)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no run %s in %s", id, d)
	} else if err != nil {
		return err
	}
	var head struct{ Version int }
	switch err := json.Unmarshal(data, &head); {
	case err != nil:
		return fmt.Errorf("%s: %w", path, err)
	case head.Version < 1:
		return fmt.Errorf("%s is not a saved run: it has no version", path)
	case head.Version > logVersion:
		return fmt.Errorf("%s has version %d and this release reads up to %d: upgrade", path, head.Version, logVersion)
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Latest returns the last run that was on repo or, unless dir is empty, started in dir.
// A later file that cannot be read is an error, since it may be the one that is meant.
func (d Dir) Latest(repo, dir string) (Run, error) {
	entries, err := os.ReadDir(string(d))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Run{}, err
	}
	for _, entry := range slices.Backward(entries) {
		id, ok := strings.CutSuffix(entry.Name(), ".json")
		if !ok || !IsID(id) {
			continue
		}
		var head struct{ Repo, Dir string }
		if err := d.read(id, &head); err != nil {
			return Run{}, err
		}
		if head.Repo == repo || dir != "" && head.Dir == dir {
			return d.Load(id)
		}
	}
	return Run{}, fmt.Errorf("no run is saved for %s", repo)
}
