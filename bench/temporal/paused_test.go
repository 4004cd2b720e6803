package temporal

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench/internal/toy"
	"github.com/agentsmith/agentsmith/provider"
)

func TestAModelThatDoesNotExistIsPausedOnTheWorkers(t *testing.T) {
	c := newCluster(t)
	e := toy.Experiment(toy.Suite{Tasks: 8}, &toy.Model{Before: func(context.Context, string) error {
		return &provider.Error{Kind: provider.ErrBadRequest, Status: 404, Message: "The model does not exist"}
	}}, new(toy.Model))
	e.Workers = 1
	startWorker(t, c, e)
	s, err := start(t.Context(), c, e)()
	if !errors.Is(err, provider.ErrBadRequest) || !strings.Contains(err.Error(), "check its name") || s.Errors != 1 || s.Resolved != 8 {
		t.Errorf("%+v, %v", s, err)
	}
}
