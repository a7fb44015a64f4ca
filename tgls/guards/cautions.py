"""The rules that search is held to besides the facts, since it has no critic.

They refuse many sound rewrites, which costs search little: it has other candidates.
"""

from collections.abc import Collection, Mapping

from tgls.guards import Rule, form, logic, roles
from tgls.guards.content import KeepsContent
from tgls.guards.names import names
from tgls.guards.questions import is_question
from tgls.guards.reading import Reading
from tgls.text.vocabulary import Vocabulary, word_stems


def close_cautions(synonyms: Mapping[str, Collection[str]]) -> dict[str, Rule]:
    return {
        "negation": logic.keeps_scope,
        "roles": roles.keeps_roles,
        "question": logic.keeps_question,
        "logic": logic.keeps_logic,
        "content": KeepsContent(synonyms),
        "form": form.keeps_form,
    }


def free_cautions(vocabulary: Vocabulary) -> dict[str, Rule]:
    def is_familiar(source: Reading) -> bool:
        return word_stems(source.text) - word_stems(" ".join(names(source))) <= vocabulary

    return {
        "negation": logic.keeps_polarity,
        "roles": roles.keeps_parties,
        "question": lambda old, new: is_question(old) == is_question(new),
        "logic": lambda old, new: is_familiar(old) or logic.keeps_logic(old, new),
        "content": lambda old, new: word_stems(old.text) ^ word_stems(new.text) <= vocabulary,
        "form": form.adds_no_fault,
    }
