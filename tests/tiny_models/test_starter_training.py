"""The starter's examples, its losses, and the way from an adapter to the files that are served."""

import math
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
import yaml
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import DebertaV2Config, DebertaV2ForSequenceClassification

from tgls.config import CriticParams
from tgls.method import learning, priming
from tgls.method.calibration import keep_as_strict
from tgls.method.losses import cross_entropy_loss
from tgls.method.priming import Round
from tgls.models.critic import Critic, encode_pair
from tgls.models.critic_export import CriticNetwork
from tgls.models.prompts import FORMALITY, PARAPHRASE, RECAST
from tgls.models.starter import build
from tgls.models.starter.examples import EXAMPLES, Demonstration, demonstrations, judgements
from tgls.models.starter.networks import load_adapted
from tgls.models.starter.settings import ADAPTERS
from tgls.models.training import Run
from tgls.stages.train_critic import train_critic
from tgls.store.generators import SERVING, chosen_critic
from tgls.store.layout import VERDICTS
from tgls.store.prepared import write_pairs

CHECKOUT = Path(__file__).parents[2]
PARAMS = yaml.safe_load((CHECKOUT / "starter/params.yaml").read_text())
ROUNDS = [path for path in EXAMPLES.iterdir() if path.is_dir()]
WORDS = "[PAD] [CLS] [SEP] [UNK] the fee fine charge is high low : Paraphrase"


@pytest.fixture(scope="module")
def tokenizer():
    vocabulary = {word: index for index, word in enumerate(WORDS.split())}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing(
        single="[CLS] $A [SEP]", special_tokens=[("[CLS]", 1), ("[SEP]", 2)]
    )
    return tokenizer


def test_every_round_of_examples_is_learned_and_every_line_has_its_format():
    rounds = [Round(**own) for part in ("generator", "critic") for own in PARAMS[part].values()]
    assert {path.name for path in ROUNDS} == {name for one in rounds for name in one.examples}
    for kind, sizes in {"paraphrase": {2, 3, 7}, "subtle": {7}, "formality": {2}}.items():
        for path in EXAMPLES.glob(f"*/{kind}/*.txt"):
            rows = [line.split(" | ") for line in path.read_text(encoding="utf-8").splitlines()]
            assert all(len(row) in sizes and all(map(str.strip, row)) for row in rows), path
    verdicts = Counter(
        line.split("\t")[2]
        for path in EXAMPLES.glob("*/*.tsv")
        for line in path.read_text(encoding="utf-8").splitlines()[1:]
    )
    assert set(verdicts) == {"ok", "sense", "form"}


def test_the_critic_has_not_learned_the_pairs_that_test_it():
    lines = (CHECKOUT / "benchmarks/subtle_pairs.tsv").read_text(encoding="utf-8").splitlines()
    learned = {one.source.lower() for folder in ROUNDS for one in judgements(folder)}
    assert not learned & {line.split("\t")[1].lower() for line in lines}


def test_the_adapters_are_small_enough_to_ship():
    sizes = {path.stem: path.stat().st_size for path in ADAPTERS.iterdir()}
    assert set(sizes) == {"generator", "critic"}
    assert sum(sizes.values()) < 40_000_000


def test_verdicts_and_corrections_teach_both_models(tmp_path):
    (tmp_path / "read.tsv").write_text(
        "source\trewrite\tverdict\tcorrection\tprompt\n"
        "The fee is high.\tThe cost is steep.\tok\t\tParaphrase\n"
        "The fee is high.\tThe fine is steep.\tsense\tThe charge is steep.\tParaphrase\n"
        "The fee is high.\tThe fee's high.\tok\t\tRecast\n"
        'its "hot"\tIt is "hot".\tok\t\tFormalize\n'
    )
    assert demonstrations(tmp_path) == [
        (PARAPHRASE, "The fee is high.", "The charge is steep.", "The fine is steep."),
        (FORMALITY, 'its "hot"', 'It is "hot".', ""),
    ]
    assert {one.rewrite: one.is_sound for one in judgements(tmp_path)} == {
        "The cost is steep.": True,
        "The fine is steep.": False,
        "The charge is steep.": True,
        "The fee's high.": True,
        'It is "hot".': True,
    }


def test_the_generator_learns_no_faulty_rewrite_of_a_written_line(tmp_path):
    (tmp_path / "paraphrase").mkdir()
    (tmp_path / "paraphrase/a.txt").write_text("s | one | two | bad | near | worse | role\nt | u\n")
    assert [one[:3] for one in demonstrations(tmp_path)] == [
        (PARAPHRASE, "s", "one"),
        (RECAST, "s", "two"),
        (PARAPHRASE, "t", "u"),
    ]
    assert judgements(tmp_path) == [
        ("s", "one", True),
        ("s", "two", True),
        ("s", "bad", False),
        ("s", "worse", False),
    ]


def test_the_critic_is_told_which_tokens_changed(tokenizer):
    tokens, marks = encode_pair(tokenizer, "the fee is high", "the fine is high")
    assert tokens == [1, 4, 5, 8, 9, 2, 4, 6, 8, 9, 2]
    assert marks == [0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0]


