"""Keeps the metrics that Prometheus reads, and logs a line for each answer."""

import logging

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest

from agent.types import Answer

logger = logging.getLogger(__name__)

_SECONDS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 90)


class Metrics:
    def __init__(self) -> None:
        registry = self._registry = CollectorRegistry()
        self._answers = Counter(
            "deskhand_answers", "Answers given", ["outcome", "platform"], registry=registry
        )
        self._node_seconds = Histogram(
            "deskhand_node_seconds", "Time in a node", ["node"], buckets=_SECONDS, registry=registry
        )
        self._tokens = Counter("deskhand_tokens", "Model tokens", ["direction"], registry=registry)
        self.queue_depth = Gauge(
            "deskhand_queue_depth", "Messages waiting for an answer", registry=registry
        )
        self.sync_age = Gauge(
            "deskhand_last_sync_age_seconds", "Time since the last good sync", registry=registry
        )

    def observe(self, answer: Answer, platform: str) -> None:
        self._answers.labels(answer.outcome, platform).inc()
        self._tokens.labels("input").inc(answer.input_tokens)
        self._tokens.labels("output").inc(answer.output_tokens)
        for step in answer.steps:
            self._node_seconds.labels(step.name).observe(step.seconds)
        figures = {
            "platform": platform,
            "outcome": answer.outcome,
            "seconds": round(answer.seconds, 3),
            "model_calls": answer.model_calls,
        }
        logger.info("Answered", extra={"figures": figures})

    def render(self) -> bytes:
        return generate_latest(self._registry)
