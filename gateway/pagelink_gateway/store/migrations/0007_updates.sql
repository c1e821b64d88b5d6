-- Rises with each firmware report and each change of an update's state.
ALTER TABLE store ADD COLUMN update_revision INTEGER NOT NULL DEFAULT 0;
ALTER TABLE store ADD COLUMN last_update INTEGER NOT NULL DEFAULT 0;

-- Those of the reboots that started an update, before which a node accounts for every reading.
ALTER TABLE activity ADD COLUMN clean_reboots INTEGER NOT NULL DEFAULT 0;

-- What a one-way key was flashed with.
ALTER TABLE keys ADD COLUMN firmware_version TEXT;
ALTER TABLE keys ADD COLUMN board TEXT;

CREATE TABLE firmware (
    node_id INTEGER PRIMARY KEY,
    -- The update_revision at which this row, or the state of the node's update, last changed.
    revision INTEGER NOT NULL,
    -- As the node sent it in that stream. It is empty if the firmware has none to send.
    report BLOB,
    stream BLOB,
    reset_cause INTEGER,
    -- Of the node's transfer ids. It outlives an update, so that the next one resumes.
    salt BLOB,
    -- The node's latest. No other can be unfinished.
    update_id INTEGER
);
CREATE INDEX firmware_by_revision ON firmware (revision);

CREATE TABLE updates (
    id INTEGER PRIMARY KEY,
    -- The release. Its digest is of both images.
    digest BLOB NOT NULL,
    version TEXT NOT NULL,
    board TEXT NOT NULL,
    signer_id BLOB,
    storage BLOB NOT NULL,
    slot0_bytes INTEGER NOT NULL,
    slot1_bytes INTEGER NOT NULL,
    schema_id TEXT,
    state TEXT NOT NULL,
    code TEXT NOT NULL DEFAULT '',
    reason TEXT NOT NULL DEFAULT '',
    -- Whether a node has confirmed the release, so that the others may follow.
    proven INTEGER NOT NULL DEFAULT 0,
    created REAL NOT NULL,
    ended REAL,
    -- The update_revision at which it last began to run, or stopped.
    revision INTEGER NOT NULL,
    build_id BLOB
);
CREATE INDEX updates_by_revision ON updates (revision);
CREATE INDEX updates_unfinished ON updates (id) WHERE ended IS NULL;

-- Only a running update has any.
CREATE TABLE update_images (
    update_id INTEGER NOT NULL,
    slot INTEGER NOT NULL,
    image BLOB NOT NULL,
    PRIMARY KEY (update_id, slot)
);

CREATE TABLE update_nodes (
    update_id INTEGER NOT NULL,
    node_id INTEGER NOT NULL,
    state TEXT NOT NULL,
    code TEXT NOT NULL,
    reason TEXT NOT NULL,
    bytes_done INTEGER NOT NULL,
    bytes_total INTEGER NOT NULL,
    -- Set before it is first offered.
    transfer_id BLOB,
    -- The Moment of its last progress, and how long after that its turn lapses.
    moved REAL,
    moved_steady REAL,
    moved_boot TEXT,
    turn_s REAL,
    bytes_per_s REAL,
    -- Whether the node has been given the update's schema, and the one that it had before.
    has_schema INTEGER NOT NULL DEFAULT 0,
    earlier_schema_id TEXT,
    PRIMARY KEY (update_id, node_id)
) WITHOUT ROWID;
CREATE INDEX update_nodes_by_state ON update_nodes (update_id, state);
