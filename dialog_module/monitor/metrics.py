"""The figures for Prometheus, which are the page's own. No label holds a session or speech."""

from collections.abc import Iterator, Mapping

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric, UnknownMetricFamily
from prometheus_client.registry import Collector

from dialog_module.monitor.history.events import EventHistory
from dialog_module.monitor.monitor import LiveMonitor, Monitor
from dialog_module.monitor.search import overview

PREFIX = "dialog_module_"


class Metrics(Collector):
    """The totals fall when a unit is retracted or expires, so they are not typed as counters."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor

    def collect(self) -> Iterator[Metric]:
        history = self._monitor.history
        with history.store.unchanging() as store:
            counted = overview(store)
        tally = counted.tally
        fitting = tally.units - tally.deviations - tally.resets
        verdicts = {"ok": fitting, "deviation": tally.deviations, "reset": tally.resets}
        ranks = {"first": tally.first, "second_or_third": tally.three - tally.first, "miss": tally.scored - tally.three}
        yield _labelled("units_total", "Units that stand, by the flow's verdict.", "verdict", verdicts)
        yield UnknownMetricFamily(PREFIX + "uncertain_units_total", "Those that are uncertain.", tally.uncertain)
        yield _labelled("predictions_total", "Predictions scored, by the rank of the act that came.", "rank", ranks)
        yield _labelled("alerts_total", "Alerts that stand, by rule.", "name", counted.alerts)
        yield _gauge("sessions_alerted", "Open sessions with an alert that lasts, other than silence.", counted.alerted)
        yield _gauge("sessions_silent", "Open sessions whose only trouble is silence.", counted.silent)
        yield _gauge("monitor_behind", "Whether the totals lack some of what was said.", history.behind)
        if isinstance(self._monitor, LiveMonitor):
            yield from _of_the_node(self._monitor)


def _of_the_node(monitor: LiveMonitor) -> Iterator[Metric]:
    up, beat = monitor.node.state == "up", monitor.node.heartbeat
    missed = monitor.history.client.missed if isinstance(monitor.history, EventHistory) else 0
    yield _gauge("node_up", "Whether a node is connected and answers.", up)
    yield CounterMetricFamily(PREFIX + "missed_units", "Units that did not reach the monitor live.", missed)
    if up and beat:
        yield _gauge("sessions_open", "Sessions open at the node.", beat.sessions)
        yield _gauge("node_uptime_seconds", "Time since the node started.", beat.uptime)
        yield _gauge("latency_mean_seconds", "Mean time for a batch, between the last heartbeats.", beat.latency_mean)
        yield _gauge("latency_max_seconds", "Longest time for a batch, between the last heartbeats.", beat.latency_max)
        meaning = "The node's own counters: messages taken, and events."
        yield _labelled("node_events", meaning, "kind", beat.counters, CounterMetricFamily)


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(PREFIX + name, meaning, value)


def _labelled(
    name: str,
    meaning: str,
    label: str,
    counts: Mapping[str, int],
    kind: type[UnknownMetricFamily | CounterMetricFamily] = UnknownMetricFamily,
) -> Metric:
    family = kind(PREFIX + name, meaning, labels=[label])
    for value, count in counts.items():
        family.add_metric([value], count)
    return family
