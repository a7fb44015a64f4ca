"""An OpenAI-compatible server, as a teacher."""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any

import openai

from tgls.errors import Unavailable, UserError
from tgls.text.prompt import Prompt, Reply

KEY_VARIABLE = "TGLS_TEACHER_KEY"  # not OPENAI_API_KEY, which is meant for one host alone
AT_ONCE = 4  # requests
RETRIES, TIMEOUT_SECONDS = 6, 300
TEMPERATURE = 0.9  # of each reply but the first, which is the likeliest
SPARE_TOKENS = 24
_NO_COMPLETION = (AttributeError, IndexError, TypeError, ValueError)  # The client checks no reply.


class EndpointTeacher:
    """Asks once for each proposal, since not every server gives several replies to a request."""

    def __init__(self, url: str, model: str, prompt: Prompt) -> None:
        self._url, self._model, self._prompt = url, model, prompt
        self._key = os.environ.get(KEY_VARIABLE, "").strip() or "no-key"
        if not (self._key.isascii() and self._key.isprintable()):
            raise UserError(f"{KEY_VARIABLE} has a character that no key has.\nSet it again.")
        # The client would send OpenAI's own settings, such as secret headers, to any address.
        hidden = {n: os.environ.pop(n) for n in list(os.environ) if n.startswith("OPENAI_")}
        try:
            self._client = openai.OpenAI(
                base_url=url, api_key=self._key, max_retries=RETRIES, timeout=TIMEOUT_SECONDS
            )
        finally:
            os.environ.update(hidden)

    def replies(self, wanted: Mapping[str, Sequence[int]]) -> Iterator[Reply]:
        """After a failure it asks no more, hands on what was answered, and then raises."""
        failures: list[Exception] = []

        def ask(sentence: str, number: int) -> Reply | None:
            try:
                return None if failures else Reply(sentence, number, self._text(sentence, number))
            except (openai.OpenAIError, *_NO_COMPLETION) as error:
                failures.append(error)
                return None

        pool = ThreadPoolExecutor(AT_ONCE)
        try:
            asked = [
                pool.submit(ask, text, number) for text, own in wanted.items() for number in own
            ]
            yield from filter(None, (future.result() for future in as_completed(asked)))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        if failures:
            raise self._explained(failures[0]) from None

    def _text(self, sentence: str, number: int) -> str:
        """Empty if it was refused or cut off."""
        chat: Any = self._prompt.chat(self._prompt.ask(sentence))
        try:
            answer = self._client.chat.completions.create(
                model=self._model,
                messages=chat,
                temperature=TEMPERATURE if number else 0,
                seed=number,
                max_tokens=len(sentence) + SPARE_TOKENS,  # Ollama ignores its newer name.
            )
        except openai.BadRequestError as error:
            if error.code in ("content_filter", "content_policy_violation", "invalid_prompt"):
                return ""
            raise
        choice = answer.choices[0]
        if choice.finish_reason in ("length", "content_filter"):
            return ""
        return (choice.message.content or "").strip()

    def _explained(self, error: Exception) -> UserError:
        cause = str(error).replace(self._key, "***").partition("\n")[0][:300]
        if isinstance(error, _NO_COMPLETION):
            cause = "its reply is no chat completion"
        passing = openai.APIConnectionError | openai.RateLimitError | openai.InternalServerError
        if isinstance(error, passing):
            return Unavailable(
                f"The teacher at {self._url} is busy or does not answer: {cause}\n"
                "Run the command again later. The replies so far are kept."
            )
        return UserError(
            f"The teacher at {self._url} turned a request down: {cause}\n"
            f"Check teacher.url and teacher.name in params.yaml, and the key in {KEY_VARIABLE}."
        )
