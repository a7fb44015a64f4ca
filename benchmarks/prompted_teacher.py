"""A trained model beside the teacher that its params.yaml names, prompted for each sentence.

    python benchmarks/prompted_teacher.py WORKSPACE SOURCES OUT

Writes model.txt and teacher.txt in the folder OUT, with a line for each source, and prints the CPU
seconds that each took, without loading or a server's time. The teacher writes four replies. Its
rewrite is the first that rewords the source and passes the model's own guards and critic.
"""

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from time import process_time

import tgls
from tgls.config import load_params
from tgls.corpus.lines import read_lines
from tgls.guards import first_permitted
from tgls.runtime.allocator import keep_freed_memory
from tgls.stages.teach import load_teacher, teachers_prompt
from tgls.store.layout import MODEL
from tgls.store.manifest import read_manifest
from tgls.store.proposals import rewrite_in
from tgls.tasks.choosing import recipe_of
from tgls.text.limits import fits
from tgls.text.sentences import sentences_of
from tgls.writing.loading import load_critic

REPLIES = 4

Rewrite = Callable[[Sequence[str]], list[str]]


def trained(workspace: Path) -> Rewrite:
    rewriter = tgls.load(workspace / MODEL)
    return lambda sources: [result.text for result in rewriter.rewrite(sources)]


def prompted(workspace: Path) -> Rewrite:
    params, model = load_params(workspace / "params.yaml"), workspace / MODEL
    if not params.teacher:
        sys.exit(f"error: {workspace} has no teacher.\nName one under `teacher` in params.yaml.")
    settings = params.teacher.model_copy(update={"proposals": REPLIES})
    teacher = load_teacher(settings, teachers_prompt(recipe_of(params)), params)
    recipe = recipe_of(read_manifest(model), model)
    checks = [*recipe.own_guards(), load_critic(model, params.task, recipe, None)]

    def usable(source: str, replies: Sequence[str]) -> list[str]:
        sentences = (text for text in replies if fits(text) and sentences_of(text) == [text])
        styled = (recipe.styled(source, text) for text in sentences)
        return [text for text in styled if not recipe.is_slight(source, text)]

    def rewrite(sources: Sequence[str]) -> list[str]:
        replies = {recipe.asked(source): [""] * REPLIES for source in sources}
        for asked, number, text in teacher.replies(dict.fromkeys(replies, range(REPLIES))):
            replies[asked][number] = rewrite_in(text)
        offers = [usable(source, replies[recipe.asked(source)]) for source in sources]
        kept = first_permitted(checks, sources, offers, 1)
        return [[*texts, source][0] for source, texts in zip(sources, kept, strict=True)]

    return rewrite


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("workspace", "sources", "out"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args(argv)
    keep_freed_memory()
    sources = list(read_lines(args.sources))
    args.out.mkdir(exist_ok=True)
    for name, load in {"model": trained, "teacher": prompted}.items():
        rewrite = load(args.workspace)
        start = process_time()
        (args.out / f"{name}.txt").write_text("\n".join(rewrite(sources)) + "\n", encoding="utf-8")
        print(f"{name}: {(process_time() - start) / len(sources):.2f} CPU seconds a sentence")


if __name__ == "__main__":
    main()
