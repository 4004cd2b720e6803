# The oldest and the newest Python, and a free-threaded one, for the executor suite.
AGENTSMITH_TEST_PYTHONS=
for package in python=3.8 python=3.15 python-freethreading=3.14; do
  AGENTSMITH_TEST_PYTHONS+=$(conda_install "$package" >&2 && echo "${PATH##*:}")/python3:
done
export AGENTSMITH_TEST_PYTHONS=${AGENTSMITH_TEST_PYTHONS%:}

# One that is too old for a sandbox, as a project's own may be.
AGENTSMITH_TEST_OLD_PYTHON=$(conda_install python=3.6 >&2 && echo "${PATH##*:}")/python3
export AGENTSMITH_TEST_OLD_PYTHON
