"""`python -m gitmem`, for hooks that know their interpreter but have a bare PATH."""

import sys

from gitmem.cli import main

sys.exit(main())
