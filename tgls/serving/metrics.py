"""Prometheus metrics. Every label comes from a fixed set, or names the model."""

from collections.abc import Iterable

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Info,
    ProcessCollector,
    generate_latest,
)

from tgls.rewriter import Rewriting
from tgls.serving.source import Source

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


class Metrics:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "tgls_requests", "Requests that have ended.", ["route", "status"], registry=registry
        )
        self.seconds = Histogram(
            "tgls_rewrite_seconds",
            "The time to answer /rewrite, waiting included.",
            buckets=(0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120),
            registry=registry,
        )
        self._texts = Counter("tgls_texts", "Texts answered.", ["status"], registry=registry)
        self._unchanged = Counter(
            "tgls_unchanged_texts", "Texts answered unchanged.", ["reason"], registry=registry
        )
        self._reworded = Counter(
            "tgls_reworded_texts", "Texts with a sentence really reworded.", registry=registry
        )
        self.batch_texts = Histogram(
            "tgls_batch_texts",
            "Texts given to the model at once.",
            buckets=(1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024),
            registry=registry,
        )
        self.queued = Gauge(
            "tgls_queued_requests", "Requests let in and not yet answered.", registry=registry
        )
        self._model = Info("tgls_model", "The model that new requests get.", registry=registry)
        if source.alias:
            following = Gauge(
                "tgls_alias_current", "0 while the alias cannot be followed.", registry=registry
            )
            following.set_function(lambda: source.alias == "current")
        if source.feedback:
            whole = Gauge(
                "tgls_feedback_current",
                "0 while the feedback has a faulty row, or cannot be read.",
                registry=registry,
            )
            whole.set_function(lambda: bool(source.feedback and source.feedback.state == "current"))

    def count(self, texts: Iterable[Rewriting]) -> None:
        for text in texts:
            assert text.result
            self._texts.labels(text.result.status).inc()
            self._reworded.inc(text.is_reworded)
            if not text.result.rewrites:
                self._unchanged.labels(text.result.reason).inc()

    def render(self) -> bytes:
        model = self._source.current
        self._model.info({"version": model.rewriter.version, "address": model.address or ""})
        return generate_latest(self._registry)
