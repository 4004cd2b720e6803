# The linters, and a virtualenv with the Python packages that tests use.
apt_install build-essential git patch python3 python3-venv
conda_install golangci-lint=2.12

export VENV=$CI_CACHE/venv
make venv PYTHON=/usr/bin/python3
export AGENTSMITH_TEST_PYTHON=$VENV/bin/python

mkdir "$CI_TMP/bin"
ln -s "$VENV/bin/ruff" "$VENV/bin/mypy" "$CI_TMP/bin/"
export PATH=$CI_TMP/bin:$PATH
