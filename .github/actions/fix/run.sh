#!/usr/bin/env bash
# run.sh PROGRAM runs fix on the checkout in the current directory. The action's
# inputs come as variables, so that no shell ever reads them as code.
set -euo pipefail

fail() {
  echo "::error::$1"
  exit 2
}
[[ -n ${FIX_MODEL-} ]] || fail "The input model is empty. Give it as PROVIDER:MODEL."
[[ ${FIX_ISSUE-} =~ ^https?:// ]] || fail "The input issue is not a URL. Give one, or run the workflow on an issue's event."
[[ ${FIX_STRICT:-false} =~ ^(true|false)$ ]] || fail "The input strict must be true or false."
[[ -e .git ]] || fail "There is no repository here. Run actions/checkout first."

args=(--repo . --issue "$FIX_ISSUE" --pr --model "$FIX_MODEL")
[[ -z ${FIX_TEST-} ]] || args+=(--test "$FIX_TEST")
[[ -z ${FIX_MAX_COST-} ]] || args+=(--max-cost "$FIX_MAX_COST")
[[ ${FIX_STRICT-} != true ]] || args+=(--strict)
while read -r flag; do
  [[ -z $flag ]] || args+=("$flag")
done < <(tr -d '\r' <<<"${FIX_FLAGS-}")

# The result lies outside the checkout, or a later step might commit it.
result=$(mktemp "${RUNNER_TEMP:-${TMPDIR:-/tmp}}/fix-result.XXXXXX")
echo "result=$result" >>"${GITHUB_OUTPUT:-/dev/null}"

# The runner obeys lines of the log that start with ::, and a model writes to the log.
# One stream keeps the lines in order.
resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$resume"
status=0
{ "$1" "${args[@]}" --json </dev/null >"$result"; } 2>&1 || status=$?
cat "$result"
printf '\n::%s::\n' "$resume"
exit "$status"
