package main

import (
	"fmt"
	"os"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/agent/repo/forge"
	"github.com/agentsmith/agentsmith/internal/textfile"
	"github.com/agentsmith/agentsmith/provider"
)

// A result is what --json prints. Scripts read it, so fields are only ever added.
type result struct {
	Version     int    `json:"version"`
	Run         string `json:"run,omitempty"`
	Status      string `json:"status"`
	Accepted    bool   `json:"accepted"`
	Proven      bool   `json:"proven"`
	Verdict     string `json:"verdict,omitempty"`
	Error       string `json:"error,omitempty"`
	Explanation string `json:"explanation,omitempty"`
	Message     string `json:"message,omitempty"`

	Patch string   `json:"patch"`
	Files []string `json:"files"`
	Tests *tests   `json:"tests"`

	Stop  agent.Stop     `json:"stop,omitempty"`
	Steps int            `json:"steps"`
	Usage provider.Usage `json:"usage"`

	Branch      string             `json:"branch,omitempty"`
	Commit      string             `json:"commit,omitempty"`
	PullRequest *forge.PullRequest `json:"pull_request,omitempty"`
}

type tests struct {
	Command        string   `json:"command"`
	Targets        []string `json:"targets,omitempty"`
	PassedBefore   bool     `json:"passed_before"`
	PassedAfter    bool     `json:"passed_after"`
	Mended         []string `json:"mended,omitempty"`
	Broken         []string `json:"broken,omitempty"`
	AlreadyFailing []string `json:"already_failing,omitempty"`
	Evidence       []string `json:"evidence"`
}

func (j *job) resultOf(work *repo.Copy, fix repo.Fix, failure error) result {
	r := result{
		Status: repo.StatusOf(failure), Accepted: failure == nil, Proven: failure == nil && fix.Proven(),
		Verdict: j.record.Verdict, Explanation: fix.Explanation, Patch: fix.Patch, Files: fix.Files,
		Stop: fix.Run.Stop, Steps: len(fix.Run.Steps), Usage: fix.Run.Usage,
	}
	if !j.unsaved {
		r.Run = j.record.ID
	}
	if fix.Subject != "" {
		r.Message = fix.Message(j.issue)
	}
	if after := fix.After; after != nil {
		r.Tests = &tests{
			Command: work.TestCommand, Targets: after.Targets, PassedBefore: fix.Before.Passed, PassedAfter: after.Passed,
			Mended: after.Mended, Broken: after.Broken, AlreadyFailing: after.FailedBefore(), Evidence: fix.Evidence(),
		}
	}
	return r
}

// print writes the result if --json asks for it, with the error that the program ends on.
func (j *job) print(r result, failure error) error {
	if !j.json {
		return nil
	}
	r.Version, r.Files = 1, append([]string{}, r.Files...)
	if failure != nil {
		r.Error = failure.Error()
	}
	data, err := textfile.Marshal(r)
	if err == nil {
		_, err = fmt.Fprintf(os.Stdout, "%s\n", data)
	}
	return err
}
