# The wheels of the ready-made outside agent, for the Python of the tests' virtualenv. Its
# test installs them with no index, into a cache that lasts from run to run.
mapfile -t agent_packages < <(grep '^packages = ' bench/external/mini-swe-agent.toml | grep -o '[a-z-]*==[0-9.]*')
export AGENTSMITH_TEST_AGENTS=$CI_CACHE/agents-$(cksum <<<"${agent_packages[*]} $("$AGENTSMITH_TEST_PYTHON" -V)" | cut -d' ' -f1)
if [[ ! -e $AGENTSMITH_TEST_AGENTS/.complete ]]; then
  rm -rf "$CI_CACHE"/agents-*
  "$AGENTSMITH_TEST_PYTHON" -m pip wheel --quiet --wheel-dir "$AGENTSMITH_TEST_AGENTS/wheels" "${agent_packages[@]}"
  touch "$AGENTSMITH_TEST_AGENTS/.complete"
fi
