#!/bin/bash
env | cut -d= -f1 | LC_ALL=C sort | xargs >seen.txt
