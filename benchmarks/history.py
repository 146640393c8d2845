"""Time `git mem sync --all` against `git log -p`, in a scratch clone of a repository."""

import argparse
import os
import subprocess
import tempfile
import time

from scratch import Scratch


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=os.path.abspath)
    source = parser.parse_args().repository
    with tempfile.TemporaryDirectory() as folder:
        scratch, clone = Scratch(folder), os.path.join(folder, "clone")
        scratch.run(folder, "git", "clone", "--shared", source, clone)
        for command in ("git log -p", "git mem sync --all"):
            started = time.perf_counter()
            process = subprocess.Popen(
                command.split(), cwd=clone, env=scratch.env, stdout=subprocess.DEVNULL
            )
            # The peak is that of the largest process, git's own included.
            _, status, usage = os.wait4(process.pid, 0)
            seconds, megabytes = time.perf_counter() - started, usage.ru_maxrss // 1024
            print(
                f"{command:<20}{seconds:7.1f} s {megabytes:6} MB",
                "FAILED" * bool(status),
                flush=True,
            )


if __name__ == "__main__":
    main()
