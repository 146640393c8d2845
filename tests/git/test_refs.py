import pytest

from gitmem.git.refs import read_refs


@pytest.mark.parametrize("packed", [False, True])
def test_one_process_sees_each_move_of_a_ref_that_it_has_read(project, packed):
    first, second = project.git("rev-parse", "HEAD"), project.commit("Second")
    repo, asked = project.repo, ["refs/heads/alias", "refs/mine", "refs/heads/a/b"]
    for command in (
        ("update-ref", "refs/heads/trunk", first),
        ("symbolic-ref", "refs/heads/alias", "refs/heads/trunk"),
        ("update-ref", "refs/heads/trunk", second),
        ("update-ref", "refs/mine/deep/one", first),
        ("update-ref", "refs/mine/deep/one", second),
        ("update-ref", "refs/heads/a/b", first),
        ("update-ref", "-d", "refs/mine/deep/one"),
        ("update-ref", "-d", "refs/heads/a/b"),
    ):
        if packed:
            project.git("pack-refs", "--all")
        read_refs(repo, asked)
        project.git(*command)
        rows = project.git("for-each-ref", "--format=%(refname) %(objectname)", *asked)
        assert read_refs(repo, asked) == dict(map(str.split, rows.splitlines())), command
