"""The command that has a model write cards."""

import json
import os
import signal
from argparse import ArgumentParser, Namespace

from gitmem.cli.commands import command
from gitmem.cli.commands.parser import positive, read_input
from gitmem.cli.output import say, show
from gitmem.distill import consent, own_agent
from gitmem.distill import run as sending
from gitmem.distill.fixes import aim_at
from gitmem.distill.job import instructions, unfenced
from gitmem.distill.plan import Request
from gitmem.distill.remember import remember
from gitmem.distill.storing import Outcome, store_answered
from gitmem.distill.transcript import (
    belongs_elsewhere,
    queued_conversations,
    read_turns,
    transcripts_of,
)
from gitmem.errors import GitmemError
from gitmem.index.job_log import open_job_log
from gitmem.ops.sync import sync
from gitmem.project import Project
from gitmem.text import count


def _distill_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "aim", nargs="*", metavar="PATH|REV", help="only the fixes of this file, folder or commit"
    )
    source = parser.add_mutually_exclusive_group().add_argument
    source("--since", metavar="REV", help="the commits after this one; the last 2,000 by default")
    source("--all", action="store_true", help="the whole history")
    source("--new", action="store_true", help="only the fixes that came after the last study")
    source("--transcript", action="append", metavar="FILE", help="a Claude Code transcript")
    source("--sessions", action="store_true", help="every transcript of this repository")
    source("--queued", action="store_true", help="the conversations that the hooks queued")
    source("--recheck", action="store_true", help="the cards in doubt")
    way = parser.add_mutually_exclusive_group().add_argument
    way("--dry-run", action="store_true", help="print exactly what would be sent")
    way("--emit", action="store_true", help="print the work as JSON, for your own agent")
    way("--start", action="store_true", help="for an agent: print the instructions and jobs' ids")
    way("--show", metavar="JOB", help="print one of those jobs")
    way("--try", dest="trial", metavar="FILE", help="prove that agent's answers, storing nothing")
    way("--apply", metavar="FILE", help="take that agent's answers; - is stdin")
    way("--batch", action="store_true", help="send a batch to the API, or collect the open one")
    way("--enable", choices=consent.BACKENDS, help="turn it on: the API, or your `claude -p`")
    way("--disable", action="store_true", help="turn it off")
    add = parser.add_argument
    add("--auto", action="store_true", help="with --enable: run after each conversation, too")
    add("--wait", action="store_true", help="with --batch: wait for it to end")
    add("--prs", action="store_true", help="add each pull request's discussion, through gh")
    add("--topic", default="", metavar="TEXT", help="look through conversations again for this")
    cap = f"the cap; {consent.DEFAULT_CAP:,} by default"
    add("--max-tokens", type=positive, metavar="N", help=cap)
    add("--retry-failed", action="store_true", help="send again what got no usable answer")


@command(_distill_options, network=True)
def run_distill(project: Project, args: Namespace) -> None:
    """Have a model learn from past fixes, read conversations, or recheck cards in doubt.

    By default it studies the fixes that nobody has studied, best first, writes cards that recognise
    each mistake, and lists where those mistakes are in today's code. A path or a commit aims it.
    Your own agent needs no key: type /gitmem-distill.

    Nothing is sent elsewhere until you turn it on with --enable. Secrets and ignored files are
    taken out first, each run has a token cap, and no input is paid for twice. Cards from
    conversations are personal until you promote them.

    Examples:
      git mem distill --dry-run
      git mem distill --enable api
      git mem distill src/billing/
      git mem distill --since v2.0 --prs
      git mem distill --sessions --topic "flaky tests"
      git mem distill --recheck --emit > work.json
      git mem distill --apply answers.json
    """
    if args.enable or args.disable or args.auto:
        _set_consent(project, args)
    elif args.apply:
        say("\n".join(own_agent.apply(project, _answers(args.apply)).lines()))
    elif args.trial:
        show("\n".join(own_agent.try_answers(project, _answers(args.trial))))
    elif args.show:
        show(own_agent.job_input(project, args.show))
    elif args.dry_run:
        _dry_run(project, _request(project, args))
    else:
        _study(project, _request(project, args), args)


def _study(project: Project, request: Request, args: Namespace) -> None:
    if request.source == "commits":
        sync(project, since=args.since)  # So that there are quoted drafts to improve on.
    oldest_first = sorted(request.transcripts, key=os.path.getmtime)
    if remembered := [key for path in oldest_first for key in remember(project, path)]:
        say(f"Stored {count(len(remembered), 'personal card')} that you asked to have remembered.")
    if args.retry_failed:
        with open_job_log(project.repo) as log:
            log.forget_failures()
        request = request._replace(is_retry=True)
    if args.emit:
        print(json.dumps(own_agent.emit(project, request), ensure_ascii=False, indent=1))
    elif args.start:
        _start(project, request)
    elif request.transcripts and not consent.backend_of(project.repo) and not args.batch:
        say('Only an explicit "remember" is read without a model: see --enable and --emit.')
    else:
        _send(project, request, args)


