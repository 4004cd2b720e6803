#!/usr/bin/env bash
# Measures the rlimit executor beside its peers, which it installs into a cached virtualenv.
set -euo pipefail
python=${PYTHON:-$(command -v /usr/bin/python3 || command -v python3)}
venv=${XDG_CACHE_HOME:-$HOME/.cache}/agentsmith/sandbox-peers
if [ ! -f "$venv/installed" ]; then
	echo "Installing ipykernel and smolagents into $venv" >&2
	# Debian's own interpreter may lack ensurepip, so use whichever pip is on PATH.
	"$python" -m venv --clear --without-pip "$venv"
	python3 -m pip --python "$venv/bin/python" install --quiet ipykernel smolagents >&2
	touch "$venv/installed"
fi
cd "$(dirname "$0")"
exec go run . -python "$venv/bin/python" "$@"
