// Package schedule holds what the scheduler of package bench shares with
// bench/store and bench/temporal, and with no program outside this module.
package schedule

import (
	"errors"
	"net/http"
	"regexp"
	"time"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/provider"
)

// ErrUnpriced is bench.ErrUnpriced.
var ErrUnpriced = errors.New("there is a cap on cost, but the model reports no cost: give it prices")

// ErrNoModel reports a model that its server does not have. It matches
// [provider.ErrBadRequest], which is how a program outside package bench tells it.
var ErrNoModel error = &provider.Error{Kind: provider.ErrBadRequest, Message: "the model was not found: check its name and the provider's URL"}

var (
	// unknownModel matches the words of the servers that answer a wrong name with 400.
	unknownModel = regexp.MustCompile(`(?i)(invalid|unknown) model:|not a valid model|no such model|\bmodel \S+ (does not exist|not found)`)
	// lackedFeature matches a router's 404 for a request that none of the model's hosts
	// can serve. Other tasks or scaffolds may do without the feature.
	lackedFeature = regexp.MustCompile(`(?i)that (support|can handle)|image input`)
)

// LacksModel reports whether err says that the server has no model of the name asked for.
func LacksModel(err error) bool {
	failure, ok := errors.AsType[*provider.Error](err)
	if !ok || !errors.Is(failure, provider.ErrBadRequest) {
		return false
	}
	return failure.Status == http.StatusNotFound && !lackedFeature.MatchString(failure.Message) || unknownModel.MatchString(failure.Message)
}

// PauseReasons returns the errors of a job that would meet every other job of
// its model too: a spent quota, a rejected key, an unknown cost under a cap, and a wrong name.
func PauseReasons() []error {
	return []error{provider.ErrQuota, provider.ErrAuth, ErrUnpriced, ErrNoModel}
}

// PauseReason returns the first of [PauseReasons] that err matches, or nil.
func PauseReason(err error) error {
	reason, _ := lo.Find(PauseReasons(), func(reason error) bool { return errors.Is(err, reason) })
	return reason
}

// A Charge is a model call to be recorded. Its type parameters are bench.Job and
// bench.Call, which this package cannot import.
type Charge[Job, Call any] struct {
	// Plan is the ID of the plan that pays.
	Plan string
	Job  Job
	// Attempt is the start of the attempt that made the call, and Number counts
	// that attempt's calls from 0. They let a store record a repeated charge once.
	Attempt time.Time
	Number  int
	Call    Call
}

// A Cost is what one model has cost under a plan.
type Cost struct {
	Dollars float64
	// Priced counts the tokens that Dollars paid for, and Unpriced those whose
	// cost is unknown.
	Priced, Unpriced int
}

// Add returns c with the usage of one more call.
func (c Cost) Add(u provider.Usage) Cost {
	if u.Dollars == nil {
		c.Unpriced += u.Input + u.Output
	} else {
		c.Dollars += *u.Dollars
		c.Priced += u.Input + u.Output
	}
	return c
}

// Estimate returns the dollars to hold against a cap. Tokens of unknown cost count
// at the model's average price as soon as it has one. A model that goes on without
// one is paused.
func (c Cost) Estimate() float64 {
	if c.Priced == 0 {
		return c.Dollars
	}
	return c.Dollars + c.Dollars/float64(c.Priced)*float64(c.Unpriced)
}
