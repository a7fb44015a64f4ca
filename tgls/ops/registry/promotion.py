"""Puts a published version through the gate, and makes it the champion if it passes."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from tgls.config import Params
from tgls.errors import Unavailable, UserError
from tgls.evaluation import gate
from tgls.evaluation.gate import Scores
from tgls.ops.registry.champions import record_holders
from tgls.ops.registry.connection import afterthought, has_store, open_store, reaching_mlflow
from tgls.ops.registry.describing import describe_event
from tgls.ops.registry.fetch import Damaged, fetch_version
from tgls.ops.registry.history import Event, read_history, record
from tgls.ops.registry.scoring import Scorer, gate_examples, gate_hash, repeated_lines, score_model
from tgls.ops.registry.versions import TASK, Registry, Version, open_registry
from tgls.store.forgotten import read_forgotten
from tgls.store.layout import FORGOTTEN, MODEL
from tgls.store.manifest import MANIFEST_FILE, model_id, read_manifest

MAX_OVERRIDE_CHARACTERS = 1000


@dataclass(frozen=True)
class Decision:
    promoted: bool  # in a dry run: whether it would be
    reasons: list[str]
    challenger: int
    champion: int | None  # before the decision
    # Each figure's `challenger`, `champion` and `floor`. Empty if nothing had to be scored.
    figures: dict[str, dict[str, float | None]] = field(default_factory=dict)
    difference: dict[str, Any] | None = None  # its `name`, `value`, `low` and `high`
    override: str | None = None  # only if it overruled the gate
    dry_run: bool = False
    best: int | None = None  # the best champion so far, counting the challenger if it is promoted

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def consider(
    root: Path,
    params: Params,
    version: int | str,
    *,
    dry_run: bool = False,
    override: str | None = None,
    score: Scorer = score_model,
) -> Decision:
    """Puts a version or an alias through the gate. A hold is returned, and not raised."""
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
        examples, withdrawal = gate_examples(root, params), history.withdrawal(challenger.model_id)
        earlier = []
        if withdrawal:
            earlier.append(
                f"It was withdrawn by {withdrawal.who} at {withdrawal.when}, and only an override "
                "brings it back."
            )
        forgotten = read_forgotten(root / FORGOTTEN)
        is_barred = partial(registry.is_barred, forgotten=forgotten)
        if is_barred(challenger):
            reason = "It learned from sentences that must be forgotten. No override lifts this."
            decision = Decision(False, [reason], number, champion)
        elif earlier and not override:
            decision = Decision(False, earlier, number, champion)
        else:
            fetch = cache(lambda which: fetch_version(registry, registry.get(which)))
            strict = _with_champions_guards(champion, fetch, params)

            scores_of = cache(lambda which: score(fetch(which), examples, root, strict))
            if lines := repeated_lines(fetch(number), root, params):
                earlier.append(
                    f"It repeats {len(lines)} of the bad rewrites in data.feedback, the first on "
                    f"line {lines[0]}. `tgls run` trains a model that does not."
                )
            holders = record_holders(registry, history, forgotten)
            decision = _judge(
                registry,
                challenger,
                champion,
                holders,
                scores_of,
                is_barred,
                params,
                override,
                earlier,
            )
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
        overruled = [f"Override: {decision.override}"] if decision.override else []
        with afterthought("the description"):
            describe_event(registry, event, [*decision.reasons, *overruled])
    return decision


def is_decided(root: Path, params: Params) -> bool:
    """Whether the workspace's model is published and has faced this gate, or has been champion."""
    if not (root / MODEL / MANIFEST_FILE).exists() or not has_store(root):
        return False
    identity = model_id(root / MODEL)
    with open_registry(root, params.gate.model_name) as registry:
        history = read_history(registry)
        same = [version for version in registry.versions() if version.model_id == identity]
        # The same weights, made without the forgotten sentences, are due a version of their own.
        if not same or registry.is_barred(same[-1], read_forgotten(root / FORGOTTEN)):
            return False
    number = same[-1].number
    if number in (history.champion, *history.past_champions()):
        return True
    faced = {e.gate for e in history.events if e.subject == number and e.action == "held"}
    return bool(faced) and gate_hash(gate_examples(root, params), params) in faced


def is_published(root: Path, params: Params) -> bool:
    """Whether the registry has the workspace's model, whatever the gate said of it."""
    with reaching_mlflow():
        versions = Registry(open_store(root), params.gate.model_name).versions()
    return model_id(root / MODEL) in {version.model_id for version in versions}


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
    registry: Registry,
    challenger: Version,
    champion: int | None,
    holders: Sequence[Version],
    scores_of: Callable[[int], Scores],
    is_barred: Callable[[Version], bool],
    params: Params,
    override: str | None,
    objections: list[str],
) -> Decision:
    ours, theirs, rivals = scores_of(challenger.number), None, {}
    try:
        rival = registry.get(champion) if champion else None
        if rival and rival.tags.get(TASK) != challenger.tags.get(TASK):
            objections.append(
                f"Its task is {challenger.tags.get(TASK)} and the champion's is "
                f"{rival.tags.get(TASK)}, so they cannot be compared. Give each task its own "
                "gate.model_name."
            )
        elif rival and not is_barred(rival):  # A barred one must go, however good it is.
            rivals[rival.number] = theirs = scores_of(rival.number)
        for one in holders:
            if one.tags.get(TASK) == challenger.tags.get(TASK) and one.number != challenger.number:
                with suppress(Damaged):  # It could not serve again either.
                    rivals[one.number] = scores_of(one.number)
    except UserError as error:
        if not override:  # With one, a champion that is lost or damaged can still be replaced.
            raise
        objections.append(f"A champion could not be scored: {str(error).splitlines()[0]}")
    objections += gate.objections(ours, theirs, params.gate, params.evaluate.resamples)
    if (best := _best(rivals)) and best != champion:
        objections += gate.sliding(ours, rivals[best], best, params.gate, params.evaluate.resamples)
    if not objections:
        best = _best({challenger.number: ours} | rivals)
    elif override:  # The user has set a new standard.
        best = challenger.number
    gap = gate.difference(ours, theirs, params.evaluate.resamples) if theirs else None
    merit = "There is no champion that it has to match."
    if gap:
        merit = f"It holds up against the champion: {gate.describe(gap, ours.quality_name)}."
    own, other = ours.figures(), theirs.figures() if theirs else {}
    return Decision(
        promoted=bool(override) or not objections,
        reasons=objections or ["It meets the floors.", merit],
        challenger=challenger.number,
        champion=champion,
        figures={
            name: {"challenger": own[name], "champion": other.get(name), "floor": floor}
            for name, floor in gate.floors(params.gate).items()
        },
        difference={"name": ours.quality_name, **gap.to_json()} if gap else None,
        override=override if objections else None,
        best=best,
    )


def _best(scores: Mapping[int, Scores]) -> int | None:
    return max(scores, key=lambda n: scores[n].figures()["quality"] or 0, default=None)
