.PHONY: run demo venv test test-all data catalogue lint bench

GOTEST = go tool -modfile internal/tools/tools.mod gotestsum --format-hide-empty-pkg
PYTHON ?= python3
REQUIREMENTS = .ci/requirements.txt
VENV ?= $(CURDIR)/.venv
export AGENTSMITH_DATA ?= $(CURDIR)/.data
export AGENTSMITH_TEST_PYTHON ?= $(VENV)/bin/python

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

# The Python packages of the tests and the linters.
venv:
	@cmp -s $(REQUIREMENTS) "$(VENV)/requirements.txt" || { \
	  echo "Making the virtualenv $(VENV)."; \
	  $(PYTHON) -m venv "$(VENV)" && "$(VENV)/bin/pip" install -q -r $(REQUIREMENTS) && cp $(REQUIREMENTS) "$(VENV)/"; }

# The race detector leaves out the loops over pixels, which it slows several times over.
DETECTOR = -race -gcflags 'image/...=-race=false' -gcflags 'golang.org/x/image/...=-race=false' -timeout 30m
TESTS = ./...

# The tests that need no service and no data. RACE=1 adds the detector.
test: venv
	$(GOTEST) --hide-summary skipped -- -short $(if $(RACE),$(DETECTOR)) $(TESTS)

# Every test, with the race detector. It lists those that lack a service or data.
test-all: venv
	$(GOTEST) -- $(DETECTOR) $(TESTS)

# Download the public test data from its publishers.
data:
	go run ./internal/tools/fetchdata "$(AGENTSMITH_DATA)"

# Renew the built-in prices from the latest release of LiteLLM, and check the models that we name.
catalogue:
	go run ./internal/tools/catalogue provider/models/catalogue.jsonl
	go test ./provider/models

lint: venv
	go vet ./...
	CGO_ENABLED=0 GOOS=darwin go build ./...
	CGO_ENABLED=0 GOOS=windows go build ./...
	golangci-lint run ./...
	"$(VENV)/bin/ruff" check .
	"$(VENV)/bin/ruff" format --check .
	PATH="$(VENV)/bin:$$PATH" .ci/mypy

# Each figure is a ratio to a peer in the same run. Needs the data and a quiet machine.
bench:
	sandbox/internal/speed/run.sh
	go run ./bench/internal/peers
