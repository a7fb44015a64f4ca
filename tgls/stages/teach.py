"""Asks a teacher for rewrites, which search starts from, and for verdicts to teach the critic."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from time import perf_counter
from typing import ClassVar, NamedTuple

from tgls.config import Params, TeacherParams
from tgls.errors import UserError
from tgls.runtime.files import digest
from tgls.runtime.progress import in_batches, note
from tgls.settings import Pretrained
from tgls.store.forgotten import Forgotten, read_forgotten
from tgls.store.layout import LEDGER, PROPOSALS, VERDICTS
from tgls.store.prepared import read_train
from tgls.store.proposals import BEAMS_READ, Ledger, rewrite_in, usable, write_proposals
from tgls.tasks.choosing import recipe_of
from tgls.tasks.recipe import Recipe
from tgls.text.prompt import Prompt, Reply, Teacher, bundled_prompt

REPLIES_A_SHARD = 320
MANY_REPLIES = 20
CHARACTERS_A_TOKEN = 4


@dataclass(frozen=True)
class Request:
    """`each` rewrites of every source, which are filed under `key`."""

    KIND: ClassVar[str] = "rewrite"
    FAULT: ClassVar[str] = "several lines long"  # what makes a whole reply useless

    recipe: Recipe
    prompt: Prompt
    key: str = "none"
    sources: Sequence[str] = ()
    each: int = 0

    def wanted(self, ledger: Ledger) -> dict[str, list[int]]:
        return {s: missing for s in self.sources if (missing := ledger.missing(s, self.each))}

    def characters(self, source: str) -> tuple[int, int]:
        """About how many a teacher reads for one reply, besides the prompt, and writes."""
        return len(source), len(source)

    def teacher(self, ledger: Ledger, forgotten: Forgotten, params: Params) -> Teacher:
        assert params.teacher
        return load_teacher(params.teacher, self.prompt, params)

    def replies(self, teacher: Teacher, wanted: Mapping[str, Sequence[int]]) -> Iterator[Reply]:
        """As the ledger stores them."""
        sources = {self.recipe.asked(source): source for source in wanted}
        for shown, number, text in teacher.replies({k: wanted[s] for k, s in sources.items()}):
            yield Reply(sources[shown], number, rewrite_in(text))

    def can_blame_teacher(self, replies: Sequence[Reply], ledger: Ledger) -> bool:
        """Whether these are enough to tell a bad teacher from a few bad sentences."""
        return len(replies) >= MANY_REPLIES


class VerdictRequest(Request):
    """Verdicts on `each` of the starter's beams for every source."""

    KIND, FAULT = "verdict", "not one of ok, sense and form"

    def characters(self, source: str) -> tuple[int, int]:
        return 2 * len(source), CHARACTERS_A_TOKEN  # It reads a pair, and writes a word.

    def teacher(self, ledger: Ledger, forgotten: Forgotten, params: Params) -> Teacher:
        from tgls.stages.verdicts import BeamReader  # brings in the starter

        return BeamReader(super().teacher(ledger, forgotten, params), ledger, forgotten, params)

    def replies(self, teacher: Teacher, wanted: Mapping[str, Sequence[int]]) -> Iterator[Reply]:
        return teacher.replies(wanted)

    def can_blame_teacher(self, replies: Sequence[Reply], ledger: Ledger) -> bool:
        """Any are, until the teacher has given one verdict."""
        is_silent = not any(reply.text for reply in replies) and not ledger.count_answered()
        return is_silent or super().can_blame_teacher(replies, ledger)


class Cost(NamedTuple):
    """What is still to be asked."""

    sentences: int
    replies: int  # with a rewrite
    verdicts: int  # at most, since a sentence may have fewer beams to read
    tokens_in: int  # if each reply takes a request of its own, as an endpoint's does
    tokens_out: int
    seconds: float | None  # None until some replies have been timed


def teach(
    *, snapshot: Path, forgotten: Path, out: Path, verdicts: Path, scratch: Path, params: Params
) -> dict[str, float]:
    """DVC leaves both outputs in place, so that only what they lack is asked for."""
    corpus, erased, recipe = read_train(snapshot), read_forgotten(forgotten), recipe_of(params)
    if params.has_verdicts and recipe.plugins.changes_meaning:
        raise UserError(
            "A task that changes the meaning has no critic to learn verdicts.\n"
            "Set teacher.verdicts to 0 in params.yaml."
        )
    requests = dict(zip((out, verdicts), _requests(corpus, params), strict=True))
    known = cache(lambda: {*recipe.teachers_sources(corpus), *recipe.sources(corpus)})
    try:
        for path, request in requests.items():
            _ask(request, Ledger(scratch, request.key, path), erased, params)
    finally:
        # A deletion can drop a row by a name beside its sentence, so all that has left must go.
        for own in Ledger.every(scratch, *requests):
            own.compact(lambda source: not erased or source in known(), erased.holds)
    rewritten, judged = (_write(request, scratch, path) for path, request in requests.items())
    sentences = len(requests[out].sources)
    asked = sentences * requests[out].each
    if (empty := asked - rewritten) > asked / 2:
        note(f"warning: {empty} of the teacher's {asked} replies hold no rewrite.")
    figures: dict[str, float] = {"sentences": sentences, "replies": asked, "empty_replies": empty}
    return figures | ({"verdicts": judged} if params.has_verdicts else {})


