"""The method's own parts against values worked out on paper. Every sentence is model-written."""

import math
import random
from collections import Counter
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from tiny import GENERATOR

from tgls.config import (
    CriticParams,
    CrossEntropyParams,
    MaxMarginParams,
    SearchParams,
    StudentParams,
)
from tgls.guards.critic import CriticGuard
from tgls.method import learning, search
from tgls.method.edits import Graft, State, grafts
from tgls.method.learning import rehearsed_judgements
from tgls.method.lessons import Lesson, first_lessons, read_taught, second_lessons
from tgls.method.losses import Target, max_margin_loss
from tgls.method.scorers import Rewording, Soundness
from tgls.method.twins import nearest, twins
from tgls.models.draft import Draft
from tgls.models.hiding import hide, hide_like, miscopies_a_word, restore
from tgls.models.prompts import CLOSE, FORMALITY, PARAPHRASE, RECAST, prompted
from tgls.models.seq2seq import Seq2Seq
from tgls.models.starter.examples import Demonstration, Judgement, every, judgements
from tgls.models.starter.networks import load_adapted
from tgls.models.tokenizer import read_tokenizer
from tgls.models.training import Run
from tgls.settings import Pretrained
from tgls.store.generators import ADAPTER, SERVING
from tgls.store.prepared import write_pairs
from tgls.store.starter import attempts_of
from tgls.tasks.formality.recipe import FormalRecipe
from tgls.tasks.recipe import Recipe
from tgls.text.feedback import Feedback, Verdict
from tgls.text.pair import Pair

SOURCE = "How do I close my account and change my address?"
FIRST = "How do I delete my account and change my address?"
SECOND = "How do I close my account and update my address?"
BOTH = "How do I delete my account and update my address?"
OTHER = "How can I shut my profile and alter my address?"
NEGATED = "How do I delete my account and not change my phone?"


@pytest.fixture
def recipe(quick):
    return Recipe(quick.guards, wording="free")


@pytest.fixture(scope="module")
def tokenizer():
    return read_tokenizer(GENERATOR)


class WordCritic:
    """Its logit is that of the candidate's worst word, and 6 for words that it does not list."""

    def __init__(self, **logits):
        self.words, self.seen = logits, []

    def logits(self, pairs):
        self.seen += pairs
        return [min(self.words.get(word, 6) for word in text.split()) for _, text in pairs]


def test_a_graft_takes_over_one_difference_at_a_time():
    assert list(grafts("a b c d e f", "a x y c e f g")) == [
        "a x y c d e f",
        "a b c e f",
        "a b c d e f g",
    ]
    assert list(grafts("a b", "a b")) == []


@pytest.mark.parametrize("mark", ["", "?"])
def test_a_graft_never_leaves_a_moved_phrase_in_both_places(mark):
    texts = f"would i need a visa in taiwan{mark}", f"in taiwan would i need a visa{mark}"
    for text, offer in (texts, texts[::-1]):
        assert {graft.count("taiwan") for graft in grafts(text, offer)} == {0}


def test_a_graft_comes_first_as_often_as_offers_agree_on_it():
    offers = ["a b c", "x b c", "x b y", "x b c"]  # three for x, and one for y
    states = [State("a b c", random.Random(seed), {}, offers) for seed in range(2000)]
    orders = Counter(map(tuple, Graft().propose(states)))
    assert set(orders) == {("x b c", "a b y"), ("a b y", "x b c")}
    assert orders["x b c", "a b y"] / 2000 == pytest.approx(3 / 4, abs=0.03)


def test_soundness_is_the_critics_chance_to_its_exponent_and_takes_one_pass():
    critic = WordCritic(even=0, likely=math.log(4), sure=math.log(19), never=-1000)
    soundness = Soundness(CriticGuard(critic, 0.9), weight=2)
    pairs = [Pair("s", text) for text in ("even", "likely", "sure", "never", "even")]
    squares = [math.log(chance**2) for chance in (0.5, 0.8, 0.95)]
    assert soundness.log_scores(pairs) == pytest.approx([*squares, -2000, squares[0]])
    assert soundness.allows(pairs) == [False, False, True, False, False]
    assert critic.seen == pairs[:4]


@pytest.mark.parametrize(
    ("text", "score"),
    [
        (SOURCE, 0.01),
        (SOURCE.lower(), 0.01),
        (FIRST, 0.25),  # a tenth of the words, where a fifth is asked for
        ("Please tell me, how do I close my account and change my address?", 0.5),  # only padded
        (BOTH, 1),
        (OTHER, 1),
    ],
)
def test_the_reward_for_rewording_rises_to_a_half_and_then_levels_off_at_one(recipe, text, score):
    (found,) = Rewording(recipe.is_slight, weight=2).log_scores([Pair(SOURCE, text)])
    assert math.exp(found) == pytest.approx(score**2)


