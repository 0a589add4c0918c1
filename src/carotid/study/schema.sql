-- Format version 1. A change to this file needs a new version and a migration in store.py.
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE scans (
    id INTEGER PRIMARY KEY,
    path BLOB NOT NULL,              -- absolute, or relative to the study for a file inside it
    member TEXT NOT NULL,            -- within a zip, or ''
    file TEXT NOT NULL,              -- the name shown in tables
    size INTEGER,
    written_ns INTEGER,
    content TEXT,                    -- SHA-256 of the file
    picture TEXT,                    -- fingerprint of the measured frame; equal in duplicates
    given TEXT NOT NULL,             -- JSON: what the user said of this scan
    recipe TEXT NOT NULL,            -- JSON: method, weights, protocol, version
    details TEXT NOT NULL,           -- JSON: patient, side and so on
    patient TEXT,
    status TEXT NOT NULL,            -- of the automatic result
    doubt REAL NOT NULL,
    lot REAL NOT NULL,               -- a seeded draw from 0 to 1, for the quality sample
    sampled INTEGER NOT NULL,
    overlay TEXT,
    result TEXT NOT NULL,            -- JSON: the automatic numbers
    edit INTEGER REFERENCES edits,   -- the correction in force
    verdict TEXT,
    UNIQUE (path, member)
);
CREATE INDEX scans_by_picture ON scans (picture, file);
CREATE INDEX scans_by_patient ON scans (patient, file);
CREATE INDEX scans_by_file ON scans (file);
CREATE INDEX scans_by_lot ON scans (lot);
CREATE INDEX scans_by_doubt ON scans (doubt DESC, id);
CREATE INDEX scans_to_do ON scans (doubt DESC, id) WHERE (status != 'ok' OR sampled) AND verdict IS NULL;

-- Apart from scans, so that reading a table of numbers does not read every line.
CREATE TABLE drawings (scan INTEGER PRIMARY KEY REFERENCES scans, drawing TEXT NOT NULL);

-- Automatic results that a later run replaced.
CREATE TABLE superseded (scan INTEGER NOT NULL REFERENCES scans, content TEXT, recipe TEXT NOT NULL, result TEXT NOT NULL);

-- Only ever added to. An edit holds the whole corrected state, not a difference.
CREATE TABLE edits (
    id INTEGER PRIMARY KEY,
    scan INTEGER NOT NULL REFERENCES scans,
    content TEXT,                    -- of the file that the reader saw
    reader TEXT NOT NULL,
    blind INTEGER NOT NULL,
    saved_at TEXT NOT NULL,          -- ISO 8601, UTC
    corrected INTEGER NOT NULL,
    verdict TEXT,
    result TEXT NOT NULL,
    correction TEXT NOT NULL
);
CREATE INDEX edits_by_scan ON edits (scan, reader, blind);

-- Counts, kept by triggers so that showing progress never reads every scan.
CREATE TABLE tally (status TEXT, sampled INTEGER, done INTEGER, count INTEGER NOT NULL, PRIMARY KEY (status, sampled, done));
CREATE TRIGGER tally_new AFTER INSERT ON scans BEGIN
    INSERT INTO tally VALUES (new.status, new.sampled, new.verdict IS NOT NULL, 1)
        ON CONFLICT (status, sampled, done) DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER tally_gone AFTER DELETE ON scans BEGIN
    UPDATE tally SET count = count - 1 WHERE (status, sampled, done) = (old.status, old.sampled, old.verdict IS NOT NULL);
END;
CREATE TRIGGER tally_changed AFTER UPDATE OF status, sampled, verdict ON scans BEGIN
    UPDATE tally SET count = count - 1 WHERE (status, sampled, done) = (old.status, old.sampled, old.verdict IS NOT NULL);
    INSERT INTO tally VALUES (new.status, new.sampled, new.verdict IS NOT NULL, 1)
        ON CONFLICT (status, sampled, done) DO UPDATE SET count = count + 1;
END;
