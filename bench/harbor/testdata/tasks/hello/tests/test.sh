#!/bin/bash
if [[ $(cat /hello.txt) == hello && $PWD == / ]]; then echo 1; else echo 0; fi >/logs/verifier/reward.txt
