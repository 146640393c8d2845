"""Serve the memory over MCP, on standard input and output."""

import gc
import inspect
import os
from collections.abc import Callable
from typing import Annotated, Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from gitmem import __version__
from gitmem.admit import from_root, scope_path
from gitmem.agents import tools
from gitmem.cards.fields import split_place
from gitmem.errors import GitmemError
from gitmem.files import relative_to
from gitmem.git.repo import Repo
from gitmem.index.said import Kind, Said, SaidRecord
from gitmem.project import Project
from gitmem.text import tokens

CORE_MEMORY = "memory://core"
_INSTRUCTIONS = """\
This project's memory: a few lessons, each checked against the code. Those for a file load by \
themselves when you open it. Use memory_search before a decision that may have a history, and \
memory_update when you learn something lasting that the code does not show."""
_Folder = Annotated[str, Field(description="Your working folder, if you have changed it.")]
_READING = (tools.memory_status, tools.memory_recall, tools.memory_search, tools.memory_why)


def serve() -> None:
    server: MCPServer[Any] = MCPServer(
        "gitmem", version=__version__, instructions=_INSTRUCTIONS, log_level="WARNING"
    )
    for tool in tools.TOOLS:
        server.add_tool(
            _served(tool),
            description=" ".join((inspect.getdoc(tool) or "").split()),
            annotations=ToolAnnotations(read_only_hint=tool in _READING, open_world_hint=False),
            # Given structured content, Claude Code shows the model that instead of the text.
            structured_output=False,
        )

    @server.resource(CORE_MEMORY, name="core-memory", mime_type="text/markdown")
    def core() -> str:
        """The cards that matter most in this project."""
        return _served(tools.memory_recall)()

    gc.freeze()  # So that collecting looks only at what calls have made.
    server.run()


def _served(tool: Callable[..., str]) -> Callable[..., str]:
    """The tool as a client calls it: with an optional `folder` in place of the project."""

    def call(folder: str = "", **arguments: Any) -> str:
        gc.collect()  # The last call's git processes end with its project.
        try:
            project = _project_for(folder, arguments)
            result = tool(project, **_from_root(arguments, project, folder))
        except (GitmemError, OSError) as error:
            raise ToolError(str(error)) from None  # The SDK hides any other error's words.
        if tool is not tools.memory_distill:  # Distilling keeps its own count.
            row = Said(Kind.TOOL_RESULT, detail=tool.__name__, tokens=tokens(result))
            SaidRecord(project.repo).add([row])
        return result

    signature = inspect.signature(tool, eval_str=True)
    own = list(signature.parameters.values())[1:]
    folder = inspect.Parameter(
        "folder", inspect.Parameter.KEYWORD_ONLY, default="", annotation=_Folder
    )
    call.__name__ = tool.__name__
    vars(call)["__signature__"] = signature.replace(parameters=[*own, folder])
    return call


def _project_for(folder: str, arguments: dict[str, Any]) -> Project:
    """The worktree that a full path among the arguments lies in, or else the one at `folder`."""
    home = Repo.discover(_started_in())
    named = [*(arguments.get("anchors") or ()), *(arguments.get("paths") or ())]
    named += [arguments.get("path") or "", arguments.get("place") or "", folder]
    worktrees = (
        home.worktree_at(path) for path in named if os.path.isabs(path) and "\0" not in path
    )
    project = Project(next((repo for repo in worktrees if repo is not home), home))
    project.update_index()
    return project


def _started_in() -> str:
    return os.path.abspath(os.environ.get("CLAUDE_PROJECT_DIR") or ".")


def _from_root(arguments: dict[str, Any], project: Project, folder: str) -> dict[str, Any]:
    """The arguments with each path read as a command typed in the agent's folder would read it."""
    root, here = project.repo.root, os.path.join(_started_in(), folder)
    if "\0" in here or not relative_to(root, here):
        return arguments

    def rooted(name: str, value: Any) -> Any:
        if isinstance(value, list):
            return [rooted(name, item) for item in value]
        if isinstance(value, dict) and name == "drafts":
            return {key: rooted(key, item) for key, item in value.items()}
        if isinstance(value, str) and name == "paths":
            return scope_path(value.strip(), project.checkout, here)
        if isinstance(value, str) and name in ("path", "place", "anchors", "dismiss", "aim"):
            path = split_place(value)[0]
            return value.replace(path, from_root(path, root, here), 1)
        return value

    return {name: rooted(name, value) for name, value in arguments.items()}
