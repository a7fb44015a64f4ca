"""Asks a teacher for rewrites, which become starting points of the search."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from time import perf_counter
from typing import NamedTuple, Protocol

from tgls.config import Params, Pretrained, TeacherParams
from tgls.errors import UserError
from tgls.runtime.files import digest
from tgls.runtime.progress import note, progress
from tgls.store.forgotten import read_forgotten
from tgls.store.layout import LEDGER, PROPOSALS
from tgls.store.prepared import read_train
from tgls.store.proposals import Ledger, rewrite_in, write_proposals
from tgls.tasks.choosing import recipe_of
from tgls.text.prompt import Reply

REPLIES_A_SHARD = 320
MANY_REPLIES = 20  # enough to tell a bad teacher from a few bad sentences
CHARACTERS_A_TOKEN = 4


class Teacher(Protocol):
    def replies(self, wanted: Mapping[str, Sequence[int]]) -> Iterator[Reply]:
        """A reply to each sentence under each of its numbers, in any order."""


class Cost(NamedTuple):
    """What is still to be asked."""

    sentences: int
    replies: int
    tokens_in: int  # if each reply takes a request of its own, as an endpoint's does
    tokens_out: int
    seconds: float | None  # None until some replies have been timed


def teach(
    *, snapshot: Path, forgotten: Path, out: Path, scratch: Path, params: Params
) -> dict[str, float]:
    """DVC leaves `out` in place, so that only the sentences that it lacks are asked about."""
    corpus, requests = read_train(snapshot), read_forgotten(forgotten)
    key, sources = _key(params), _chosen(corpus, params)
    known = cache(lambda: set(recipe_of(params).teachers_sources(corpus)))
    try:
        if wanted := _wanted(sources, ledger := Ledger(scratch, key, out), params):
            _ask(wanted, ledger, params)
    finally:
        # A request can drop a row by a name beside its sentence, so all that has left must go.
        for own in Ledger.every(scratch, out):
            own.compact(lambda source: not requests or source in known(), requests.holds)
    ledger, count = Ledger(scratch, key, out), _count(params)
    write_proposals(out, key, replies := {s: ledger.replies(s)[:count] for s in sources})
    asked = len(replies) * count
    empty = asked - sum(bool(rewrite_in(reply)) for own in replies.values() for reply in own)
    if empty > asked / 2:
        note(f"warning: {empty} of the teacher's {asked} replies hold no rewrite.")
    return {"sentences": len(sources), "replies": asked, "empty_replies": empty}


def cost(corpus: Sequence[str], params: Params) -> Cost:
    """In the working folder's workspace. It loads no model, and estimates tokens by length."""
    ledger, prompt = Ledger(LEDGER, _key(params), PROPOSALS), recipe_of(params).teachers_prompt()
    wanted = _wanted(_chosen(corpus, params), ledger, params)
    replies, each = sum(map(len, wanted.values())), ledger.seconds_a_reply()
    written = sum(len(source) * len(own) for source, own in wanted.items())
    read = written + replies * sum(len(turn["content"]) for turn in prompt.chat(prompt.request))
    tokens = read // CHARACTERS_A_TOKEN, written // CHARACTERS_A_TOKEN
    return Cost(len(wanted), replies, *tokens, each and each * replies)


def _key(params: Params) -> str:
    """Covers what a reply depends on. Code and precision are left out, or they would cost money."""
    if (teacher := params.teaching) is None:
        return "none"
    # Stored replies are filed under these very names, so they must never change.
    settings: dict[str, object] = {
        "name": teacher.name,
        "revision": teacher.revision,
        "url": teacher.url,
    }
    if not teacher.url:  # A server's replies stand alone, but these depend on the beam's width.
        settings["proposals"] = teacher.proposals
    elif teacher.options:
        settings["options"] = teacher.options
    files = [] if teacher.url or teacher.revision else [Path(teacher.name)]
    return digest([settings, recipe_of(params).teachers_prompt()], files)


def _chosen(corpus: Sequence[str], params: Params) -> list[str]:
    if (teacher := params.teaching) is None:
        return []
    return recipe_of(params).teachers_sources(corpus[: teacher.sentences])[: teacher.sentences]


def _wanted(sources: Sequence[str], ledger: Ledger, params: Params) -> dict[str, list[int]]:
    return {s: missing for s in sources if (missing := ledger.missing(s, _count(params)))}


def _count(params: Params) -> int:
    return params.teaching.proposals if params.teaching else 0


def _ask(wanted: Mapping[str, Sequence[int]], ledger: Ledger, params: Params) -> None:
    recipe, settings = recipe_of(params), params.teaching
    assert settings
    teacher = load_teacher(settings, params)
    sources = sorted(wanted, key=len)  # Sentences of like length end together, which fills batches.
    size = max(1, REPLIES_A_SHARD // settings.proposals)
    postponed = 0
    with progress("teach", len(sources), "sentences") as bar:
        for first in range(0, len(sources), size):
            shard = {recipe.asked(source): source for source in sources[first : first + size]}
            replies, start = [], perf_counter()
            try:
                asked = {shown: wanted[source] for shown, source in shard.items()}
                for shown, number, text in teacher.replies(asked):
                    replies.append(Reply(shard[shown], number, rewrite_in(text)))
            finally:
                postponed += _keep(replies, ledger, (perf_counter() - start) / max(1, len(replies)))
            if postponed > (rewritten := ledger.count_rewritten()):
                raise _no_use(postponed, postponed + rewritten)
            bar.update(len(shard))


def _keep(replies: Sequence[Reply], ledger: Ledger, seconds: float) -> int:
    """Saves a shard, and returns how many of its sentences are postponed to a later run.

    If most got no rewrite, the fault may be the teacher's, so their empty replies are not kept.
    """
    usable = [reply for reply in replies if reply.text]
    sources = {reply.source for reply in replies}
    failed = [s for s in sources - {r.source for r in usable} if not any(ledger.replies(s))]
    if len(replies) < MANY_REPLIES or len(failed) <= len(sources) / 2:
        ledger.add(replies, seconds)
        return 0
    ledger.add(usable, seconds)
    return len(failed)


def _no_use(failed: int, asked: int) -> UserError:
    return UserError(
        f"The teacher gave no rewrite for {failed} of {asked} sentences: its replies were refused, "
        "cut off or several lines long.\nUnder `teacher` in params.yaml, name a model that "
        "answers briefly, or turn its thinking off in `options`."
    )


def load_teacher(settings: TeacherParams, params: Params) -> Teacher:
    """Imports only now, since torch and the client each take seconds."""
    prompt = recipe_of(params).teachers_prompt()
    if settings.url:
        from tgls.models.endpoint import EndpointTeacher

        return EndpointTeacher(settings.url, settings.name, prompt, settings.options)
    from tgls.models.chat import LocalTeacher
    from tgls.models.device import announce_device
    from tgls.models.pretrained import locate

    folder = locate(Pretrained(name=settings.name, revision=settings.revision))
    precision = params.precision.inference
    return LocalTeacher(folder, announce_device("teach"), precision, prompt, settings.proposals)
