-- Where each followed access log was last read. The JSON holds offsets and hashes, and no log text.

CREATE TABLE log_positions (
    site TEXT NOT NULL,
    path TEXT NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (site, path)
) STRICT;
