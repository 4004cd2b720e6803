#!/bin/bash
echo "pytest: command not found"
