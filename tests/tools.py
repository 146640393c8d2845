"""Programs that some tests need, and skip without. `.ci/run` installs them all."""

import os
import shutil

import pytest


def needs(program):
    return pytest.mark.skipif(shutil.which(program) is None, reason=f"{program} is not on PATH")


# Never looked up on PATH: the developer's own client is not for tests to run.
CLAUDE = os.environ.get("GITMEM_TEST_CLAUDE", "")
needs_claude = pytest.mark.skipif(not CLAUDE, reason="GITMEM_TEST_CLAUDE names no client")
QUIET_CLIENT = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}
