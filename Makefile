.PHONY: run demo test lint bench

MBPP = go run ./examples/mbpp --tasks examples/mbpp/tasks.jsonl --verbose $(ARGS)

# Solve three small tasks with a real model: MODEL if it is set, else the
# provider whose key is set, a running Ollama, or a small one served from here.
run:
	@model=$${MODEL:-$$(go run ./examples/internal/pickmodel)} || exit; \
	case "$$model" in \
	  "") python3 internal/tools/localmodel/serve.py $(MBPP) --temperature 0 --max-iterations 4 --max-reply-tokens 768 ;; \
	  *) echo "Using $$model." >&2; $(MBPP) --model "$$model" ;; \
	esac

# Replay a real model's recorded replies through the real sandbox.
demo:
	@$(MBPP) --replay examples/mbpp/demo.jsonl --max-iterations 4

test:
	go run ./internal/test/testreport -race -timeout 30m ./...

lint:
	go vet ./...
	CGO_ENABLED=0 GOOS=darwin go build ./...
	CGO_ENABLED=0 GOOS=windows go build ./...
	golangci-lint run ./...
	ruff check .
	ruff format --check .
	.ci/mypy

# Each figure is a ratio to a peer in the same run. Needs AGENTSMITH_DATA and a quiet machine.
bench:
	sandbox/internal/speed/run.sh
	go run ./bench/internal/peers
