package custom

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/sandbox"
)

// vet returns an error if t's check is broken, so that no model is paid for a task that
// none can pass. A reference proves the whole check. Without one, only its start is looked at.
func (s *suite) vet(ctx context.Context, t task) error {
	if _, sound := s.sound.Load(t.ID); sound || t.Check == "" {
		return nil
	}
	box, err := s.open(ctx, t)
	if err != nil {
		return err
	}
	defer box.Close()
	if t.hasReference() {
		if err := runReference(ctx, box, t); err != nil {
			return err
		}
	}
	if err := s.placeCheck(ctx, box, t); err != nil {
		return err
	}
	if err := t.canStart(ctx, box); err != nil {
		return err
	}
	if t.hasReference() {
		control, err := s.check(ctx, t, box, t.Reference)
		if err != nil {
			return err
		}
		if control.Status != bench.Resolved {
			return fmt.Errorf("the task's own reference does not pass: %s", control.Reason)
		}
	}
	s.sound.Store(t.ID, true)
	return nil
}

var (
	firstWords  = regexp.MustCompile(`^([\w./+-]+)(?:$|\s)[ \t]*(?:(-m +)?([\w./][\w./+-]*)(?:$|[\s;&|]))?`)
	interpreter = regexp.MustCompile(`^(sh|bash|python[\d.]*|node)$`)
)

// checkStart returns the program with which t's check starts, and the script or the
// Python module that this runs. Each is empty if the first words do not tell.
func (t task) checkStart() (program, script, module string) {
	switch m := firstWords.FindStringSubmatch(t.Check); {
	case m == nil:
		return "", "", ""
	case strings.Contains(m[1], "/") && !path.IsAbs(m[1]):
		return m[1], m[1], ""
	case !interpreter.MatchString(path.Base(m[1])):
		return m[1], "", ""
	case m[2] != "":
		module, _, _ = strings.Cut(m[3], ".")
		return m[1], "", module
	default:
		return m[1], m[3], ""
	}
}

// canStart returns an error if the sandbox lacks what t's check starts with. What the
// prompt names may be the agent's to write.
func (t task) canStart(ctx context.Context, box sandbox.Commander) error {
	program, file, module := t.checkStart()
	for _, probe := range []struct {
		applies     bool
		test, fault string
	}{
		{program != "" && program != file, `command -v -- "$1"`, "the program " + program + ", which the sandbox lacks"},
		{
			file != "" && !strings.Contains(t.Prompt, path.Base(file)), `[ -e "$2" ]`,
			file + ", which is neither among the task's files nor named in its prompt",
		},
		{
			module == "pytest" || module != "" && !strings.Contains(t.Prompt, module),
			`"$1" -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))' "$3"`,
			"the module " + module + ", which the sandbox lacks",
		},
		{
			file != "" && (program == file || strings.HasSuffix(program, "sh")) && t.brings(file), `! head -n 1 -- "$2" | grep -aq $'\r$'`,
			file + " with Unix line ends, and it has those of Windows",
		},
	} {
		if !probe.applies {
			continue
		}
		result, err := box.Run(ctx, sandbox.Command{Args: []string{"bash", "-c", probe.test, "bash", program, file, module}, Timeout: checkTime})
		if err != nil {
			return err
		}
		if result.Status != sandbox.OK {
			return fmt.Errorf("the check needs %s", probe.fault)
		}
	}
	return nil
}
