#!/bin/bash
echo "$(id -un) $(id -Gn) $HOME" >who.txt
cat /secret >>who.txt
