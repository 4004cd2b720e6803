package auto

import (
	"runtime"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/sandbox"
)

func TestWhatCannotStartSaysWhy(t *testing.T) {
	for want, options := range map[string]Options{
		"no executor \"chroot\"": {Name: "chroot"},
		"an image needs":         {Candidates: []string{"rlimit"}, TaskImages: true},
		"package \"-e .\"":       {Config: sandbox.Config{Packages: []string{"-e ."}}, TaskImages: true},
	} {
		if _, err := Start(t.Context(), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v, want %s", options, err, want)
		}
	}
}

func TestAWrongInterpreterIsNoReasonToTryAnother(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("rlimit needs Linux")
	}
	_, err := Start(t.Context(), Options{Candidates: []string{"rlimit", "chroot"}, Config: sandbox.Config{Python: "/no/python"}})
	if err == nil || strings.Contains(err.Error(), "chroot") {
		t.Error(err)
	}
}
