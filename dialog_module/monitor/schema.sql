-- What stands of every session. A `body` is the msgpack of a struct; the other columns repeat what is searched or sorted.
-- `words`, `labels` and `agreed` are folded for searching.

CREATE TABLE sessions (
    id INTEGER PRIMARY KEY, name TEXT, number INTEGER, open INTEGER, trouble INTEGER, ended REAL, began REAL,
    units INTEGER, resets INTEGER, alerts INTEGER, agreed TEXT, words TEXT, body BLOB
);
CREATE INDEX sessions_by_name ON sessions (name, number);
CREATE INDEX sessions_by_attention ON sessions (open DESC, trouble DESC, ended DESC, name);

-- A search reads all of this table, so the bodies lie apart.
CREATE TABLE units (
    session INTEGER, unit INTEGER, time REAL, speaker TEXT, act TEXT, arguments TEXT, verdict TEXT, uncertain INTEGER,
    rank INTEGER, origin TEXT, state TEXT, words TEXT, labels TEXT, body_id INTEGER,
    PRIMARY KEY (session, unit)
) WITHOUT ROWID;
CREATE INDEX resets ON units (session, unit) WHERE verdict = 'reset';
CREATE TABLE bodies (id INTEGER PRIMARY KEY, body BLOB);

-- `speeches` is the session's count when the alert was raised: a rule fires at most once until someone speaks again.
CREATE TABLE alerts (
    session INTEGER, unit INTEGER, name TEXT, message TEXT, speeches INTEGER, UNIQUE (session, name, speeches)
);
CREATE INDEX alerts_by_name ON alerts (name);
CREATE TABLE doubts (session INTEGER, unit INTEGER, body BLOB, UNIQUE (session, unit, body));
CREATE TABLE flows (hash TEXT PRIMARY KEY, text TEXT);
CREATE TABLE bookmarks (name TEXT PRIMARY KEY, body BLOB);

-- Only the triggers write here, so the totals are always those of the units that stand. `rank` is -1 if not scored.
CREATE TABLE totals (
    act TEXT, verdict TEXT, uncertain INTEGER, rank INTEGER, origin TEXT, state TEXT, units INTEGER,
    PRIMARY KEY (act, verdict, uncertain, rank, origin, state)
) WITHOUT ROWID;

CREATE TRIGGER unit_added AFTER INSERT ON units BEGIN
    INSERT INTO totals VALUES (new.act, new.verdict, new.uncertain, new.rank, new.origin, new.state, 1)
    ON CONFLICT (act, verdict, uncertain, rank, origin, state) DO UPDATE SET units = units + 1;
END;

CREATE TRIGGER unit_removed AFTER DELETE ON units BEGIN
    UPDATE totals SET units = units - 1
    WHERE (act, verdict, uncertain, rank, origin, state) = (old.act, old.verdict, old.uncertain, old.rank, old.origin, old.state);
    DELETE FROM bodies WHERE id = old.body_id;
END;

CREATE TRIGGER session_removed AFTER DELETE ON sessions BEGIN
    DELETE FROM units WHERE session = old.id;
    DELETE FROM alerts WHERE session = old.id;
    DELETE FROM doubts WHERE session = old.id;
END;
