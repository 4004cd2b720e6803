package repo

import "context"

// Narrow returns the command that runs only some targets of the tests.
func (r *Repo) Narrow(ctx context.Context, test string, targets ...string) (string, error) {
	return call[string](ctx, r, "narrowing.command", params{"test": test, "subdir": "", "wanted": targets})
}