@pytest.fixture
def searched(quick, recipe, cpu, monkeypatch):
    """Runs the real search on given beams, with a `WordCritic` and all sentences equally fluent."""

    def run(beams, critic=None, offers=(), steps=6, threshold=0.9, breadth=1):
        drafts = [Draft(text, 0) for text in beams]
        generator = SimpleNamespace(drafts=lambda sources, prompt, count: [drafts[:count]])
        lm = SimpleNamespace(mean_log_probabilities=lambda own: [[0] * len(f) for f in own])
        monkeypatch.setattr(search, "Seq2Seq", lambda *_: generator)
        monkeypatch.setattr(search, "FrozenCausalModel", lambda *_: lm)
        monkeypatch.setattr(search, "Critic", lambda _: critic or WordCritic())
        objective = quick.objective.model_copy(update={"threshold": threshold})
        params = quick.model_copy(update={"objective": objective})
        folders = search.ScorerFolders("causal", "masked", "critic")
        schedule = SearchParams(steps=steps, breadth=breadth)
        own = {SOURCE: offers}, folders, recipe, params, schedule, "test", cpu
        return search.load_search("generator", *own)([SOURCE])[0]

    return run


def test_annealing_joins_two_slight_beams_into_a_rewording(searched):
    assert searched([FIRST, SECOND], steps=0).positives == []
    outcome = searched([FIRST, SECOND])
    assert outcome.positives == [BOTH]
    assert [move[:2] for move in outcome.path] == [("start", FIRST), ("Graft", BOTH)]
    sound = -math.log(1 + math.exp(-6))
    assert outcome.scores == pytest.approx([sound])
    assert outcome.source_score == pytest.approx(sound + 0.25 * math.log(0.01))


def test_annealing_mends_a_beam_that_has_one_fault(searched):
    faulty, critic = BOTH.replace("account", "phone"), WordCritic(phone=-3)
    assert searched([faulty], critic, steps=0).positives == []
    outcome = searched([faulty], critic)
    assert (outcome.positives, outcome.negatives) == ([BOTH], [faulty])


def test_a_beam_that_breaks_a_guard_still_lends_its_good_phrases(searched):
    outcome = searched([BOTH.replace("address?", "2 addresses?")])
    assert outcome.positives == [BOTH]


def test_a_broader_search_reaches_beams_that_the_model_would_not(searched):
    beams = [*[FIRST] * 8, OTHER]
    assert searched(beams, steps=0).positives == []
    assert searched(beams, steps=0, breadth=2).positives == [OTHER]


def test_a_broader_search_still_makes_formalitys_first_attempt():
    attempts = search._broadened(attempts_of("formality")["free"], 2)
    assert [attempt.beams for attempt in attempts] == [1, 8]


def test_an_offer_is_a_start_but_never_a_negative(searched):
    outcome = searched([], WordCritic(shut=-3), offers=[OTHER, BOTH], steps=0)
    assert (outcome.positives, outcome.negatives) == ([BOTH], [])


@pytest.mark.parametrize(("chance", "kept"), [(0.95, [BOTH, OTHER]), (0.85, [BOTH])])
def test_only_winners_of_which_the_critic_is_sure_are_kept(searched, chance, kept):
    critic = WordCritic(shut=math.log(chance / (1 - chance)))
    assert searched([OTHER, BOTH], critic, steps=0).positives == kept


def test_a_beam_is_a_negative_if_it_breaks_a_guard_or_is_likelier_wrong_than_right(searched):
    wrong = BOTH.replace("delete", "open")
    beams = [SOURCE, wrong, FIRST, OTHER, NEGATED, BOTH]
    outcome = searched(beams, WordCritic(open=-0.1, shut=0.1), steps=0)
    assert (outcome.positives, outcome.negatives) == ([BOTH], [wrong, NEGATED])


def test_a_source_that_the_model_would_leave_alone_teaches_nothing(searched, monkeypatch):
    assert searched([SOURCE, BOTH, NEGATED], steps=0).positives == [BOTH]
    monkeypatch.setattr(Recipe, "reason_to_keep", FormalRecipe.reason_to_keep)
    assert searched([SOURCE, BOTH, NEGATED], steps=0)[2:5] == ([], [], [])


