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
