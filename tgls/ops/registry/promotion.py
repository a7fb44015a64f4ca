"""Puts a published version through the gate, and makes it the champion if it passes."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal

from tgls.config import Params
from tgls.errors import Unavailable, UserError, first_line
from tgls.evaluation import gate
from tgls.evaluation.gate import Scores
from tgls.ops.registry.champions import record_holders
from tgls.ops.registry.connection import afterthought, has_store
from tgls.ops.registry.describing import describe_verdict
from tgls.ops.registry.fetch import Damaged, cached_folder, fetch_version, require_stored_whole
from tgls.ops.registry.history import Event, History, read_history, record, record_move_by_hand
from tgls.ops.registry.scoring import Scorer, gate_examples, gate_hash, repeated_lines, score_model
from tgls.ops.registry.versions import TASK, Lost, Registry, Version, open_registry
from tgls.store.forgotten import Forgotten, read_forgotten
from tgls.store.layout import FORGOTTEN, MODEL
from tgls.store.manifest import MANIFEST_FILE, check_files, model_id, read_manifest, stored_version

MAX_OVERRIDE_CHARACTERS = 1000
NOT_ASKED = "The run was told not to promote."
_FOLDER = 0  # stands for a model that has no version's number


@dataclass(frozen=True)
class Decision:
    promoted: bool  # in a dry run: whether it would be
    reasons: list[str]
    challenger: int | None  # None for a model folder
    champion: int | None  # before the decision
    # Each figure's `challenger`, `champion` and `floor`. Empty if nothing had to be scored.
    figures: dict[str, dict[str, float | None]] = field(default_factory=dict)
    difference: dict[str, Any] | None = None  # its `name`, `value`, `low` and `high`
    override: str | None = None  # only if it overruled the gate
    dry_run: bool = False
    best: int | None = None  # the best champion so far, counting the challenger if it is promoted
    waits: str | None = None  # why a model that passes waits for `tgls promote`
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)  # of its shares

    @property
    def verdict(self) -> Literal["promoted", "waiting", "held"]:
        return "promoted" if self.promoted else "waiting" if self.waits else "held"

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def consider(
    root: Path,
    params: Params,
    version: int | str,
    *,
    promote: bool = True,
    approved: bool = False,
    dry_run: bool = False,
    override: str | None = None,
    score: Scorer = score_model,
) -> Decision:
    """Puts a version or an alias through the gate. A hold is returned, and not raised.

    `approved` says that a person asks for this promotion. Without it a model that passes may have
    to wait for one, and it always does unless `promote` is true.
    """
    if override is not None and not 0 < len(override.strip()) <= MAX_OVERRIDE_CHARACTERS:
        raise UserError(
            "An override needs a reason, which is recorded.\n"
            f"Give one of at most {MAX_OVERRIDE_CHARACTERS} characters."
        )
    override = override and "".join(c if c.isprintable() else " " for c in override)
    with open_registry(root, params.gate.model_name) as registry:
        challenger, history = registry.get(version), read_history(registry)
        number, champion = challenger.number, history.champion
        if number == champion:
            return Decision(True, ["It is the champion already."], number, number, dry_run=dry_run)
        examples, earlier = gate_examples(root, params), _withdrawal(history, challenger.model_id)
        if bar := registry.bar(challenger, read_forgotten(root / FORGOTTEN)):
            reason = f"It {bar}. No override lifts this. `tgls run` makes a new version."
            decision = Decision(False, [reason], number, champion)
        elif earlier and not override:
            decision = Decision(False, earlier, number, champion)
        else:
            if cached_folder(challenger.model_id).exists():  # Servers will not have that copy.
                require_stored_whole(registry, challenger)
            folder = fetch_version(registry, challenger)
            decision = _judge(root, params, registry, history, number, folder, score, override)
            if decision.promoted and not (approved or override):
                waits = _reason_to_wait(registry, champion, folder, params, promote)
                decision = replace(decision, promoted=not waits, waits=waits)
        if dry_run:
            return replace(decision, dry_run=True)
        event = Event(
            action="promoted" if decision.promoted else "held",
            subject=number,
            model_id=challenger.model_id,
            before=champion,
            after=number if decision.promoted else champion,
            gate=gate_hash(examples, params),
            decision=decision.to_json(),
        )
        record(registry, history, event)
        with afterthought("the verdict's description"):
            describe_verdict(registry, event, decision)
    return decision


def consider_folder(
    root: Path, params: Params, folder: Path, *, score: Scorer = score_model
) -> Decision:
    """What the gate would say of a model that is not published. It changes nothing."""
    check_files(folder, read_manifest(folder))
    with open_registry(root, params.gate.model_name) as registry:
        history = read_history(registry)
        decision = _judge(root, params, registry, history, _FOLDER, folder, score, None)
    return replace(decision, challenger=None, best=decision.best or None, dry_run=True)


def is_decided(root: Path, params: Params, *, promote: bool = True) -> bool:
    """Whether the workspace's model is published, and has been as far as a run would take it.

    It also records any move of the champion that a person has made in MLflow.
    """
    if not (root / MODEL / MANIFEST_FILE).exists() or not has_store(root):
        return False
    identity = model_id(root / MODEL)
    with open_registry(root, params.gate.model_name) as registry:
        if (history := read_history(registry)).by_hand:
            record_move_by_hand(registry)
        same = [version for version in registry.versions() if version.model_id == identity]
        # The same weights, made without the forgotten sentences, are due a version of their own.
        if not same or registry.bar(same[-1], read_forgotten(root / FORGOTTEN)):
            return False
    number = same[-1].number
    if number in (history.champion, *history.past_champions()):
        return True
    faced = {
        event.gate
        for event in history.events
        if (event.subject, event.action) == (number, "held")
        and not (promote and (event.decision or {}).get("waits") == NOT_ASKED)
    }
    return bool(faced) and gate_hash(gate_examples(root, params), params) in faced


def _withdrawal(history: History, identity: str) -> list[str]:
    if not (event := history.withdrawal(identity)):
        return []
    return [
        f"It was withdrawn by {event.who} at {event.when}, and only an override brings it back."
    ]


def _reason_to_wait(
    registry: Registry, champion: int | None, folder: Path, params: Params, promote: bool
) -> str | None:
    new = served = stored_version(folder)
    if champion:
        with suppress(Damaged):  # No server can load the champion either.
            served = stored_version(fetch_version(registry, registry.get(champion)))
    if new > served:
        return (
            f"It has model format {new} and the champion has format {served}, so servers of an "
            "earlier release cannot load it. Upgrade them first."
        )
    if params.gate.approval == "manual":
        return "gate.approval is manual, so a person must approve it."
    return None if promote else NOT_ASKED


def _with_champions_guards(
    champion: int | None, fetch: Callable[[int], Path], params: Params
) -> Params:
    """Adds the champion's guards to `params`, so that dropping a guard cannot help a model."""
    try:
        kept = read_manifest(fetch(champion)).guards.rules if champion else ()
    except Unavailable:
        raise
    except UserError:  # Scoring the champion will say what is wrong with it.
        return params
    rules = tuple(dict.fromkeys([*params.guards.rules, *kept]))
    return params.model_copy(update={"guards": params.guards.model_copy(update={"rules": rules})})


