"""The time and memory of a whole `stsfinegrain` process."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: int
    output: str


def run(*arguments: object, checkout: str | None = None, **environment: str) -> Cost:
    """Run a command through this file, since a child's peak memory starts from its parent's.

    With a `checkout`, it is the package in that folder that runs.
    """
    command = [sys.executable, __file__, *map(str, arguments)]
    output = subprocess.check_output(command, cwd=checkout, env=os.environ | environment)
    return Cost(*json.loads(output))


def checkouts(baseline: str | None) -> dict[str, str]:
    """Name the folders of this code and, if there is one to compare it with, of the baseline."""
    here = {"this": str(Path(__file__).parents[1])}
    return {"baseline": baseline, **here} if baseline else here


if __name__ == "__main__":
    import resource

    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", "stsfinegrain", *sys.argv[1:]], capture_output=True
    )
    seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        sys.exit(done.stderr.decode())
    megabytes = round(usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
    print(json.dumps([seconds, usage.ru_utime + usage.ru_stime, megabytes, done.stdout.decode()]))
