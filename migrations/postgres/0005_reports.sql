-- Reports hold ids, counts and type names; quotations are fetched when one is shown.
CREATE TABLE reports (
    week     TEXT NOT NULL,
    revision BIGINT NOT NULL,
    made_at  BIGINT NOT NULL,
    body     TEXT NOT NULL,
    PRIMARY KEY (week, revision)
);

-- The latest analysis of each week, finished or not.
CREATE TABLE week_checks (
    week           TEXT PRIMARY KEY,
    checked_at     BIGINT NOT NULL,
    cases          BIGINT NOT NULL,
    case_revisions BIGINT NOT NULL,
    requests       DOUBLE PRECISION NOT NULL,
    body           TEXT NOT NULL
);

-- Every finding that a check has made, as last seen.
CREATE TABLE findings (
    key         TEXT PRIMARY KEY,
    week        TEXT NOT NULL,
    -- An alarm that the week's latest check still raises.
    raised      BOOLEAN NOT NULL,
    notified_at BIGINT,
    body        TEXT NOT NULL
);
CREATE INDEX findings_by_week ON findings (week);
