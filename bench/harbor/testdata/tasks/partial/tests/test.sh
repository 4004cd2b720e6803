#!/bin/bash
python3 -c 'import os; print(len(os.listdir()) / 4)' >/logs/verifier/reward.txt
