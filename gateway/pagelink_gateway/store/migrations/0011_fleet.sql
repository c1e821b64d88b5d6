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
