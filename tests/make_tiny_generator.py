"""Trains tests/tiny_generator, a T5 that copies a sentence but for the few swaps below.

    python tests/make_tiny_generator.py

A generator with random weights writes nothing that a guard allows, and so would test nothing.
"""

import random
import re
from pathlib import Path

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from torch.nn.utils.rnn import pad_sequence
from transformers import T5Config, T5ForConditionalGeneration

from tgls.models.hiding import STAND_INS
from tgls.models.prompts import CLOSE, FORMALITY, PARAPHRASE, RECAST, prompted
from tgls.tasks.formality.rules.tidy import tidy

HERE = Path(__file__).parent
CORPORA = ("support.txt", "unseen.txt", "formality/informal.txt", "formality/formal.txt")
STEPS, BATCH = 5000, 32
FRAMES = {"How do I": "How can I", "How can I": "How do I", "Can I": "Could I", "a way": "any way"}
WORDS = dict(
    pair.split(":")
    for pair in """
    order:purchase get:receive return:resend account:profile item:product delivery:shipment
    parcel:package change:alter subscription:membership payment:charge gift:present app:program
    plan:tier cost:run address:location refund:repayment pay:settle code:key billing:invoicing
    trial:test email:mail charged:billed cancel:stop support:help receipt:slip date:day
    warranty:guarantee use:apply size:fit review:rating password:passcode need:require make:create
    find:locate choose:pick add:attach wrong:incorrect website:site verify:confirm reset:restore
    start:begin price:rate keep:retain invoice:bill discount:reduction courier:driver track:follow
    see:view take:last upgrade:improve damaged:broken close:shut Where:Whereabouts Why:Wherefore
    """.split()  # noqa: SIM905
)


def example(text, rng):
    prompt = rng.choice([PARAPHRASE, PARAPHRASE, RECAST, CLOSE, FORMALITY])
    if prompt == FORMALITY:
        return prompted(prompt, text), tidy(text, {})
    swaps = FRAMES if prompt == CLOSE else FRAMES | WORDS
    target = re.sub(
        rf"\b({'|'.join(swaps)})\b", lambda m: swaps[m[0]] if rng.random() < 0.8 else m[0], text
    )
    return prompted(prompt, text), target


def make_tokenizer(texts):
    tokenizer = Tokenizer(models.BPE(unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Metaspace(), pre_tokenizers.Punctuation()]
    )
    tokenizer.decoder = decoders.Metaspace()
    trainer = trainers.BpeTrainer(
        vocab_size=1200,
        special_tokens=["<pad>", "</s>", "<unk>"],
        initial_alphabet=list(map(chr, range(33, 127))),
    )
    own = [*WORDS.values(), *STAND_INS, PARAPHRASE, RECAST, CLOSE, FORMALITY]
    tokenizer.train_from_iterator([*texts, *own * 20], trainer)
    tokenizer.post_processor = processors.TemplateProcessing("$A </s>", None, [("</s>", 1)])
    return tokenizer


def main():
    rng = random.Random(0)
    torch.manual_seed(0)
    files = (HERE.parent / "examples" / name for name in CORPORA)
    texts = [line for file in files for line in file.read_text(encoding="utf-8").splitlines()]
    tokenizer = make_tokenizer(texts)
    words = [*{word: None for text in texts for word in text.split()}, *STAND_INS * 10]
    size = {"d_model": 64, "d_kv": 16, "d_ff": 128, "num_layers": 2, "num_heads": 4}
    config = T5Config(
        vocab_size=tokenizer.get_vocab_size(), dropout_rate=0, decoder_start_token_id=0, **size
    )
    model = T5ForConditionalGeneration(config)
    optimiser = torch.optim.AdamW(model.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 0.004, total_steps=STEPS, pct_start=0.1
    )

    def noisy(text):  # Or it would learn the sentences by heart, and not learn to copy.
        share = rng.choice([0, 0.2, 0.6])
        return " ".join(rng.choice(words) if rng.random() < share else w for w in text.split())

    def padded(rows, padding):
        return pad_sequence([torch.tensor(tokenizer.encode(t).ids) for t in rows], True, padding)

    texts.sort(key=len)
    for step in range(STEPS):
        first = rng.randrange(-60, len(texts) - 60)
        alike = rng.choices(texts[max(0, first) : first + 120], k=BATCH)
        sources, targets = zip(*(example(noisy(text), rng) for text in alike), strict=True)
        tokens = padded(sources, 0)
        loss = model(tokens, tokens != 0, labels=padded(targets, -100)).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        if step % 200 == 0:
            print(step, loss.item(), flush=True)
    model.half().save_pretrained(HERE / "tiny_generator")
    tokenizer.save(str(HERE / "tiny_generator" / "tokenizer.json"), pretty=False)


if __name__ == "__main__":
    main()
