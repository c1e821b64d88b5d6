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

-- The id of the key file under which keys.secret, keys.retired and reset_tokens.token are encrypted.
-- It is empty if they are not.
ALTER TABLE store ADD COLUMN key_file_id TEXT NOT NULL DEFAULT '';

-- Whether the database's free space may still hold them as they were before.
ALTER TABLE store ADD COLUMN holds_key_traces INTEGER NOT NULL DEFAULT 0;

-- Summaries of each node's readings over five minutes, an hour and a day. The id holds the node,
-- the length and the start: see store/summaries.py. A cell is as summaries/cells.py packs it.
CREATE TABLE summaries (
    id INTEGER PRIMARY KEY,
    -- Of all the readings. NULL if retention has deleted them all.
    whole BLOB,
    -- Of those that retention has deleted, which is what remains when the rest is summarised anew.
    deleted BLOB,
    -- Whether any reading that is still stored could not be decoded.
    undecoded INTEGER NOT NULL
);

-- The names, units, kinds and options that the numbers in a node's cells stand for, as JSON.
CREATE TABLE series (
    node_id INTEGER PRIMARY KEY,
    entries TEXT NOT NULL
);

-- One row. The summaries hold the readings up to the position, but for those in stale_days.
-- The revision rises whenever work that is under way may have become wrong.
CREATE TABLE summarised (
    position INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    deleted_readings INTEGER NOT NULL
);
INSERT INTO summarised (position, revision, deleted_readings)
SELECT 0, 0,
    (SELECT COALESCE(SUM(readings), 0) FROM activity) - (SELECT COUNT(*) FROM node_readings);

-- The readings of a node and day, between two positions, that are to be summarised again.
CREATE TABLE stale_days (
    node_id INTEGER NOT NULL,
    day INTEGER NOT NULL,
    after_position INTEGER NOT NULL,
    last_position INTEGER NOT NULL,
    PRIMARY KEY (node_id, day)
) WITHOUT ROWID;

-- For a one-way reading, whose stream outlasts a restart: keys.boot_began when it was stored.
ALTER TABLE readings ADD COLUMN boot_began INTEGER;

-- The store's size over the last week.
CREATE TABLE sizes (
    measured REAL PRIMARY KEY,
    bytes INTEGER NOT NULL
);

ALTER TABLE nodes ADD COLUMN note TEXT NOT NULL DEFAULT '';

-- Rises whenever counters of frames are stored. A row of activity has the one that last changed it.
ALTER TABLE store ADD COLUMN activity_revision INTEGER NOT NULL DEFAULT 0;
ALTER TABLE activity ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;

-- The node's lost readings when a gateway last counted them, and when it last found more.
-- The count is NULL while it holds losses whose time nobody knows.
ALTER TABLE activity ADD COLUMN lost_counted INTEGER DEFAULT 0;
ALTER TABLE activity ADD COLUMN lost_at REAL;
UPDATE activity SET lost_counted = NULL;

CREATE INDEX commands_by_node ON commands (node_id, id);

-- Serial ports that `pagelink flash` has asked the gateways to let go of. ports.py names devices.
CREATE TABLE port_loans (
    device TEXT PRIMARY KEY,
    borrower TEXT NOT NULL,
    renewed REAL NOT NULL,
    renewed_steady REAL NOT NULL,
    renewed_boot TEXT NOT NULL,
    -- Set by the gateway that has closed the port.
    gateway TEXT,
    baud INTEGER
);

-- A gateway of an earlier release that is still running leaves this at 0.
ALTER TABLE gateways ADD COLUMN knows_key_files INTEGER NOT NULL DEFAULT 0;
