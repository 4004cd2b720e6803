#!/bin/bash
[[ $(cat who.txt) == "worker worker users /home/worker" && $(id -u) == 0 ]] &&
	chown nobody who.txt && [[ $(su worker -c "id -un") == worker ]]
echo $((!$?)) >/logs/verifier/reward.txt
