"""What `check` and `preview` say about a teacher."""

from tgls.config import Params
from tgls.stages.teach import Cost


def teacher_cost(cost: Cost, params: Params) -> list[str]:
    teacher = params.teaching
    assert teacher
    if not cost.sentences:
        return [f"The teacher, {teacher.name}, has nothing left to answer."]
    work = [f"{cost.replies:,} replies to write"] * bool(cost.replies)
    work += [f"up to {cost.verdicts:,} verdicts to give"] * bool(cost.verdicts)
    lines = [
        f"The teacher, {teacher.name}, has {' and '.join(work)}, for {cost.sentences:,} sentences."
    ]
    if teacher.url:
        lines.append(
            f"That is {'up to ' * bool(cost.verdicts)}{cost.replies + cost.verdicts:,} requests to "
            f"{teacher.url}, with about {cost.tokens_in:,} tokens in and {cost.tokens_out:,} out."
        )
    else:
        lines.append(f"That is about {cost.tokens_out:,} tokens, written on this machine.")
    if cost.seconds is None:
        return [*lines, "`tgls preview` times it."]
    return [*lines, f"At its speed so far, that takes {cost.seconds / 60:,.1f} minutes."]
