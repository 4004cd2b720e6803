#!/usr/bin/env python
"""Runs the modules that the arguments name, in the manner of Django's runner."""

import os
import sys
import unittest

sys.path.insert(0, os.getcwd())
names = [arg for arg in sys.argv[1:] if arg.startswith("test_")]
unittest.main(module=None, argv=["runtests", "-v", *names])