def test_no_beam_is_both_a_positive_and_a_negative(searched):
    outcome = searched([OTHER], WordCritic(shut=-0.1), steps=0, threshold=0.4)
    assert (outcome.positives, outcome.negatives) == ([OTHER], [])


def test_the_index_finds_what_comparing_all_pairs_finds():
    vectors = np.random.default_rng(0).normal(size=(300, 6)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = vectors @ vectors.T
    exact = [[j for j in np.argsort(-row)[1:] if row[j] >= 0.8] for row in cosines]
    assert any(exact)
    assert nearest(vectors, 0.8) == exact
    assert nearest(vectors[:1], 0.8) == [[]]


def test_twins_reword_a_sentence_keep_its_facts_and_take_its_style(recipe):
    corpus = [SOURCE, FIRST, NEGATED, BOTH, "how can I shut it all", OTHER]
    near = [[1, 2, 3, 4, 5], [0], [], [], [3], []]
    assert twins(corpus, near, recipe, count=2) == {
        SOURCE: [BOTH, "How can I shut it all?"],
        corpus[4]: ["how do I delete my account and update my address"],
    }


def outcome(source, positives, negatives=()):
    return {"source": source, "positives": positives, "negatives": list(negatives)}


@pytest.fixture
def taught(tmp_path):
    def read(good=(), refused=(), banned=(), shown=lambda pair: pair):
        verdicts = [Verdict(s, text, False) for s, own in (*refused, *banned) for text in own]
        write_pairs(tmp_path / "pairs.jsonl", good, refused, Feedback.of(verdicts).bans)
        return read_taught(tmp_path / "pairs.jsonl", shown)

    return read


def test_both_stages_learn_every_winner_and_stage_2_against_the_likeliest_negatives(taught):
    outcomes = [outcome("fee", ["cost", "charge"], ["fine", "tax", "tip"]), outcome("card", [])]
    assert first_lessons(outcomes, taught()) == [Lesson("fee", "cost"), Lesson("fee", "charge")]
    assert second_lessons(outcomes, taught(), 2) == [
        Lesson("fee", winner, ["fine", "tax"]) for winner in ("cost", "charge")
    ]


def test_the_users_rewrites_outrank_searchs(taught):
    outcomes, own = [outcome("fee", ["cost"], ["fine"])], taught([("fee", ["price", "rate"])])
    assert first_lessons(outcomes, own) == [Lesson("fee", "price"), Lesson("fee", "rate")]
    assert second_lessons(outcomes, own, 2) == [Lesson("fee", "price", [])]


def test_a_banned_winner_is_not_learned_whatever_its_case_and_marks(taught):
    outcomes = [outcome("The fee?", ["The cost?", "The charge?"], ["The fine?"])]
    own = taught(banned=[("the fee", ["the cost"])])
    assert first_lessons(outcomes, own) == [Lesson("The fee?", "The charge?")]
    assert second_lessons(outcomes, own, 2) == [Lesson("The fee?", "The charge?", ["The fine?"])]


def test_every_refused_rewrite_loses_to_the_users_own_or_else_to_a_copy(taught):
    own = taught([("fee", ["price"])], [("fee", ["fine", "tax", "tip"]), ("card", ["cart"])])
    assert second_lessons([], own, negatives=2) == [
        Lesson("fee", "price", ["fine", "tax", "tip"]),
        Lesson("card", "card", ["cart"], is_last_resort=True),
    ]


def test_a_pair_with_a_greeting_is_learned_as_search_meets_its_source(taught, recipe):
    own = taught([(f"Hi Ana, {SOURCE}", [f"Hi Ana, {OTHER}"])], shown=recipe.shown_pair)
    assert first_lessons([outcome(SOURCE, [BOTH])], own) == [Lesson(SOURCE, OTHER)]


@pytest.mark.parametrize("bad", [1, 300])
def test_bad_verdicts_alone_are_balanced_by_sound_examples(bad, cpu):
    verdicts = [Judgement(SOURCE, f"{FIRST} {number}", False) for number in range(bad)]
    rehearsed = rehearsed_judgements(
        verdicts, every(judgements), CriticParams(), Run("t", None, "fp32", 0, cpu)
    )
    assert len(rehearsed) == max(64, bad // 2) + bad
    assert 0.4 < sum(one.is_sound for one in rehearsed) / (len(rehearsed) + bad) < 0.75


def test_many_good_pairs_are_balanced_by_faulty_examples(cpu):
    verdicts = [Judgement(SOURCE, f"{FIRST} {number}", number > 0) for number in range(600)]
    verdicts += rehearsed_judgements(
        verdicts, every(judgements), CriticParams(), Run("t", None, "fp32", 0, cpu)
    )
    assert 0.5 < sum(one.is_sound for one in verdicts) / len(verdicts) < 0.65


def test_several_verdicts_on_one_source_are_all_learned(taught):
    good = [("fee", [text]) for text in ("price", "rate", "price")]
    own = taught(good, [("fee", ["fine"]), ("fee", ["tax"])])
    assert (own.good, own.refused) == ({"fee": ["price", "rate"]}, {"fee": ["fine", "tax"]})


def test_feedback_follows_a_source_that_the_generator_meets_tidied(taught):
    good = [("thank u", ["Thanks."]), ("thank you", ["I am grateful."])]
    refused = [("can u pay", ["Will you pay?"])]
    own = taught(good, refused, shown=lambda pair: Pair(pair[0].replace(" u", " you"), pair[1]))
    assert first_lessons([outcome("can you pay", ["Will you pay?", "Can you pay?"])], own) == [
        Lesson("can you pay", "Can you pay?"),
        Lesson("thank you", "Thanks."),
        Lesson("thank you", "I am grateful."),
    ]


class Unigram:
    """A generator that always gives the padding 1/8, and tokens 1, 2 and 3 1/2, 1/4 and 1/8."""

    def prepare_decoder_input_ids_from_labels(self, tokens):
        return tokens

    def __call__(self, decoder_input_ids, **_):
        logits = torch.tensor([1.0, 4, 2, 1]).log()
        return SimpleNamespace(logits=logits.expand(*decoder_input_ids.shape, 4))


def test_eq_5_on_log_probabilities_with_eq_4_beside_it():
    params = MaxMarginParams(margin=1, margin_weight=0.5, cross_entropy_weight=2)
    model, bit = SimpleNamespace(network=Unigram(), device="cpu"), math.log(2)
    # The positive costs 3 bits. The negatives cost 1, 4 and 7, and the last is out of the margin.
    row = Target([1], [2, 1], [3.0, 1.0], negatives=[[1], [3, 1], [3, 3, 1]])
    whole = 0.5 * ((1 + 2 * bit) + (1 - bit)) + 2 * (3 * 2 + 1) * bit / 4
    last_resort = 0.5 * 2 * bit
    rehearsed = 2 * 3 * bit
    batch = [row, row._replace(is_last_resort=True), Target([1, 2], [3], [1.0])]
    losses = [max_margin_loss(params, model, [one]).item() for one in batch]
    assert losses == pytest.approx([whole, last_resort, rehearsed])
    assert max_margin_loss(params, model, batch).item() == pytest.approx(sum(losses) / 3)


@pytest.fixture
def train(quick, cpu):
    """`train_generator` on the tiny T5."""
    own = Pretrained(name=str(GENERATOR), revision=None)
    params = quick.model_copy(update={"models": quick.models.model_copy(update={"generator": own})})
    return partial(learning.train_generator, params=params, run=Run("test", None, "fp32", 0, cpu))


def test_training_by_a_margin_raises_the_positive_over_the_negatives(
    train, tokenizer, tmp_path, cpu
):
    source = "How do I cancel my order?"
    texts = [
        "How can I stop my order?",
        "How can I stop my purchase?",
        "How do I stop my purchase?",
    ]
    model = load_adapted("generator", GENERATOR, torch.float32, cpu)

    def gap():
        prompt, *targets = (
            torch.tensor([tokenizer.encode(text).ids])
            for text in (prompted(PARAPHRASE, source), *texts)
        )
        best, *others = (-model.network(prompt, labels=t).loss.item() * t.numel() for t in targets)
        return best - max(others)

    assert gap() < 0
    settings = MaxMarginParams(epochs=20, learning_rate=0.002, rehearsal=0, cross_entropy_weight=0)
    losses = train([Lesson(source, texts[0], texts[1:])], None, tmp_path, settings)
    model.load(tmp_path / ADAPTER)
    assert losses[-1] == 0 and gap() >= settings.margin
    (drafts,) = Seq2Seq(tmp_path / SERVING, "cpu", "int8").drafts([source], PARAPHRASE, 4)
    assert next(draft.text for draft in drafts if draft.text in texts) == texts[0]


@pytest.mark.parametrize(("rehearsal", "count"), [(0, 0), (0.5, 2), (100, 9)])
def test_each_lesson_brings_so_many_of_the_starters_examples_for_the_task(
    train, tokenizer, tmp_path, monkeypatch, rehearsal, count
):
    prompts, learned = (PARAPHRASE, RECAST, CLOSE, FORMALITY), []
    examples = [Demonstration(p, word, "plan") for p in prompts for word in ("my", "a", "the")]
    monkeypatch.setattr(learning, "every", lambda read: examples)
    monkeypatch.setattr(learning, "train_adapter", lambda *given: learned.extend(given[4]))
    monkeypatch.setattr(learning, "export", lambda *_: None)
    train(
        [Lesson("order", "purchase")] * 4, None, tmp_path, CrossEntropyParams(rehearsal=rehearsal)
    )
    sources = Counter(tokenizer.decode(row.source) for row in learned)
    assert sources.pop("Paraphrase: order") == 4
    assert len(sources) == sources.total() == count
    assert not any(source.startswith(FORMALITY) for source in sources)


def test_a_moved_clause_is_learned_under_the_prompt_that_recasts():
    moved = Lesson(SOURCE, "How do I change my address and close my account?")
    assert learning._prompt_for(moved, PARAPHRASE) == RECAST
    assert learning._prompt_for(moved, CLOSE) == CLOSE
    assert learning._prompt_for(Lesson(SOURCE, BOTH), PARAPHRASE) == PARAPHRASE


def test_a_student_learns_the_starters_examples_first_and_only_once(
    quick, tokenizer, tmp_path, monkeypatch, cpu
):
    examples, passes = [Demonstration(p, "my", "plan") for p in (PARAPHRASE, FORMALITY)], []

    def train_adapter(part, base, before, out, rows, *_):
        passes.append((base, before, [tokenizer.decode(row.source) for row in rows]))

    monkeypatch.setattr(learning, "every", lambda read: examples)
    monkeypatch.setattr(learning, "train_adapter", train_adapter)
    monkeypatch.setattr(learning, "export", lambda *_: None)
    params = quick.model_copy(update={"student": StudentParams(name=str(GENERATOR), revision=None)})
    rest = CrossEntropyParams(rehearsal=0), params, Run("test", None, "fp32", 0, cpu)
    learning.train_generator([Lesson("order", "purchase")], None, tmp_path, *rest)
    learning.train_generator([Lesson("plan", "card")], tmp_path, tmp_path / "r1", *rest)
    assert passes == [
        (GENERATOR, None, ["Paraphrase: my"]),
        (GENERATOR, tmp_path / ADAPTER, ["Paraphrase: order"]),
        (GENERATOR, tmp_path / ADAPTER, ["Paraphrase: plan"]),
    ]


def test_what_a_t5_would_miscopy_is_hidden_and_comes_back(tokenizer):
    source = 'Is "Alpha  plan" on INV-88213-2209/C or KX-22 at the café?'
    hidden, originals = hide(tokenizer, source)
    assert hidden == 'Is "Sigma" on Omega or KX-22 at the Delta?'
    assert restore(hidden, originals) == source
    assert restore("omega is due", originals) == "INV-88213-2209/C is due"
    assert hide(tokenizer, "It’s plain.") == ("It's plain.", {})


def test_a_rewrite_takes_its_sources_stand_ins_even_where_one_span_holds_another(tokenizer):
    source = 'Does INV-88213-2209/C say "pay INV-88213-2209/C"?'
    rewrite = 'Is "pay INV-88213-2209/C" what INV-88213-2209/C says?'
    _, originals = hide(tokenizer, source)
    assert hide_like(rewrite, originals) == 'Is "Alpha" what Delta says?'
    assert restore(hide_like(rewrite, originals), originals) == rewrite


def test_a_lesson_is_learned_with_the_stand_ins_that_the_generator_will_meet(tokenizer):
    source, positive, negative = (f"{verb} INV-88213-2209/C" for verb in ("pay", "settle", "see"))
    row = learning.encode_lesson(tokenizer, PARAPHRASE, Lesson(source, positive, [negative]), 2)
    assert [tokenizer.decode(own) for own in (row.source, row.tokens, *row.negatives)] == [
        "Paraphrase: pay Alpha",
        "settle Alpha",
        "see Alpha",
    ]
    assert (row.weights[0], row.weights[-2:]) == (2, [1, 1])


def test_a_beam_may_not_drop_or_repeat_a_hidden_word_that_no_rule_keeps():
    assert miscopies_a_word("Is it open?", {"Alpha": "łaźnia"})
    assert miscopies_a_word("Is Alpha Alpha open?", {"Alpha": "łaźnia"})
    assert not miscopies_a_word("Is the alpha open?", {"Alpha": "łaźnia"})
    assert not miscopies_a_word("Is it open?", {"Alpha": "🍵"})  # The rule `spans` judges that.
