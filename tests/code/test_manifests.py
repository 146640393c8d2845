import json

import pytest

from gitmem.code import manifests
from gitmem.code.manifests import Workspace

TOML_LOCK = '[[package]]\nname = "lib"\nversion = "1.2.3"\n'
NPM_LOCK = json.dumps(
    {
        "packages": {
            "": {"version": "9.0.0"},
            "node_modules/@a/lib": {"version": "1.2.3"},
            "node_modules/b/node_modules/@a/lib": {"version": "0.1.0"},
        }
    }
)
FILES = [
    (
        "requirements.txt",
        "-r x.txt\n# no\nlib[a]>=1,<2; os_name=='nt'\nb",
        {"lib": ">=1,<2", "b": ""},
    ),
    ("requirements/dev.in", "lib==1.2 --hash=sha256:0\nb @ file:b", {"lib": "==1.2", "b": ""}),
    (
        "pyproject.toml",
        '[project]\nrequires-python = ">=3.9"\ndependencies = ["lib (<2)"]\n'
        '[dependency-groups]\ndev = ["b~=1.1", {include-group = "x"}]',
        {"python": ">=3.9", "lib": "<2", "b": "~=1.1"},
    ),
    (
        "pyproject.toml",
        '[tool.poetry.dependencies]\npython = "^3.9"\nlib = [{version = "<2"}, {version = "^3"}]\n'
        '[tool.poetry.group.test.dependencies]\nb = {git = "../b"}',
        {"python": "^3.9", "lib": "<2 || ^3", "b": ""},
    ),
    (
        "setup.cfg",
        "[options]\npython_requires = >=3.8\ninstall_requires =\n  lib<2\n"
        "[options.extras_require]\ntest = b>1\n",
        {"python": ">=3.8", "lib": "<2", "b": ">1"},
    ),
    (
        "setup.py",
        "setup(python_requires='>=3.8', install_requires=[\n'lib[a]<2',  # it's old\n# 'c',\n],\n"
        "extras_require={'test': ['b>1']})",
        {"python": ">=3.8", "lib": "<2", "b": ">1"},
    ),
    (
        "Pipfile",
        '[packages]\nlib = {version = "<2"}\n[dev-packages]\nb = "*"\n'
        '[requires]\npython_version = "3.11"',
        {"python": "3.11.*", "lib": "<2", "b": "*"},
    ),
    ("Pipfile.lock", '{"default": {"lib": {"version": "==1.2"}}}', {"lib": "==1.2"}),
    *((f"{tool}.lock", TOML_LOCK, {"lib": "1.2.3"}) for tool in ("uv", "poetry", "pdm", "Cargo")),
    ("pylock.toml", TOML_LOCK.replace("package", "packages"), {"lib": "1.2.3"}),
    (
        "web/package.json",
        '{"dependencies": {"lib": "1.2", "old": "npm:@a/b@^3"}, "engines": {"node": ">=18"}}',
        {"lib": "1.2.x", "old": "^3", "node": ">=18"},
    ),
    ("package-lock.json", NPM_LOCK, {"@a/lib": "1.2.3"}),
    ("npm-shrinkwrap.json", '{"dependencies": {"lib": {"version": "1.2.3"}}}', {"lib": "1.2.3"}),
    ("yarn.lock", '"@a/lib@^1", "@a/lib@^1.2":\n  version "1.2.3"\n', {"@a/lib": "1.2.3"}),
    ("yarn.lock", '"lib@npm:^1":\n  version: 1.2.3\n', {"lib": "1.2.3"}),
    (
        "pnpm-lock.yaml",
        "packages:\n  '@a/b@1.2.3':\n  /c/2.0.0:\n",
        {"@a/b": "1.2.3", "c": "2.0.0"},
    ),
    (
        "bun.lock",
        '{\n  "packages": {\n    "@a/b": ["@a/b@1.2.3", "", {}],\n    "c/d": ["d@2.0.0"],\n  }\n}',
        {"@a/b": "1.2.3"},
    ),
    (
        "Cargo.toml",
        '[package]\nrust-version = "1.70"\n[dependencies]\nlib = "1.2"\n'
        '[target.unix.dev-dependencies]\nx = {package = "b", version = "=0.3"}',
        {"rust": ">=1.70", "lib": "^1.2", "b": "=0.3.x"},
    ),
    (
        "go.mod",
        "go 1.22\nrequire (\n\ta.b/c v1.0.0 // indirect\n)\nrequire a.b/d v1.1.0\n"
        "replace a.b/d => a.b/e v1.2.0\n",
        {"go": ">=1.22", "a.b/c": "v1.0.0", "a.b/d": "v1.2.0"},
    ),
    (".python-version", "3.12\n", {"python": "3.12.*"}),
    *((name, "v20\n", {"node": "20.*"}) for name in (".nvmrc", ".node-version")),
    ("rust-toolchain", "1.80\n", {"rust": "1.80.*"}),
    ("rust-toolchain.toml", '[toolchain]\nchannel = "1.80"\n', {"rust": "1.80.*"}),
    *((name, "catalog:\n  lib: ^1\n", {}) for name in manifests.CATALOGS),
    ("package.json", '{"dependencies": ', {}),
    ("notes.txt", "lib<2", {}),
]


@pytest.mark.parametrize(("path", "text", "expected"), FILES, ids=[row[0] for row in FILES])
def test_each_format_gives_its_dependencies(path, text, expected):
    assert manifests.dependencies(path, text) == expected


def test_no_format_lacks_a_case():
    known = manifests.LOCKS | manifests.MANIFESTS | manifests.PINS
    assert set(known) <= {row[0] for row in FILES}


@pytest.mark.parametrize(
    ("spec", "path", "text", "expected"),
    [
        ("catalog:", "pnpm-workspace.yaml", "catalog:\n  lib: 1.10", "1.10.x"),
        ("catalog:", "pnpm-workspace.yaml", "catalogs: {default: {lib: ^2}}", "^2"),
        ("catalog:old", ".yarnrc.yml", "catalog: {lib: ^2}\ncatalogs: {old: {lib: ^1}}", "^1"),
        ("catalog:", "package.json", '{"workspaces": {"catalog": {"lib": "^2"}}}', "^2"),
        ("catalog:", "other/pnpm-workspace.yaml", "catalog: {lib: ^2}", "catalog:"),
        ("catalog:", "pnpm-workspace.yaml", "catalog: [", "catalog:"),
        ("workspace:*", "lib/package.json", '{"name": "lib", "version": "2.1.0"}', "2.1.0"),
        ("workspace:^2", "package.json", "{}", "^2"),
    ],
)
def test_a_package_takes_its_range_from_the_workspace(spec, path, text, expected):
    files = {"app/package.json": json.dumps({"dependencies": {"lib": spec}}), path: text}
    assert Workspace(list(files), files.get).dependencies("app/package.json") == {"lib": expected}


@pytest.mark.parametrize("member", ["Cargo.toml", "crates/a/Cargo.toml"])
def test_a_crate_takes_its_range_from_the_workspace(member):
    files = {"Cargo.toml": '[workspace.dependencies]\nlib = "2.1"\n'}
    files[member] = files.get(member, "") + "[dependencies]\nlib.workspace = true\n"
    found = Workspace(list(files), files.get).dependencies(member)
    assert set(found["lib"].split(" || ")) == {"^2.1"}
