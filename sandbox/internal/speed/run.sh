#!/usr/bin/env bash
# Measures the rlimit executor beside its peers, which it installs into a cached virtualenv.
# The last row needs mbpp/mbpp.jsonl under $AGENTSMITH_DATA.
set -euo pipefail
python=${PYTHON:-$(command -v /usr/bin/python3 || command -v python3)}
venv=${XDG_CACHE_HOME:-$HOME/.cache}/agentsmith/sandbox-peers
if ! "$venv/bin/python" -c 'import ipykernel, jupyter_client, smolagents' 2>/dev/null; then
	echo "Installing ipykernel and smolagents into $venv" >&2
	# Debian's own interpreter may lack ensurepip, so use whichever pip is on PATH.
	"$python" -m venv --clear --without-pip "$venv"
	python3 -m pip --python "$venv/bin/python" install --quiet ipykernel smolagents >&2
fi
cd "$(dirname "$0")"
go run . -python "$venv/bin/python" "$@"

go=$(command -v go)
PATH=$(dirname "$python"):$PATH "$go" test ../../../bench/mbpp -run '^$' -bench '^BenchmarkGradeReferences$' -benchtime 1x | awk '
	/^Benchmark.*times-faster/ { for (i = 2; i <= NF; i++) figure[$i] = $(i - 1); next }
	{ rest = rest $0 "\n" }
	END {
		if (!("times-faster" in figure)) {
			printf "%sThe MBPP references were not graded. Is AGENTSMITH_DATA set?\n", rest >"/dev/stderr"
			exit 1
		}
		printf "| grading the MBPP references | %.1f s | one unconfined python3 each, %.1f s | %.2f× as fast | 1.5× faster |\n",
			figure["ours-s"], figure["unconfined-s"], figure["times-faster"]
	}'
