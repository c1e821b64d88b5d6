-- Tokens, and the log of who did what.

CREATE TABLE audit (
    position INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    node_id INTEGER,
    -- The node's name at that time.
    node TEXT,
    detail TEXT NOT NULL
);

ALTER TABLE commands ADD COLUMN sent_by TEXT NOT NULL DEFAULT '';
