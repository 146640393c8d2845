"""Give an agent gitmem's hooks, server and skills in one worktree, and take them out again."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gitmem.clients import CLIENTS, Agent
from gitmem.errors import GitmemError
from gitmem.files import follow_links, write_atomically
from gitmem.git import staging
from gitmem.git.repo import Repo
from gitmem.programs import NAME, own_path
from gitmem.render.templates import shipped_path, shipped_text
from gitmem.setup import client_settings, edits
from gitmem.setup.client_settings import Json, server_entry, server_program, with_hooks, with_server

_WRITTEN_SKILLS = "written-skills"  # The SHA-256 of each skill file that this clone was given.
_SKILL_OF_0_1_0 = "9f34644059a7b1d572259e350c863f8011a6ca0522b77dc5fbf715f173b12375"


def install(repo: Repo, agent: Agent, *, tracked_too: bool = True) -> list[str]:
    """Returns what the user should be told. A file that cannot be changed stops no other."""
    client, notes = CLIENTS[agent], list[str]()

    def add_server(old: bytes | None, name: str, program: str) -> bytes | None:
        return with_server(old, name, server_entry(agent, program))

    def add_hooks(old: bytes | None, name: str, program: str) -> bytes | None:
        approves = False  # A server of the user's own that has gitmem's name must not be approved.
        with suppress(GitmemError):
            approves = agent == Agent.CLAUDE and bool(server_program(read(repo, client.servers)))
        return with_hooks(old, name, agent, program, approves)

    for name, add in ((client.servers, add_server), (client.hooks, add_hooks)):
        with _or_left_alone(notes, " Fix it and run `git mem init`."):
            notes += _edit(repo, follow_links(repo.root, name), add, tracked_too)
    with _or_left_alone(notes):
        for name, text in skill_files(repo, agent).items():
            is_free = name in edits.created(repo) or not os.path.lexists(f"{repo.root}/{name}")
            if not is_free or staging.tracked(repo, name):
                continue
            if _is_edited(repo, name):
                notes.append(f"Kept {name}, which you edited. To renew it, delete it first.")
            else:
                _record_skill(repo, text)
                edits.write(repo, name, text.encode())
    return notes


def uninstall(repo: Repo) -> list[str]:
    """Take gitmem out of every agent's files, connected or not."""
    notes, created = list[str](), edits.created(repo)
    for name in sorted({n for client in CLIENTS.values() for n in (client.hooks, client.servers)}):
        if not os.path.isfile(os.path.join(repo.root, name)):
            continue
        with _or_left_alone(notes):
            real = follow_links(repo.root, name)
            now, original = edits.read(repo, real) or b"", edits.original(repo, real)
            if NAME.encode() not in now:
                continue
            if original is None and staging.tracked(repo, real):
                notes.append(f"{real} names gitmem for the whole team, so it was left alone.")
                continue
            edits.restore(repo, real, client_settings.without_gitmem(now, real, original))
            edits.remove_empty_folders(repo, name)
    for folder in {client.skills for client in CLIENTS.values()}:
        with suppress(GitmemError):  # Nothing was written through a link that leads elsewhere.
            real = follow_links(repo.root, folder)
            for name in (name for name in created if name.startswith(f"{real}/")):
                if _is_edited(repo, name):
                    notes.append(f"Kept {name}, which you edited.")
                    continue
                edits.restore(repo, name, None)
                edits.remove_empty_folders(repo, folder + name.removeprefix(real))
    return notes


def read(repo: Repo, name: str) -> Json:
    """One of a client's settings files; empty if it is absent."""
    if not os.path.isfile(os.path.join(repo.root, name)):
        return {}
    return client_settings.parse(edits.read(repo, follow_links(repo.root, name)), name)


def skill_files(repo: Repo, agent: Agent) -> dict[str, str]:
    """The text of each file of each shipped skill, by the name that it has in this worktree."""
    folder, shipped = CLIENTS[agent].skills, Path(shipped_path("plugin/skills"))
    extra = "" if agent == Agent.CLAUDE else shipped_text("skill-in-a-sandbox.md")
    real, files = follow_links(repo.root, folder), {}
    for file in filter(Path.is_file, sorted(shipped.rglob("*"))):
        ending = extra if file.name == "SKILL.md" else ""
        files[f"{real}/{file.relative_to(shipped).as_posix()}"] = file.read_text("utf-8") + ending
    return files


def _is_edited(repo: Repo, name: str) -> bool:
    """Whether a skill file says something that no gitmem wrote."""
    if (data := edits.read(repo, name)) is None:
        return False
    # Agents may share one folder of skills through a link, and their texts differ at the end.
    text = data.decode(errors="replace").removesuffix(shipped_text("skill-in-a-sandbox.md"))
    shipped = Path(shipped_path("plugin/skills")).rglob("*.md")
    if any(text == file.read_text("utf-8") for file in shipped):
        return False
    return hashlib.sha256(data).hexdigest() not in {_SKILL_OF_0_1_0, *_written_skills(repo)}


def _written_skills(repo: Repo) -> list[str]:
    file = Path(repo.state_path(_WRITTEN_SKILLS, shared=True))
    return file.read_text("ascii", "replace").split() if file.exists() else []


def _record_skill(repo: Repo, text: str) -> None:
    digests = sorted({*_written_skills(repo), hashlib.sha256(text.encode()).hexdigest()})
    write_atomically(repo.state_path(_WRITTEN_SKILLS, shared=True), "\n".join(digests).encode())


def _edit(
    repo: Repo, name: str, add: Callable[[bytes | None, str, str], bytes | None], tracked_too: bool
) -> list[str]:
    old, is_tracked = edits.read(repo, name), bool(staging.tracked(repo, name))
    if is_tracked and not tracked_too:
        return []
    # Any other file may be committed at any time, so it never gets a path of this machine.
    is_private = old is None or name.endswith(".local.json") or name in edits.created(repo)
    new = add(old, name, own_path() if is_private and not is_tracked else NAME)
    if new is None or new == old:
        return []
    if old is not None:
        edits.keep_original(repo, name, old)
    edits.write(repo, name, new)
    return [f"{name} is tracked and now names gitmem: commit it."] if is_tracked else []


@contextmanager
def _or_left_alone(notes: list[str], advice: str = "") -> Iterator[None]:
    try:
        yield
    except GitmemError as error:
        notes.append(f"{error.cause}, so it was left alone.{advice}")
    except OSError as error:
        notes.append(f"{error.filename}: {error.strerror}, so it was left alone.{advice}")
