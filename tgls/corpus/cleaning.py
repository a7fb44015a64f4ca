"""Cleans each file that the parameters name, and keeps the held-out sentences out of them all."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tgls.config import DataParams
from tgls.corpus.feedback import remembered_verdicts
from tgls.corpus.folders import same_content
from tgls.corpus.forgetting import is_forgotten
from tgls.corpus.masking import mask
from tgls.corpus.normal import letters, normalise
from tgls.corpus.readers import Placed, read_examples, read_placed
from tgls.corpus.sieve import REMEDY_BY_REASON, Counts, fault, judge, sift, without
from tgls.corpus.styles import check_styles
from tgls.corpus.templates import repeats
from tgls.errors import UserError
from tgls.store.forgotten import Forgotten, read_forgotten
from tgls.store.layout import FORGOTTEN
from tgls.text.feedback import Bans, Feedback, Verdict
from tgls.text.pair import Example
from tgls.text.sentences import sentences_of

MIN_SENTENCES = 20


@dataclass(frozen=True)
class Split:
    """The cleaned data. `counts` covers "corpus", and "snapshot" and "formal" if they differ."""

    train: list[str]
    snapshot: list[str]
    formal: list[str]
    validation: list[Example]
    pairs: list[Example]  # the user's own, and the good ones of the feedback
    refused: list[Example]  # the bad ones of the feedback that are fit to train on
    bans: Bans  # all its bad ones
    metrics: dict[str, float]
    counts: dict[str, Counts]
    pair_reasons: dict[str, int]  # why pairs were dropped
    forgotten: Forgotten


def load_split(params: DataParams) -> Split:
    """Cleans and splits the files that `params` names. Refuses too few sentences."""
    split = survey(params)
    if shortage := next(shortages(split, params), None):
        raise UserError(shortage)
    return split


def survey(params: DataParams) -> Split:
    """Does the work of `load_split`, but accepts any number of sentences. Writes nothing."""
    forgotten = read_forgotten(FORGOTTEN)
    given = read_examples(Path(params.references)) if params.references else []
    gate = read_examples(Path(params.gate)) if params.gate else []
    references = [_changed(one, mask) for one in given if not is_forgotten(one, forgotten)]
    corpus, pinned = Path(params.corpus), Path(params.snapshot or params.corpus)
    is_current = same_content(corpus, pinned)

    # Validation comes from the snapshot alone, so that neither moves when the corpus grows.
    sentences, first = _sifted(pinned, params, forgotten)
    sentences = _one_of_each_template(sentences, first)
    size = 0 if references else max(1, min(params.validation_sentences, len(sentences) // 10))
    validation = _apart(references, gate) or [Example(text, ()) for text, _, _ in sentences[:size]]
    held_out = {example.source for example in validation[:size]}
    reserved = _reserved(gate, "in_gate", params) | _reserved(validation, "in_validation", params)
    train = snapshot = without(sentences, reserved, held_out, first)
    del sentences
    counts = {"corpus": first}
    if not is_current:
        sentences, current = _sifted(corpus, params, forgotten)
        sentences = _one_of_each_template(sentences, current, {*snapshot, *held_out})
        train = without(sentences, reserved, held_out, current)
        counts = {"corpus": current, "snapshot": first}

    metrics = counts["corpus"].metrics() | {"validation": len(validation)}
    if params.snapshot:
        metrics["snapshot_kept"] = first.kept
        metrics["snapshot_dropped_forgotten"] = first.dropped["forgotten"]
    if params.references:
        metrics["references_dropped_forgotten"] = len(given) - len(references)
    formal: list[str] = []
    if params.formal:
        sentences, counts["formal"] = _sifted(
            Path(params.formal), params, forgotten, column_is_optional=True
        )
        sentences = _one_of_each_template(sentences, counts["formal"])
        formal = without(sentences, reserved, set(), counts["formal"])
        check_styles(train, formal, params)
        metrics |= counts["formal"].metrics("formal_")
    verdicts = remembered_verdicts(Path(params.feedback), forgotten) if params.feedback else []
    feedback = Feedback.of(verdicts)
    good = [pair for verdict in verdicts if verdict.is_good for pair in _by_sentence(verdict)]
    good = [pair for pair in good if not feedback.is_bad(pair.source, *pair.references)]
    bad = [pair for verdict in verdicts if not verdict.is_good for pair in _by_sentence(verdict)]
    own = _own_pairs(Path(params.pairs), feedback) if params.pairs else []
    pairs, reasons = _usable([*own, *good], params, reserved, forgotten)
    refused, _ = _usable(bad, params, reserved, forgotten)
    if params.feedback:
        metrics |= {"feedback_good": len(good), "feedback_bad": len(bad)}
    if params.pairs or params.feedback:
        metrics |= {
            "pairs": len(pairs),
            "pairs_dropped": reasons.total(),
            "pairs_dropped_forgotten": reasons["forgotten"],
        }
    return Split(
        train=train,
        snapshot=snapshot,
        formal=formal,
        validation=validation,
        pairs=pairs,
        refused=refused,
        bans=feedback.bans,
        metrics=metrics,
        counts=counts,
        pair_reasons=dict(reasons),
        forgotten=forgotten,
    )


def clean_sentences(path: Path, params: DataParams) -> list[str]:
    """The usable sentences of one corpus, with nothing held out."""
    sentences, _ = _sifted(path, params, read_forgotten(FORGOTTEN), column_is_optional=True)
    return [text for text, _, _ in sentences]


def cleaned_forms(text: str, params: DataParams) -> list[str]:
    """The text as a corpus would hold it: whole, and as the sentences that cleaning makes of it."""
    return [normalise(text), *(part for part, _ in judge(text, params, Counts()))]


def shortages(split: Split, params: DataParams) -> Iterator[str]:
    """The cause and the remedy, for each corpus that is too small to train on."""
    for role, counts in split.counts.items():
        # The gate's own set counts as usable, as validation's does, if it is no larger.
        if counts.kept + min(counts.dropped["in_gate"], counts.kept // 9) >= MIN_SENTENCES:
            continue
        dropped = counts.dropped.most_common()
        figures = [f"{counts.read} read", *(f"{count} {reason}" for reason, count in dropped)]
        remedy = "Add more sentences; a few hundred make a useful start."
        if counts.dropped.total() > counts.kept:
            remedy = REMEDY_BY_REASON[dropped[0][0]]
        yield (
            f"{getattr(params, role)} has {counts.kept} usable sentences ({', '.join(figures)}), "
            f"and training needs at least {MIN_SENTENCES}.\n{remedy}"
        )


def _sifted(
    path: Path, params: DataParams, forgotten: Forgotten, *, column_is_optional: bool = False
) -> tuple[list[Placed], Counts]:
    chosen: dict[Path, str] = {}
    rows = read_placed(path, params.text_column, chosen, column_is_optional=column_is_optional)
    sentences, counts = sift(rows, params, forgotten)
    counts.column_by_file = chosen
    return sentences, counts


def _one_of_each_template(
    sentences: list[Placed], counts: Counts, preferred: Container[str] = ()
) -> list[Placed]:
    """Keeps one sentence of each template, unless too few would remain to train on."""
    others = repeats([text for text, _, _ in sentences], preferred)
    counts.repeats = len(others)
    if len(sentences) - len(others) < MIN_SENTENCES:
        return sentences
    return [placed for placed in sentences if placed[0] not in others]


def _by_sentence(verdict: Verdict) -> list[Example]:
    """The changed sentences that a verdict is about, since a model rewrites one at a time.

    The text stays whole if its sentences do not pair up, or if it is bad and several changed.
    """
    whole = [Example(verdict.source, (verdict.rewrite,))]
    sources, rewrites = sentences_of(verdict.source), sentences_of(verdict.rewrite)
    if len(sources) < 2 or len(sources) != len(rewrites):
        return whole
    changed = [Example(s, (r,)) for s, r in zip(sources, rewrites, strict=True) if s != r]
    return changed if verdict.is_good or len(changed) == 1 else whole


def _apart(references: list[Example], gate: Sequence[Example]) -> list[Example]:
    """The references that the gate does not test on, or all of them if it tests on all."""
    tested = {letters(mask(example.source)) for example in gate}
    return [one for one in references if letters(one.source) not in tested] or references


def _own_pairs(path: Path, feedback: Feedback) -> list[Example]:
    """The user's pairs, less those that the feedback has since marked bad."""
    given = read_examples(path)
    if not given[0].references:
        raise UserError(f"{path} holds no pairs.\nGive it the columns source and reference.")
    kept = (Example(s, tuple(t for t in own if not feedback.is_bad(s, t))) for s, own in given)
    return [pair for pair in kept if pair.references]


def _usable(
    given: Sequence[Example],
    params: DataParams,
    reserved: Mapping[bytes, str],
    forgotten: Forgotten,
) -> tuple[list[Example], Counter[str]]:
    remembered = [_changed(pair, normalise) for pair in given if not is_forgotten(pair, forgotten)]
    pairs, reasons = [], +Counter(forgotten=len(given) - len(remembered))
    for pair in remembered:
        faults = (fault(text, params) or reserved.get(letters(text)) for text in _texts(pair))
        if reason := next(filter(None, faults), None):
            reasons[reason] += 1
        else:
            pairs.append(pair)
    return pairs, reasons


def _reserved(examples: Iterable[Example], reason: str, params: DataParams) -> dict[bytes, str]:
    """Maps the examples' sentences to `reason`, by their letters, to keep them out of training."""
    texts = (text for example in examples for text in _texts(example))
    return {letters(form): reason for text in texts for form in cleaned_forms(text, params)}


def _changed(example: Example, change: Callable[[str], str]) -> Example:
    return Example(change(example.source), tuple(map(change, example.references)))


def _texts(example: Example) -> tuple[str, ...]:
    return example.source, *example.references
