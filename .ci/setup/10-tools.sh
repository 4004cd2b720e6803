# The linters, and a virtualenv with the Python packages that tests use.
apt_install build-essential git patch python3 python3-venv
conda_install golangci-lint=2.12

venv=$CI_CACHE/venv
if ! cmp -s .ci/requirements.txt "$venv/requirements.txt"; then
  /usr/bin/python3 -m venv --clear "$venv"
  "$venv/bin/pip" install -q -r .ci/requirements.txt
  cp .ci/requirements.txt "$venv/"
fi
export AGENTSMITH_TEST_PYTHON=$venv/bin/python

mkdir "$CI_TMP/bin"
ln -s "$venv/bin/ruff" "$venv/bin/mypy" "$CI_TMP/bin/"
export PATH=$CI_TMP/bin:$PATH
