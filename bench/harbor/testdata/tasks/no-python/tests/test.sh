#!/bin/bash
! command -v python3 && dpkg -s tool && [[ $(stat -c %U /etc/tool.conf) == daemon ]]
echo $((!$?)) >/logs/verifier/reward.txt
