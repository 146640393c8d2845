"""Where this gitmem is installed, for hooks that run with a bare PATH."""

from __future__ import annotations

import os
import shutil
import sys
import sysconfig

NAME = "git-mem"


def program_path() -> str:
    if os.path.basename(sys.argv[0]).removesuffix(".exe") == NAME:
        return os.path.abspath(sys.argv[0]).replace(os.sep, "/")
    found = shutil.which(NAME, path=sysconfig.get_path("scripts")) or shutil.which(NAME)
    return (found or NAME).replace(os.sep, "/")
