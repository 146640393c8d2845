import pytest

from gitmem.code.manifests import npm_range
from gitmem.code.versions import common, intervals, parse
from gitmem.errors import GitmemError


def allowed(spec, versions, **options):
    return [v for v in versions.split() if common(intervals(spec, **options), intervals(v))]


@pytest.mark.parametrize(
    ("spec", "inside", "outside"),
    [
        (">=1.4, <2", "1.4 1.10", "1.3.9 2.0rc1"),
        ("~=1.4", "1.9", "1.3 2"),
        ("~=1.4.2", "1.4.9", "1.5"),
        ("==1.4.*", "1.4.7", "1.5"),
        ("!=1.4.*", "1.3 1.5", "1.4.7"),
        (">1.4", "1.4.1", "1.4.0"),
        ("^1.2 | ^3", "1.9 3.1", "2.0"),
        ("v1.2.3-0.2024-abc", "1.2.3", "1.2.4"),
    ],
)
def test_python_and_go_ranges(spec, inside, outside):
    assert allowed(spec, f"{inside} {outside}") == inside.split()


@pytest.mark.parametrize(
    ("spec", "inside", "outside"),
    [
        (">1.x", "2.0.0", "1.9.9"),
        (">1", "2.0.0", "1.9.9"),
        ("> 1.2", "1.3.0", "1.2.9"),
        (">1.2.3", "1.2.4", "1.2.3"),
        ("<=1.2", "1.2.9", "1.3.0"),
        (">= 1.2 < 2", "1.2.0", "2.0.0"),
        ("1 || 3", "1.5.0 3.5.0", "2.0.0"),
        ("1.2 - 2", "1.2.0 2.9.0", "1.1.0 3.0.0"),
        ("^0.2.3", "0.2.9", "0.3.0"),
        ("^0.0.3", "0.0.3", "0.0.4"),
        ("~1.2", "1.2.9", "1.3.0"),
        ("npm:other@1", "1.5.0", "2.0.0"),
        ("*", "0.0.1 9.0.0", ""),
    ],
)
def test_npm_ranges(spec, inside, outside):
    assert allowed(npm_range(spec), f"{inside} {outside}") == inside.split()


def test_a_person_s_range_takes_in_patch_releases():
    assert allowed("<=3.11", "3.11.4 3.12", loose=True) == ["3.11.4"]


@pytest.mark.parametrize("spec", ["latest", "file:../lib", "github:a/b#v1"])
def test_a_tag_or_a_link_is_no_range(spec):
    assert intervals(npm_range(spec)) is None


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Node.js ≥ 18", "node>=18"),
        ("`lib>=1 and lib<2`", "lib>=1,<2"),
        ("@a/lib 1.4+", "@a/lib>=1.4"),
        ("not file: src\\a.py", "!path:src/a.py"),
        ("text:a.py:POOL = 3", "text:a.py:POOL = 3"),
    ],
)
def test_conditions_as_people_type_them(typed, meant):
    assert str(parse(typed)) == meant


@pytest.mark.parametrize("typed", ["lib", "lib>2,<1", "path:../x", "text:a.py"])
def test_a_condition_that_cannot_be_checked_is_refused(typed):
    with pytest.raises(GitmemError, match="not a condition"):
        parse(typed)
