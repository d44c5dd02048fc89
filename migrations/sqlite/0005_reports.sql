-- Reports hold ids, counts and type names; quotations are fetched when one is shown.
CREATE TABLE reports (
    week     TEXT NOT NULL,
    revision INTEGER NOT NULL,
    made_at  INTEGER NOT NULL,
    body     TEXT NOT NULL,
    PRIMARY KEY (week, revision)
);

-- The latest analysis of each week, finished or not.
CREATE TABLE week_checks (
    week           TEXT PRIMARY KEY,
    checked_at     INTEGER NOT NULL,
    cases          INTEGER NOT NULL,
    case_revisions INTEGER NOT NULL,
    requests       REAL NOT NULL,
    body           TEXT NOT NULL
);

-- Every finding that a check has made, as last seen.
CREATE TABLE findings (
    key         TEXT PRIMARY KEY,
    week        TEXT NOT NULL,
    -- An alarm that the week's latest check still raises.
    raised      BOOLEAN NOT NULL,
    notified_at INTEGER,
    body        TEXT NOT NULL
);
CREATE INDEX findings_by_week ON findings (week);
