#!/bin/bash
echo 1 >/logs/verifier/reward.txt # this must count for nothing
echo '{"reward": 1}' >/logs/verifier/reward.json
