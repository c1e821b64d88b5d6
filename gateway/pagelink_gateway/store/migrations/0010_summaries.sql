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
