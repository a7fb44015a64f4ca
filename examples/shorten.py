"""A task of one's own: rewrites that are shorter than their source.

tgls init brief --data support.txt --profile quick --task shorten:task
"""

import re

import tgls

FILLER = re.compile(r" (?:really|actually|just|please|exactly|currently|ever)\b")


class Brevity:
    """A scorer: each word saved multiplies the objective by e ** 0.3."""

    def log_scores(self, pairs):
        return [0.3 * (len(p.source.split()) - len(p.candidate.split())) for p in pairs]


class DropFiller:
    """An edit: offers the sentence without each of its fillers."""

    def propose(self, states):
        texts = [state.text for state in states]
        return [[t[: m.start()] + t[m.end() :] for m in FILLER.finditer(t)] for t in texts]


class NoLonger:
    """A guard: it holds in search, and again when the model rewrites."""

    name = "no_longer"

    def allows(self, pairs):
        return [len(p.candidate) <= len(p.source) for p in pairs]


task = tgls.Task(scorers=[Brevity()], edits=[(DropFiller(), 0.3)], guards=[NoLonger()])
