#!/bin/bash
test -e /ready || exit
nohup python3 -m http.server 80 --bind 127.0.0.1 --directory /www >/dev/null 2>&1 &
for _ in $(seq 100); do (: </dev/tcp/127.0.0.1/80) 2>/dev/null && break || sleep 0.1; done
