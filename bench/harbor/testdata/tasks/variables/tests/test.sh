#!/bin/bash
base="FROM_IMAGE FROM_TASK HOME HOSTNAME PATH PWD SHLVL _"
names=$(env | cut -d= -f1 | LC_ALL=C sort | xargs)
echo "$names" && cat seen.txt
[[ $names == "DEFAULTED FOR_VERIFIER $base" && $(cat seen.txt) == "DEBIAN_FRONTEND DEFAULTED FOR_SOLUTION $base" &&
	"$FROM_IMAGE,$FROM_TASK,$DEFAULTED,$HOME,$PWD" == "image,two words,fallback,/root,/app/sub" && $PATH == /opt/bin:/usr/local/sbin:* ]]
echo $((!$?)) >/logs/verifier/reward.txt
