package tokens

import "github.com/agentsmith/agentsmith/provider"

// Input estimates the size of a request.
func Input(req provider.Request) int {
	n := 0
	for _, m := range req.Messages {
		m.Reasoning = "" // rarely sent back
		n += PerMessage + Output(m)
	}
	for _, t := range req.Tools {
		n += Estimate(t.Name) + Estimate(t.Description) + Estimate(string(t.Schema))
	}
	return n
}

// Output estimates what it took to write m, its reasoning included.
func Output(m provider.Message) int {
	n := Estimate(m.Text) + Estimate(m.Reasoning)
	for _, c := range m.Calls {
		n += Estimate(c.Name) + Estimate(string(c.Args))
	}
	return n
}
