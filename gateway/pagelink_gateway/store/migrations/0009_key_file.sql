-- The id of the key file under which keys.secret, keys.retired and reset_tokens.token are encrypted.
-- It is empty if they are not.
ALTER TABLE store ADD COLUMN key_file_id TEXT NOT NULL DEFAULT '';

-- Whether the database's free space may still hold them as they were before.
ALTER TABLE store ADD COLUMN holds_key_traces INTEGER NOT NULL DEFAULT 0;
