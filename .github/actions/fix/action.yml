name: Agent Smith
description: Have a model resolve an issue in a sandbox, and open a pull request.
inputs:
  model:
    description: The model, as PROVIDER:MODEL. Its key goes in the step's env.
    required: true
  issue:
    description: The URL of the issue.
    default: ${{ github.event.issue.html_url }}
  test:
    description: A shell command that must succeed before a patch is accepted.
    default: ""
  max-cost:
    description: The most that the model may spend, in dollars.
    default: ""
  strict:
    description: Whether the step fails unless the patch is accepted, true or false.
    default: "false"
  flags:
    description: Further flags of fix, one to a line, each as --name or --name=value.
    default: ""
  token:
    description: A token that may read issues, push and open pull requests.
    default: ${{ github.token }}
outputs:
  result:
    description: The path of a file with what fix --json printed.
    value: ${{ steps.fix.outputs.result }}
runs:
  using: composite
  steps:
    # The runner's Go fetches the version that go.mod asks for. setup-go would
    # change the Go that the project's own tests find.
    - name: Build fix
      shell: bash
      env:
        GOTOOLCHAIN: auto
        GOWORK: "off"
      run: go build -C "$GITHUB_ACTION_PATH/../../.." -buildvcs=false -o "$RUNNER_TEMP/agentsmith-fix" ./examples/fix
    - name: Run fix
      id: fix
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        FIX_MODEL: ${{ inputs.model }}
        FIX_ISSUE: ${{ inputs.issue }}
        FIX_TEST: ${{ inputs.test }}
        FIX_MAX_COST: ${{ inputs.max-cost }}
        FIX_STRICT: ${{ inputs.strict }}
        FIX_FLAGS: ${{ inputs.flags }}
      run: bash "$GITHUB_ACTION_PATH/run.sh" "$RUNNER_TEMP/agentsmith-fix"
