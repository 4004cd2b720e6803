#!/bin/bash
echo 5 >/sum.txt
exit 3
