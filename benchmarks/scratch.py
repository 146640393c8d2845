"""A throwaway home and repositories in which to time commands."""

import os
import subprocess
import sys
import time
from pathlib import Path


class Scratch:
    def __init__(self, folder):
        self.folder = Path(folder)
        (self.folder / ".gitconfig").write_text(
            "[user]\nname = Bench\nemail = bench@example.invalid\n[gc]\nauto = 0\n"
        )
        # Installed programs have their bytecode cached, so these must too.
        kept = {name: os.environ[name] for name in ("PYTHONPYCACHEPREFIX",) if name in os.environ}
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.env = {"PATH": path, "HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1", **kept}

    def run(self, place, *command, stdin=""):
        """The seconds that a command takes. Its output is thrown away."""
        started = time.perf_counter()
        done = subprocess.run(
            command,
            cwd=place,
            env=self.env,
            input=stdin.encode(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
        if done.returncode:
            sys.exit(f"{' '.join(command)} failed: {done.stderr.decode()}")
        return time.perf_counter() - started
