-- A gateway of an earlier release that is still running leaves this at 0.
ALTER TABLE gateways ADD COLUMN knows_key_files INTEGER NOT NULL DEFAULT 0;
