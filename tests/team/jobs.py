"""Run the commands of a generated CI job, less the one that installs gitmem."""

import yaml


def run_github_job(clone, workflow, env=None, code=0):
    """Each `run` step under bash, as Actions does. Returns what they printed."""
    [job] = yaml.safe_load(workflow)["jobs"].values()
    steps = [
        step["run"]
        for step in job["steps"]
        if "pipx install" not in step.get("run", "pipx install")
    ]
    given = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(clone.path / ".git/summary")}
    given["RUNNER_TEMP"] = str(clone.path / ".git")
    done = clone.run("bash", "-ec", "\n".join(steps), env=given | (env or {}), code=code)
    return done.stdout + done.stderr


def run_gitlab_job(clone, workflow, env, code=0):
    [job] = yaml.safe_load(workflow).values()
    done = clone.run("bash", "-ec", "\n".join(job["script"]), env=env, code=code)
    return done.stdout + done.stderr
