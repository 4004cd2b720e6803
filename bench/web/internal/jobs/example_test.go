package jobs_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/agentsmith/agentsmith/bench/web/internal/jobs"
)

func Example() {
	dir, err := os.MkdirTemp("", "jobs")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	service, err := jobs.Open(jobs.Config{Data: dir})
	if err != nil {
		log.Fatal(err)
	}
	defer service.Close()
	_, err = service.Import(context.Background(), "")
	fmt.Println(jobs.Explain(err))
	// Output: Give the path of a folder, or a git URL.
}