def _set_consent(project: Project, args: Namespace) -> None:
    if args.auto and not args.enable:
        raise GitmemError("--auto goes with --enable")
    project.repo.set_config("gitmem.distill", args.enable or "off")
    project.repo.set_config("gitmem.distillAuto", str(args.auto).lower())
    when = "when you run it, and after each conversation" if args.auto else "when you run it"
    sent = f"In this clone, distill now sends text to Anthropic {when}."
    say(sent if args.enable else "Distilling is off in this clone.")


def _request(project: Project, args: Namespace) -> Request:
    repo, cap = project.repo, args.max_tokens or consent.token_cap(project.repo)
    if args.aim and (args.transcript or args.sessions or args.queued or args.recheck):
        raise GitmemError("a path or commit aims only the study of history")
    if not (args.transcript or args.sessions or args.queued):
        if args.topic:
            raise GitmemError("--topic goes with --transcript or --sessions")
        aim = aim_at(project, args.aim, os.getcwd())
        aim = aim._replace(since=args.since, everything=args.all, only_new=args.new)
        request = Request("recheck" if args.recheck else "commits", cap, aim, args.prs)
        is_chosen = args.max_tokens or args.all or "gitmem.distilltokens" in repo.config
        return request._replace(fix_tokens=cap) if is_chosen else request
    for path in args.transcript or ():
        if next(read_turns(path), None) is None:
            raise GitmemError(f"{path} holds no Claude Code conversation")
        if belongs_elsewhere(repo, path):
            raise GitmemError(f"{path} is a conversation in another project", "Distil it there.")
    queued = [conversation.path for conversation in queued_conversations(repo)]
    paths = args.transcript or [*queued, *(transcripts_of(repo) if args.sessions else ())]
    return Request("transcript", cap, transcripts=list(dict.fromkeys(paths)), topic=args.topic)


def _answers(name: str) -> object:
    try:
        return json.loads(unfenced(read_input(name)))
    except json.JSONDecodeError as error:
        raise GitmemError(f"{name}:{error.lineno}: not valid JSON ({error.msg})") from None
    except RecursionError:
        raise GitmemError(f"{name}: nested too deeply") from None


def _start(project: Project, request: Request) -> None:
    packet = own_agent.emit(project, request._replace(has_tools=True), inputs=False)
    if packet["jobs"]:
        schema = json.dumps(packet["schema"], separators=(",", ":"))
        show(f"{packet['instructions']}\n\n{packet['how']}\nSchema: {schema}\n")
        show(f"{count(len(packet['jobs']), 'job')}, best first. Each of these commands prints one:")
        show("\n".join(f"git mem distill --show {job['job']}" for job in packet["jobs"]))
        if packet["more"]:
            show("More waits for a later run.")
    else:
        show("The cap is too low for one job." if packet["more"] else "Nothing new to study.")
    if "progress" in packet:
        show(packet["progress"])
    if packet["queued_conversations"] and not request.transcripts:
        waiting = count(packet["queued_conversations"], "conversation")
        show(f"Also queued: {waiting}. `git mem distill --start --queued` gives those jobs.")


def _dry_run(project: Project, request: Request) -> None:
    with open_job_log(project.repo) as log:
        planned = sending.plan_requests(project, log, request)
    for job in planned.jobs[:1]:
        show(f"===== instructions, sent with each request =====\n{instructions(job.task)}")
    for number, job in enumerate(planned.jobs, 1):
        show(f"===== request {number} =====\n{job.prompt}")
    say(f"{sending.estimate(planned, request.cap)} Nothing was sent.")


def _send(project: Project, request: Request, args: Namespace) -> None:
    outcome = Outcome()
    # Unwinding ends a `claude` that is running; the default action would leave it behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with open_job_log(project.repo) as log:
            store_answered(project, log, outcome)
            if args.batch:
                sending.ask_in_a_batch(project, log, request, outcome, say, wait=args.wait)
            else:
                sending.ask_each(project, log, request, outcome, say)
    finally:
        if outcome.answers or outcome.input_tokens:
            say(f"Used {outcome.input_tokens:,} input and {outcome.output_tokens:,} output tokens.")
            say("\n".join(outcome.lines()))
