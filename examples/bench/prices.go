package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/report"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/models"
)

// lateCosts tell of an experiment's calls that were stored without a cost.
type lateCosts struct {
	// filled reports that some have a cost now.
	filled bool
	// unpriced names the models of the others, as a price file would.
	unpriced []string
}

func unknownCost(u provider.Usage) bool { return u.Dollars == nil && u.Input+u.Output > 0 }

// priceLate prices those of a plan's jobs whose cost is unknown, as a report would, and
// changes their summaries. One call from before a model had prices would void the total.
func priceLate(ctx context.Context, db *store.DB, flags *cli.ModelFlags, plan bench.Plan, jobs []bench.Summary) (costs lateCosts, err error) {
	prices, err := flags.Prices()
	if err != nil {
		return costs, err
	}
	pricer := (&models.Source{Prices: prices}).Pricer()
	price := func(spec string, reply provider.Reply) provider.Usage {
		if !unknownCost(reply.Usage) {
			return reply.Usage
		}
		u, name := pricer(spec, reply), reply.Model
		if strings.HasSuffix(spec, ":"+name) {
			name = spec
		}
		if u.Dollars != nil {
			costs.filled = true
		} else if name != "" && !slices.Contains(costs.unpriced, name) {
			costs.unpriced = append(costs.unpriced, name)
		}
		return u
	}
	for i, job := range jobs {
		if !unknownCost(job.Usage) && !unknownCost(job.JudgeUsage) {
			continue
		}
		stored := func(yield func(bench.Result, error) bool) { yield(db.Load(ctx, plan.Jobs[i])) }
		for r, err := range report.Priced(stored, price) {
			if err != nil {
				return lateCosts{}, err
			}
			jobs[i].Usage, jobs[i].JudgeUsage = r.Usage, r.Summary().JudgeUsage
		}
	}
	return costs, nil
}

// priceAdvice shows a price file for the models.
func priceAdvice(names []string) error {
	const advice = "name a price file with --prices"
	if len(names) == 0 {
		return errors.New(advice + "; a free model has the prices 0 there")
	}
	var entries []string
	for _, name := range slices.Sorted(slices.Values(names)) {
		quoted, _ := json.Marshal(name) // a string always encodes
		entries = append(entries, string(quoted)+`: {"input": 0.30, "output": 0.60}`)
	}
	return fmt.Errorf("%s, like this one but with the real dollars per million tokens, or 0 for a free model:\n  {\"models\": {%s}}",
		advice, strings.Join(entries, ", "))
}
