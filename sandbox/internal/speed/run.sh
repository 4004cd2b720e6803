#!/usr/bin/env bash
# Measures the rlimit executor beside its peers, which it installs into a cached virtualenv. They need Python 3.11.
# The sections runs, grade and harness need MBPP under $AGENTSMITH_DATA. With -h it lists the flags.
set -euo pipefail
python=${PYTHON:-$(command -v /usr/bin/python3 || command -v python3)}
venv=${XDG_CACHE_HOME:-$HOME/.cache}/agentsmith/sandbox-peers
cd "$(dirname "$0")"
if ! cmp --silent requirements.txt "$venv/requirements.txt"; then
	echo "Installing the peers into $venv" >&2
	# Debian's own interpreter may lack ensurepip, so use whichever pip is on PATH.
	"$python" -m venv --clear --without-pip "$venv"
	python3 -m pip --python "$venv/bin/python" install --quiet --requirement requirements.txt >&2
	cp requirements.txt "$venv"
fi
exec go run . -python "$venv/bin/python" "$@"
