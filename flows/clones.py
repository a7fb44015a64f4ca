"""What a run needs on a worker that clones the workspace, and deletes it afterwards."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from prefect import task
from prefect.cache_policies import NO_CACHE

from tgls.errors import UserError
from tgls.flows.logs import say
from tgls.flows.retries import patient
from tgls.flows.slots import only_run
from tgls.ops.registry.tracking import identify_clone
from tgls.ops.running.replies import save_replies
from tgls.ops.running.saving import pull, push
from tgls.ops.workspace import git


def pull_files(root: Path) -> None:
    patient(task(cache_policy=NO_CACHE)(pull))(root)


def push_results(root: Path) -> None:
    """Pushes the files and then the commit. What an outage kept back would go with the clone."""
    patient(task(cache_policy=NO_CACHE)(push))(root)
    if branch := git.push(root):
        say(f"The results could not go to the clone's own branch. They are on {branch}: merge it.")


@contextmanager
def working_in_clone(root: Path, model_name: str) -> Iterator[None]:
    """Keeps other clones from retraining this model, and answers for their MLflow runs."""
    with only_run(model_name):
        identify_clone(root, model_name)
        yield


def rescue_replies(root: Path) -> None:
    """Saves the teacher's replies. A failure to do so must not hide why the run has failed."""
    try:
        if branch := save_replies(root):
            say(f"The teacher's replies are on {branch}. Merge it, or they are paid for again.")
    except (UserError, OSError) as error:
        say(f"warning: the teacher's replies could not be saved. {error}")
