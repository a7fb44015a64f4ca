"""An OpenAI-compatible server, as a teacher."""

import multiprocessing
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.pool import ThreadPool
from time import monotonic, sleep
from typing import Any

import openai
from urllib3 import Retry
from urllib3.exceptions import InvalidHeader

from tgls.errors import Unavailable, UserError
from tgls.runtime.progress import note
from tgls.text.prompt import Prompt, Reply

KEY_VARIABLE = "TGLS_TEACHER_KEY"  # not OPENAI_API_KEY, which is meant for one host alone
AT_ONCE = 4  # requests
RETRIES, TIMEOUT_SECONDS = 6, 600
# The longest `Retry-After` that the client waits for, and the longest that we do.
SHORT_PAUSE_SECONDS, LONG_PAUSE_SECONDS = 120, 3600
PARTING_SECONDS = 5.0  # After Ctrl-C, the requests under way have this long to be answered.
TEMPERATURE = 0.9  # of each reply but the first, which is the likeliest
SPARE_TOKENS, THINKING_TOKENS = 24, 8192
LIMITS = ("max_tokens", "max_completion_tokens")  # Ollama reads only the first, GPT-5 the second.
FINISHED = ("stop", "stop_sequence", "eos", "eos_token", "end_turn")
_ABOUT_THE_REQUEST = (400, 403, 413, 422, 500)  # statuses that one sentence can cause
_NO_COMPLETION = (AttributeError, LookupError, TypeError, ValueError)  # The client checks no reply.


class EndpointTeacher:
    """Asks once for each proposal, since not every server gives several replies to a request.

    Servers differ in the fields that they accept, and models in the room that they need to think.
    Both are learned from the first replies. The user's `options` overrule either.
    """

    def __init__(self, url: str, model: str, prompt: Prompt, options: Mapping[str, Any]) -> None:
        self._url, self._model, self._prompt, self._options = url, model, prompt, options
        self._refused: set[str] = set()
        self._thinks = False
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
        """After a failure or Ctrl-C it asks no more, hands on what was answered, and raises."""
        failures: list[BaseException] = []

        def ask(request: tuple[str, int]) -> Reply | None:
            try:
                return None if failures else Reply(*request, self._text(*request))
            except (openai.OpenAIError, *_NO_COMPLETION) as error:
                failures.append(error)
                return None

        requests = [(sentence, number) for sentence, own in wanted.items() for number in own]
        # Unlike an executor's, these threads do not keep the process waiting on a hung server.
        with ThreadPool(AT_ONCE) as pool:
            answers = pool.imap_unordered(ask, requests)
            try:
                yield from filter(None, answers)
            except KeyboardInterrupt as interruption:
                failures.append(interruption)
                deadline = monotonic() + PARTING_SECONDS
                with suppress(StopIteration, multiprocessing.TimeoutError):
                    while True:
                        if reply := answers.next(deadline - monotonic()):
                            yield reply
                raise
        if failures:
            raise self._explained(failures[0]) from None

    def _text(self, sentence: str, number: int) -> str:
        """Empty if it was refused, broken or cut off."""
        try:
            return _content(self._choice(sentence, number))
        except openai.APIStatusError as error:
            if error.status_code not in _ABOUT_THE_REQUEST:
                raise
        except _NO_COMPLETION:
            pass
        # A wrong name, key or address can look the same. If so, a harmless sentence fails too.
        _content(self._choice(next(iter(self._prompt.examples)), number))
        return ""

    def _choice(self, sentence: str, number: int) -> Any:
        """Asks again without a field that the server names, or with room for thoughts."""
        chat = self._prompt.chat(self._prompt.ask(sentence))
        refused, thinks = set(self._refused), self._thinks
        while True:
            fields = self._fields(sentence, number, refused, thinks)
            body = {k: v for k, v in {**fields, **self._options}.items() if v is not None}
            try:
                choice = self._completion(chat, body).choices[0]
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                words = re.findall(r"\w+", error.param or str(error.body))
                if not (named := fields.keys() & words):
                    raise
                refused |= named
                continue
            self._refused |= refused  # Only now, since an error may have quoted the sentence.
            if choice.finish_reason == "length" and not thinks and fields.keys() & LIMITS:
                thinks = True
                continue
            if thinks and not self._thinks and choice.finish_reason != "length":
                self._thinks = True
                note("The teacher thinks first, which costs tokens. See `teacher.options`.")
            return choice

    def _completion(self, chat: Any, body: Mapping[str, Any]) -> Any:
        """Waits out a rate limit that is too long for the client."""
        create = partial(
            self._client.chat.completions.create, model=self._model, messages=chat, extra_body=body
        )
        for _ in range(RETRIES):
            try:
                return create()
            except openai.APIStatusError as error:
                if not SHORT_PAUSE_SECONDS < (seconds := _pause(error)) <= LONG_PAUSE_SECONDS:
                    raise
            note(f"The teacher asks for a pause of {seconds:.0f} seconds.")
            sleep(seconds)
        return create()

    def _fields(
        self, sentence: str, number: int, refused: set[str], thinks: bool
    ) -> dict[str, Any]:
        """Those of our own that the server has not refused, and the user has not set."""
        fields = {"temperature": TEMPERATURE if number else 0, "seed": number}
        limit = next((name for name in LIMITS if name not in refused), None)
        if limit and not self._options.keys() & LIMITS:
            # The servers that insist on the newer name count thoughts, and may fail if cut short.
            has_room = thinks or limit != "max_tokens"
            fields[limit] = len(sentence) + (THINKING_TOKENS if has_room else SPARE_TOKENS)
        return {k: v for k, v in fields.items() if k not in refused and k not in self._options}

    def _explained(self, error: BaseException) -> UserError:
        status, said = 0, str(error)
        if isinstance(error, openai.APIStatusError):  # Its message has only OpenAI's kind of body.
            status, said = error.status_code, f"status {error.status_code}, {error.body}"
        elif isinstance(error, _NO_COMPLETION):
            said = "its reply is no chat completion"
        cause = " ".join(said.replace(self._key, "***").split())[:300]
        if status == 402 or getattr(error, "code", None) == "insufficient_quota":
            return UserError(
                f"The teacher at {self._url} has no credit left: {cause}\n"
                "Add some, and run the command again. The replies so far are kept."
            )
        if (
            isinstance(error, openai.APIConnectionError)
            or status in (408, 409, 429)
            or status >= 500
        ):
            return Unavailable(
                f"The teacher at {self._url} is busy or does not answer: {cause}\n"
                "Run the command again later. The replies so far are kept."
            )
        return UserError(
            f"The teacher at {self._url} turned a request down: {cause}\n"
            "Check teacher.url, teacher.name and teacher.options in params.yaml, and the key in "
            f"{KEY_VARIABLE}."
        )


def _content(choice: Any) -> str:
    if (choice.finish_reason or "stop").lower() not in FINISHED:
        return ""
    content = choice.message.content or ""
    if isinstance(content, list):  # Mistral gives its thoughts and its answer as parts.
        return "".join(part["text"] for part in content if part["type"] == "text")
    return content.strip()


def _pause(error: openai.APIStatusError) -> float:
    """The seconds that the server asks us to wait, which it may give as a date."""
    with suppress(InvalidHeader):
        return Retry().parse_retry_after(error.response.headers.get("Retry-After", ""))
    return 0
