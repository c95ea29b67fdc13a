CREATE TABLE incidents (
    number INTEGER PRIMARY KEY AUTOINCREMENT, -- order of arrival
    change INTEGER NOT NULL UNIQUE,           -- order of the latest change
    id TEXT NOT NULL UNIQUE,
    reported_at REAL NOT NULL,
    attack_type TEXT NOT NULL,
    source TEXT,
    target TEXT,
    origin TEXT NOT NULL,
    sensor TEXT NOT NULL,
    acknowledged INTEGER NOT NULL DEFAULT 0,
    mute INTEGER,
    status TEXT AS (
        CASE WHEN acknowledged THEN 'acknowledged' WHEN mute THEN 'muted' ELSE 'open' END
    ) STORED,
    body BLOB NOT NULL -- the Incident, as JSON
);

-- An incident's kind is its type, status, origin and sensor. There are few kinds, so a listing
-- merges one run of an index for each kind that it wants, and never reads a row that it skips.
CREATE INDEX by_time ON incidents (reported_at);
CREATE INDEX by_kind ON incidents (attack_type, status, origin, sensor, reported_at);
CREATE INDEX by_source ON incidents (source, attack_type, status, origin, sensor, reported_at);
CREATE INDEX by_target ON incidents (target, attack_type, status, origin, sensor, reported_at);
CREATE INDEX by_mute ON incidents (mute) WHERE mute IS NOT NULL;

-- Counts of incidents by minute, hour and day, and (step 0) in all. Triggers keep them exact.
CREATE TABLE tallies (
    step INTEGER, start INTEGER, attack_type TEXT, status TEXT, origin TEXT, sensor TEXT,
    incidents INTEGER NOT NULL,
    PRIMARY KEY (step, start, attack_type, status, origin, sensor)
) WITHOUT ROWID;

-- Inserting into this view is a procedure call: it adds `amount` to each of an incident's tallies.
CREATE VIEW tally (time, attack_type, status, origin, sensor, amount) AS SELECT 0, 0, 0, 0, 0, 0;
CREATE TRIGGER add_to_tallies INSTEAD OF INSERT ON tally BEGIN
    INSERT INTO tallies
    SELECT column1, coalesce(CAST(new.time / column1 AS INTEGER) * column1, 0),
           new.attack_type, new.status, new.origin, new.sensor, new.amount
    FROM (VALUES (0), (60), (3600), (86400)) WHERE true
    ON CONFLICT DO UPDATE SET incidents = incidents + new.amount;
END;
CREATE TRIGGER drop_empty_tally AFTER UPDATE ON tallies WHEN new.incidents = 0 BEGIN
    DELETE FROM tallies WHERE (step, start, attack_type, status, origin, sensor)
        = (new.step, new.start, new.attack_type, new.status, new.origin, new.sensor);
END;

CREATE TRIGGER incident_added AFTER INSERT ON incidents BEGIN
    INSERT INTO tally VALUES
        (new.reported_at, new.attack_type, new.status, new.origin, new.sensor, 1);
    UPDATE mutes SET incidents = incidents + 1 WHERE id = new.mute;
END;
CREATE TRIGGER incident_moved AFTER UPDATE ON incidents
WHEN (old.attack_type, old.status, old.mute) IS NOT (new.attack_type, new.status, new.mute) BEGIN
    INSERT INTO tally VALUES
        (old.reported_at, old.attack_type, old.status, old.origin, old.sensor, -1),
        (new.reported_at, new.attack_type, new.status, new.origin, new.sensor, 1);
    UPDATE mutes SET incidents = incidents + 1 WHERE id = new.mute AND new.mute IS NOT old.mute;
END;
CREATE TRIGGER incident_removed AFTER DELETE ON incidents BEGIN
    INSERT INTO tally VALUES
        (old.reported_at, old.attack_type, old.status, old.origin, old.sensor, -1);
END;

CREATE TABLE mutes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    attack_type TEXT,
    source TEXT,
    target TEXT,
    note TEXT NOT NULL,
    created_at REAL NOT NULL,
    expires_at REAL,
    incidents INTEGER NOT NULL DEFAULT 0
);

-- How far each reader has got. The row named 'change' is the store's own count of changes.
CREATE TABLE cursors (name TEXT PRIMARY KEY, position INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO cursors VALUES ('change', 0);

-- The fleet's sensors, as the centre last heard of them.
CREATE TABLE sensors (name TEXT PRIMARY KEY, last_heard REAL NOT NULL, health BLOB NOT NULL);
