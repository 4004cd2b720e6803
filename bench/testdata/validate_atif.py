"""Check each line of standard input with Harbor's validator of trajectories."""

import json
import sys

from harbor.utils.trajectory_validator import TrajectoryValidator

validator, number = TrajectoryValidator(), 0
for number, line in enumerate(sys.stdin.buffer, 1):
    if not validator.validate(json.loads(line)):
        sys.exit(f"line {number}: " + "; ".join(validator.get_errors()))
print(number, "valid")
