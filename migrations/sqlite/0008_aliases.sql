-- The ids of a conversation's traces and model responses, by which later spans and scores name it.
CREATE TABLE case_aliases (
    alias   TEXT PRIMARY KEY,
    case_id TEXT NOT NULL REFERENCES cases (id) ON DELETE CASCADE
) WITHOUT ROWID;
CREATE INDEX case_aliases_by_case ON case_aliases (case_id);
