# Tests quote warnings and lessons as fixtures, which bind nobody.
ignore:
  - tests/
