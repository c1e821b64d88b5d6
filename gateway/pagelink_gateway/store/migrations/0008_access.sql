-- A revoked token keeps its row, so that no restore can bring it back.
CREATE TABLE tokens (
    digest BLOB PRIMARY KEY,
    name TEXT NOT NULL,
    role TEXT NOT NULL,
    created REAL NOT NULL,
    created_by TEXT NOT NULL,
    revoked INTEGER NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX tokens_by_name ON tokens (name) WHERE revoked = 0;

CREATE TABLE audit (
    position INTEGER PRIMARY KEY,
    -- Routine entries and the others are counted apart, and each kind has its own limit.
    routine INTEGER NOT NULL,
    ordinal INTEGER NOT NULL,
    time REAL NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    node_id INTEGER,
    -- The node's name at that time.
    node TEXT,
    detail TEXT NOT NULL
);
CREATE INDEX audit_by_ordinal ON audit (routine, ordinal);
CREATE INDEX audit_by_node ON audit (node_id, position);

ALTER TABLE commands ADD COLUMN sent_by TEXT NOT NULL DEFAULT '';