def _judge(
    root: Path,
    params: Params,
    registry: Registry,
    history: History,
    number: int,
    folder: Path,
    score: Scorer,
    override: str | None,
) -> Decision:
    """Scores the challenger in `folder` against the floors, the champion and the best so far.

    Where no champion sets the bar, the starter does.
    """
    champion, task = history.champion, read_manifest(folder).task
    examples, forgotten = gate_examples(root, params), read_forgotten(root / FORGOTTEN)
    fetch = cache(lambda which: fetch_version(registry, registry.get(which)))
    strict = _with_champions_guards(champion, fetch, params)
    scores_of = cache(lambda which: score(fetch(which), examples, root, strict))
    objections = _withdrawal(history, model_id(folder))
    if lines := repeated_lines(folder, root, params):
        objections.append(
            f"It repeats {len(lines)} of the bad rewrites in data.feedback, the first on "
            f"line {lines[0]}. `tgls run` trains a model that does not."
        )
    holders = record_holders(registry, history, forgotten)
    ours, theirs, rivals = score(folder, examples, root, strict), None, {}
    try:
        rival = registry.get(champion) if champion else None
        if rival and rival.tags.get(TASK) != task:
            objections.append(
                f"Its task is {task} and the champion's is {rival.tags.get(TASK)}, so they cannot "
                "be compared. Give each task its own gate.model_name."
            )
        elif rival and not _must_go(registry, rival, forgotten):
            rivals[rival.number] = theirs = scores_of(rival.number)
        for one in holders:
            if one.tags.get(TASK) == task and one.number != number:
                with suppress(Damaged):  # It could not serve again either.
                    rivals[one.number] = scores_of(one.number)
    except UserError as error:
        if not override:  # With one, a champion that is lost or damaged can still be replaced.
            raise
        objections.append(f"A champion could not be scored: {first_line(error)}")
    starter, resamples = None, params.evaluate.resamples
    needs_starter = theirs is None or gate.needs_starter(ours, params.gate)
    if needs_starter and read_manifest(folder).generator == "seq2seq":
        from tgls.store.model_folder import untrained  # brings in torch

        try:
            with untrained(folder, params) as start:
                starter = score(start, examples, root, strict)
        except UserError as error:
            if not override:  # With one, a machine that cannot fetch the starter can promote.
                raise
            objections.append(f"The starter could not be scored: {first_line(error)}")
    # A generator of the user's own may start by only copying, so it lowers no floor.
    yardstick = None if params.models.generator else starter
    objections += gate.objections(ours, theirs, params.gate, resamples, yardstick)
    if starter and not theirs:
        objections += gate.behind_starter(ours, starter, resamples)
    if (best := _best(rivals)) and best != champion:
        objections += gate.sliding(ours, rivals[best], best, params.gate, resamples)
    if not objections:
        best = _best({number: ours} | rivals)
    elif override:  # The user has set a new standard.
        best = number
    gap = gate.difference(ours, theirs, resamples) if theirs else None
    merit = "There is no champion that it has to match."
    if gap:
        merit = f"It holds up against the champion: {gate.describe(gap, ours.quality_name)}."
    elif starter and (lead := gate.difference(ours, starter, resamples)):
        baseline = "the starter with the same beams" if params.beams else "the starter"
        merit = f"It holds up against {baseline}: {gate.describe(lead, ours.quality_name)}."
    other, floors = theirs.figures() if theirs else {}, gate.floors(params.gate, yardstick)
    return Decision(
        promoted=bool(override) or not objections,
        reasons=objections or ["It meets the floors.", merit],
        challenger=number,
        champion=champion,
        figures={
            name: {"challenger": own, "champion": other.get(name), "floor": floors.get(name)}
            for name, own in ours.figures().items()
        },
        difference={"name": ours.quality_name, **gap.to_json()} if gap else None,
        override=override if objections else None,
        best=best,
        intervals={name: (share.low, share.high) for name, share in ours.shares().items()},
    )


def _must_go(registry: Registry, champion: Version, forgotten: Forgotten) -> bool:
    """A barred champion need not be matched. One that only may be barred still sets the bar."""
    try:
        return registry.is_barred(champion, forgotten)
    except Lost:
        return False


def _best(scores: Mapping[int, Scores]) -> int | None:
    return max(scores, key=lambda n: scores[n].figures()["quality"] or 0, default=None)
