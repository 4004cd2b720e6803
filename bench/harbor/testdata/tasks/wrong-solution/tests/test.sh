#!/bin/bash
if [[ $(cat /sum.txt) == 4 ]]; then echo 1; else echo 0; fi >/logs/verifier/reward.txt
