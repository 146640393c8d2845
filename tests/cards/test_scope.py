"""Which files a card's `paths` cover."""

import pytest

from gitmem.cards.scope import scope_of

FILES = ["src/app/a.py", "src/app/deep/b.py", "src/app/tests/c.py", "src/app/tests/unit/d.py"]


@pytest.mark.parametrize("wanted", ["src/**/*.py", "src/", "src/*", "src/*/", "s*/", "**", "*.py"])
@pytest.mark.parametrize("excluded", ["src/*/tests/", "src/*/tests", "src/*/tests/**", "tests/"])
def test_to_exclude_a_folder_is_to_exclude_its_files(wanted, excluded):
    scope = scope_of([wanted, f"!{excluded}"], {"src", "src/", "src/app", *FILES}.__contains__)
    assert list(filter(scope.covers, FILES)) == FILES[:2]
