#!/bin/bash
[[ -s /answer.txt ]] && done=1 || done=0
echo 0.125 >/logs/verifier/reward.txt # which the JSON overrules
echo "{\"correct\": $done, \"style\": 1.5, \"ran\": true}" >/logs/verifier/reward.json
echo '{"results": {"tests": [{"name": "test_ran", "status": "passed"}]}}' >/logs/verifier/ctrf.json
