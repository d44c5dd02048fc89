-- The ids of a conversation's traces and model responses, by which later spans and scores name it.
CREATE TABLE case_aliases (
    alias   TEXT COLLATE "C" PRIMARY KEY,
    case_id TEXT COLLATE "C" NOT NULL REFERENCES cases (id) ON DELETE CASCADE
);
CREATE INDEX case_aliases_by_case ON case_aliases (case_id);
