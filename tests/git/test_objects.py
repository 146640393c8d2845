import random

import pytest

from gitmem.git.repo import MAX_BLOB_BYTES
from gitmem.git.trees import blobs_in


@pytest.mark.parametrize("order", ["as expected", "some skipped", "shuffled"])
def test_blobs_that_were_expected_are_read_as_any_others(clone, order):
    files = {f"{n:03}.txt": f"{n}\n".encode() * 500 for n in range(120)}
    files["030.txt"] = b"x" * (MAX_BLOB_BYTES + 1)
    head, objects = clone.commit("Start", files), clone.repo.objects
    wanted = [(blob, files[path]) for path, blob in blobs_in(clone.repo, head).items()]
    assert objects.read_many(blob for blob, _ in wanted) == dict(wanted)
    wanted[30] = (wanted[30][0], None)
    wanted[60:60] = [("f" * 40, None), (head, None), wanted[0]]
    objects.expect(blob for blob, _ in wanted)
    if order == "shuffled":
        random.Random(0).shuffle(wanted)
    for blob, content in wanted[:: 7 if order == "some skipped" else 1]:
        assert objects.read(blob) == content
        assert objects.read("HEAD:001.txt") == files["001.txt"]


def test_a_partial_clone_reads_on_past_a_blob_that_it_lacks(clone, tmp_path):
    old = clone.commit("Start", {f"{n}.txt": f"old {n}\n" for n in range(60)})
    clone.commit("Go on", {f"{n}.txt": f"new {n}\n" for n in range(0, 60, 10)})
    clone.git("config", "uploadpack.allowFilter", "true")
    repo = clone.clone(tmp_path / "partial", "--filter=blob:none").repo
    blobs = blobs_in(repo, old).values()
    repo.objects.expect(blobs)
    assert sum(repo.objects.read(blob) is not None for blob in blobs) == 54