def test_the_generators_loss_weighs_new_tokens_and_charges_for_the_mistake(tokenizer):
    example = Demonstration(PARAPHRASE, "the fee is high", "the charge is high", "the fine is low")
    target = learning.encode_target(tokenizer, example, weight=3)
    assert target.weights == [1, 1, 3, 1, 1, 1]
    assert target.mistake == (2, tokenizer.token_to_id("fine"))

    class Uniform:
        def prepare_decoder_input_ids_from_labels(self, tokens):
            return tokens

        def __call__(self, decoder_input_ids, **_):
            return SimpleNamespace(logits=torch.zeros(*decoder_input_ids.shape, 13))

    loss = cross_entropy_loss(SimpleNamespace(network=Uniform(), device="cpu"), [target])
    assert loss.item() == pytest.approx(math.log(13) - 3 * math.log(12 / 13) / 8)


@pytest.fixture(scope="module")
def base(tokenizer, tmp_path_factory):
    """A folder with a one-layer DeBERTa of random weights."""
    base = tmp_path_factory.mktemp("deberta")
    torch.manual_seed(0)
    config = DebertaV2Config(
        vocab_size=13,
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=64,
        pooler_hidden_size=32,
        relative_attention=True,
        position_buckets=256,
        pos_att_type=["p2c", "c2p"],
        initializer_range=0.1,
        id2label=dict(enumerate(["contradiction", "entailment", "neutral"])),
        label2id={"contradiction": 0, "entailment": 1, "neutral": 2},
    )
    DebertaV2ForSequenceClassification(config).save_pretrained(base)
    tokenizer.save(str(base / "tokenizer.json"))
    return base


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    examples = tmp_path_factory.mktemp("examples")
    (examples / "subtle").mkdir()
    line = "the fee is high | the charge is high | charge is high | the fine is high | near | "
    (examples / "subtle/a.txt").write_text(line + "the fee is low | near\n")
    return judgements(examples)


@pytest.fixture(scope="module")
def primed(base, judged, tmp_path_factory):
    """The adapter of a critic that has learned the `judged` pairs."""
    adapter = tmp_path_factory.mktemp("primed") / "adapter"
    settings = Round(examples={"one": None}, batch_size=8, learning_rate=0.01)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(priming, "judgements", lambda folder: judged * 100)
        patch.setattr(priming, "locate", lambda model: base)
        priming.train_round("critic", "one", settings, "fp32", None, adapter)
    return adapter


def test_a_trained_critic_is_served_with_the_scores_that_it_learned(
    tokenizer, base, judged, primed, tmp_path, cpu
):
    build.export("critic", base, primed, tmp_path / "served")
    pairs = [one[:2] for one in judged]
    served = Critic(tmp_path / "served").logits(pairs)
    assert [logit > 0 for logit in served] == [True, True, False, False]
    model = load_adapted("critic", base, torch.float32, cpu)
    model.load(primed)
    rows = (map(torch.tensor, ([row] for row in encode_pair(tokenizer, *pair))) for pair in pairs)
    assert served == pytest.approx(
        [CriticNetwork(model.network)(*row).item() for row in rows], abs=0.3
    )


def test_the_critic_learns_a_refused_pair_and_keeps_what_it_rehearses(
    base, judged, primed, quick, tmp_path, monkeypatch, cpu
):
    refused, *others = judged
    assert refused.is_sound  # until a reviewer says otherwise
    monkeypatch.setattr(learning, "locate", lambda model: base)
    monkeypatch.setattr(learning, "every", lambda read: others)
    monkeypatch.setattr(learning.starter, "adapter", lambda part: primed)
    write_pairs(pairs := tmp_path / "pairs.jsonl", [], [(refused.source, [refused.rewrite])])
    settings = CriticParams(epochs=60, learning_rate=0.005, rehearsal=3)
    params, out = quick.model_copy(update={"train_critic": settings}), tmp_path / "critic"

    figures = train_critic(
        pairs=pairs, verdicts=VERDICTS, out=out, params=params, run=Run("t", None, "fp32", 0, cpu)
    )

    assert figures["verdicts"] == 1
    assert chosen_critic(out, params) == out / SERVING
    served = Critic(out / SERVING).logits([one[:2] for one in judged])
    assert [logit > 0 for logit in served] == [False, True, False, False]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_critic_that_has_grown_lenient_is_made_as_strict_as_before(
    tokenizer, base, judged, primed, tmp_path, cpu, dtype
):
    model = load_adapted("critic", base, dtype, cpu)
    model.load(primed)
    bias = model.network.classifier.bias
    before = bias.tolist()
    bias.data[1] += 2
    model.save(lenient := tmp_path / "adapter")
    known = [learning.encode_judgement(tokenizer, one) for one in judged]

    keep_as_strict(model, primed, lenient, known, is_bf16=dtype == torch.bfloat16)

    model.load(lenient)
    assert bias.tolist() == pytest.approx(before, abs=0.05)


def test_good_rewrites_alone_train_no_critic(quick, tmp_path, cpu):
    write_pairs(pairs := tmp_path / "pairs.jsonl", [("the fee is high", ["the charge is high"])])
    run, out = Run("t", None, "fp32", 0, cpu), tmp_path / "critic"
    assert train_critic(pairs=pairs, verdicts=VERDICTS, out=out, params=quick, run=run) == {}
    assert not (out / SERVING).exists()
