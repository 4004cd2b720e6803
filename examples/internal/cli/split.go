package cli

import (
	"errors"
	"slices"

	"github.com/spf13/pflag"
)

// SplitFlag adds --split, which names a part of MBPP, to fs.
func SplitFlag(fs *pflag.FlagSet, part *string) {
	fs.Var((*split)(part), "split", "only this `PART` of MBPP: "+splitNames)
}

const splitNames = "test, train, validation, prompt or all"

type split string

func (s *split) String() string { return string(*s) }
func (*split) Type() string     { return "string" }

func (s *split) Set(value string) error {
	if !slices.Contains([]string{"", "test", "train", "validation", "prompt", "all"}, value) {
		return errors.New("want " + splitNames)
	}
	*s = split(value)
	return nil
}
