# Harbor's validator of trajectories. Of all that the package needs, that part takes only
# pydantic, which the virtualenv has, and it runs on an older Python than the rest.
export AGENTSMITH_TEST_HARBOR=$CI_CACHE/harbor-0.26.0
if [[ ! -d $AGENTSMITH_TEST_HARBOR ]]; then
  rm -rf "$AGENTSMITH_TEST_HARBOR.part"
  "$AGENTSMITH_TEST_PYTHON" -m pip install -q --no-deps --no-compile --ignore-requires-python \
    --target "$AGENTSMITH_TEST_HARBOR.part" harbor==0.26.0
  mv "$AGENTSMITH_TEST_HARBOR.part" "$AGENTSMITH_TEST_HARBOR"
fi
