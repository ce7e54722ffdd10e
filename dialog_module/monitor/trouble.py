"""Judges how much attention a session needs. An alert ends when its cause does; a closed session keeps its own."""

from dialog_module.flow.definition import AlertRule, matches_act
from dialog_module.monitor.records import Session, Trouble
from dialog_module.monitor.store import SessionStore

RESET_LASTS = 4  # units


def judge(store: SessionStore, session: Session) -> None:
    """Set its `resets`, `alerts`, `alert` and `trouble` from what stands."""
    resets = "SELECT count(*), max(unit) FROM units INDEXED BY resets WHERE session = ? AND verdict = 'reset'"
    session.resets, last_reset = store.run(resets, session.id).fetchone()
    recent = session.resets and (session.closed or last_reset >= session.units - RESET_LASTS)
    session.alerts, session.alert, session.trouble = {}, None, Trouble.RESET if recent else Trouble.NONE
    latest = "SELECT name, count(*), max(speeches), unit FROM alerts WHERE session = ? GROUP BY name ORDER BY 3"
    for name, count, speeches, unit in store.run(latest, session.id).fetchall():
        session.alerts[name] = count
        flow = store.flow(session)
        rule = next((rule for rule in flow.alerts if rule.name == name), None) if flow else None
        if rule and rule.when == "silence":
            if speeches == session.speeches and not session.closed and not session.trouble:
                session.alert, session.trouble = name, Trouble.SILENCE
        elif session.closed or _lasts(store, session, rule or AlertRule(name, "resets", ""), unit or 0):
            session.alert, session.trouble = name, Trouble.ALERT


def _lasts(store: SessionStore, session: Session, rule: AlertRule, unit: int) -> bool:
    """A skipped step lasts until it is taken; a count, until the units that made it have left the rule's window."""
    if rule.when != "skipped":
        return session.units - unit <= rule.within
    since = store.run(
        "SELECT DISTINCT act FROM units WHERE session = ? AND unit > ? AND NOT uncertain", session.id, unit
    )
    return not any(matches_act(act, rule.acts) for (act,) in since)