def cost(corpus: Sequence[str], params: Params) -> Cost:
    """In the working folder's workspace. It loads no model, and estimates tokens by length."""
    sentences: set[str] = set()
    counts, times, read, written = [], [], 0, 0
    for path, request in zip((PROPOSALS, VERDICTS), _requests(corpus, params), strict=True):
        wanted = request.wanted(ledger := Ledger(LEDGER, request.key, path))
        sentences.update(wanted)
        counts.append(count := sum(map(len, wanted.values())))
        times.append(count and (pace := ledger.seconds_a_reply()) and pace * count)
        prompt = sum(len(turn["content"]) for turn in request.prompt.chat(request.prompt.request))
        for source, numbers in wanted.items():
            reads, writes = request.characters(source)
            read += len(numbers) * (prompt + reads)
            written += len(numbers) * writes
    seconds = None if None in times else sum(filter(None, times))
    replies, verdicts = counts
    tokens = read // CHARACTERS_A_TOKEN, written // CHARACTERS_A_TOKEN
    return Cost(len(sentences), replies, verdicts, *tokens, seconds)


def _requests(corpus: Sequence[str], params: Params) -> tuple[Request, Request]:
    """For rewrites and for verdicts. The corpus's start is a fair sample."""
    recipe, teacher = recipe_of(params), params.teaching
    rewrites = Request(recipe, teachers_prompt(recipe))
    verdicts = VerdictRequest(recipe, bundled_prompt(Recipe.__module__, "verdicts"))
    if teacher:
        sources = recipe.teachers_sources(corpus[: teacher.sentences])[: teacher.sentences]
        key = _key(teacher, rewrites.prompt)
        rewrites = replace(rewrites, key=key, sources=sources, each=teacher.proposals)
    if teacher and teacher.verdicts:
        sources = recipe.sources(corpus[: teacher.verdicts])[: teacher.verdicts]
        key = digest([_key(teacher, verdicts.prompt), params.task])
        verdicts = replace(verdicts, key=key, sources=sources, each=BEAMS_READ)
    return rewrites, verdicts


def _key(teacher: TeacherParams, prompt: Prompt) -> str:
    """Covers what a reply depends on. Code and precision are left out, or they would cost money."""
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
    return digest([settings, prompt], files)


def _write(request: Request, scratch: Path, path: Path) -> int:
    """Writes an output from the ledger, and returns how many of its replies are usable."""
    ledger = Ledger(scratch, request.key, path)
    replies = {source: ledger.replies(source)[: request.each] for source in request.sources}
    write_proposals(path, request.key, replies)
    return sum(len(usable(own)) for own in replies.values())


def _ask(request: Request, ledger: Ledger, forgotten: Forgotten, params: Params) -> None:
    if not (wanted := request.wanted(ledger)):
        return
    teacher = request.teacher(ledger, forgotten, params)
    sources = sorted(wanted, key=len)  # Sentences of like length end together, which fills batches.
    size = max(1, REPLIES_A_SHARD // request.each)
    postponed = 0
    for batch in in_batches(f"teach {request.KIND}s", sources, size, "sentences"):
        shard = {source: wanted[source] for source in batch}
        replies, start = [], perf_counter()
        try:
            for reply in request.replies(teacher, shard):
                replies.append(reply)
        finally:
            seconds = (perf_counter() - start) / max(1, len(replies))
            postponed += _keep(request, replies, ledger, seconds)
        if postponed > (answered := ledger.count_answered()):
            raise _no_use(request, postponed, postponed + answered)


def _keep(request: Request, replies: Sequence[Reply], ledger: Ledger, seconds: float) -> int:
    """Saves a shard, and returns how many of its sentences are postponed to a later run.

    If most got nothing usable, the fault may be the teacher's, so their empty replies are not kept.
    """
    answered = [reply for reply in replies if reply.text]
    sources = {reply.source for reply in replies}
    failed = [s for s in sources - {r.source for r in answered} if not any(ledger.replies(s))]
    if len(failed) <= len(sources) / 2 or not request.can_blame_teacher(replies, ledger):
        ledger.add(replies, seconds)
        return 0
    ledger.add(answered, seconds)
    return len(failed)


def _no_use(request: Request, failed: int, asked: int) -> UserError:
    return UserError(
        f"The teacher gave no {request.KIND} for {failed} of {asked} sentences: its replies were "
        f"refused, cut off or {request.FAULT}.\nUnder `teacher` in params.yaml, name a model "
        "that answers briefly, or turn its thinking off in `options`."
    )


def teachers_prompt(recipe: Recipe) -> Prompt:
    """The prompt.toml that lies beside the recipe's class."""
    return bundled_prompt(type(recipe).__module__)


def load_teacher(settings: TeacherParams, prompt: Prompt, params: Params) -> Teacher:
    """Imports only now, since torch and the client each take seconds."""
    if settings.url:
        from tgls.models.endpoint import EndpointTeacher

        return EndpointTeacher(settings.url, settings.name, prompt, settings.options)
    from tgls.models.chat import LocalTeacher
    from tgls.models.device import announce_device
    from tgls.models.pretrained import locate

    folder = locate(Pretrained(name=settings.name, revision=settings.revision))
    precision = params.precision.inference
    return LocalTeacher(folder, announce_device("teach"), precision, prompt, settings.proposals)
