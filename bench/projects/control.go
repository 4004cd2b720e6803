package projects

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/agent/project"
)

var (
	missingModule = regexp.MustCompile(`No module named '(\w+)'`)
	networkCode   = regexp.MustCompile(`\b(socket|urllib|http\.client|requests)\b`)
	networkFault  = regexp.MustCompile(`gaierror|Network is unreachable|failure in name resolution|Name or service not known`)
)

// broken returns why no project could have passed the hidden tests, if that is so.
// The reference decides where there is one.
func (s *suite) broken(ctx context.Context, t task, failed project.Report) (cause string, err error) {
	if t.Reference == nil {
		return s.lacks(ctx, t, failed), nil
	}
	if _, sound := s.sound.Load(t.ID); sound {
		return "", nil
	}
	control, err := s.tester.Verify(ctx, t.Reference, t.Hidden)
	if err != nil {
		return "", err
	}
	if control.Failure != "" {
		return "the reference fails them too: " + control.Reason, nil
	}
	s.sound.Store(t.ID, true)
	return "", nil
}

// lacks returns the reason of a failure that is for want of the network, or of a
// module that the hidden tests import and that the project was not asked to write.
func (s *suite) lacks(ctx context.Context, t task, failed project.Report) string {
	var tests string
	for _, name := range t.Hidden.Paths() {
		tests += t.Hidden[name] + "\n"
	}
	if networkFault.MatchString(failed.Reason) && networkCode.MatchString(tests) {
		return "they need a network: " + failed.Reason
	}
	for _, m := range missingModule.FindAllStringSubmatch(failed.Reason+failed.Output, 10) {
		imported := regexp.MustCompile(`(?m)^\s*(from |import (.*, *)?)` + m[1] + `\b`).MatchString(tests)
		asked := slices.ContainsFunc(word.FindAllString(t.Spec, -1), func(w string) bool { return strings.EqualFold(w, m[1]) })
		if imported && !asked && s.tester.Ready(ctx, m[1]) != nil { // or the project has feigned it
			return m[0]
		}
	}
	return ""
}

var word = regexp.MustCompile(`\w+`)
