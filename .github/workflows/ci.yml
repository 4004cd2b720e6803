name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v2
      - name: Get the public test data
        # The repository variable names a .tar.gz of the folder that CONTRIBUTING.md describes.
        env:
          URL: ${{ vars.TEST_DATA_URL }}
        run: mkdir "$RUNNER_TEMP/data" && curl -fsSL "${URL:?set the variable TEST_DATA_URL}" | tar -xz -C "$RUNNER_TEMP/data"
      - run: sudo env "PATH=$PATH" "AGENTSMITH_DATA=$RUNNER_TEMP/data" .ci/run
