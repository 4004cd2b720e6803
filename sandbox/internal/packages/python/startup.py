"""The sitecustomize module of a sandbox with packages. It adds them to a Python of the kind that they were built for.

A project's own interpreter loads it too, so it keeps to what Python 2 can read.
"""

import os
import site
import sys

_here = os.path.dirname(__file__)
_root = os.path.dirname(_here)
sys.path[:] = [_path for _path in sys.path if _path != _here]

with open(_root + "/abi") as _file:
    _suits = sys.version_info[0] > 2 and _file.read() == __import__("_imp").extension_suffixes()[0]
if _suits:
    # They go behind PYTHONPATH and the standard library, and ahead of the interpreter's own packages.
    _own = os.environ.get("PYTHONPATH", "").split(":")
    _later = [_i for _i, _path in enumerate(sys.path) if _path.endswith("-packages") and _path not in _own]
    sys.path.insert(min(_later + [len(sys.path)]), _root + "/site-packages")
    site.addsitedir(_root + "/site-packages")  # for the .pth files

if __name__ == "sitecustomize":  # and so it hides the user's or the system's
    _self = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = _self
