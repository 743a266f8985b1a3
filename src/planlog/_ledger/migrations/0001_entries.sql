-- Rows are only ever added, except in `chains`. Each has its place (seq) in its workspace's hash chain, its content as
-- JSON (body), and a few columns to be found by. The digest covers all of them. `run` is always a root run's id.

CREATE TABLE chains (
    workspace TEXT NOT NULL PRIMARY KEY,
    seq BIGINT NOT NULL,
    digest TEXT NOT NULL
);

CREATE TABLE runs (
    workspace TEXT NOT NULL, seq BIGINT NOT NULL, at BIGINT NOT NULL, digest TEXT NOT NULL,
    id TEXT NOT NULL UNIQUE,
    run TEXT NOT NULL,
    run_key TEXT,
    binding TEXT NOT NULL,
    steps BIGINT NOT NULL,
    title TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (workspace, seq),
    UNIQUE (workspace, run_key)
);
CREATE INDEX runs_by_root ON runs (run);
CREATE INDEX runs_by_time ON runs (at, seq);

CREATE TABLE run_states (
    workspace TEXT NOT NULL, seq BIGINT NOT NULL, at BIGINT NOT NULL, digest TEXT NOT NULL,
    run TEXT NOT NULL,
    status TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (workspace, seq)
);
CREATE INDEX run_states_by_run ON run_states (run, seq);
CREATE INDEX run_states_by_status ON run_states (status, workspace);

CREATE TABLE notes (
    workspace TEXT NOT NULL, seq BIGINT NOT NULL, at BIGINT NOT NULL, digest TEXT NOT NULL,
    run TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (workspace, seq)
);
CREATE INDEX notes_by_run ON notes (run);

CREATE TABLE releases (
    workspace TEXT NOT NULL, seq BIGINT NOT NULL, at BIGINT NOT NULL, digest TEXT NOT NULL,
    id TEXT NOT NULL UNIQUE,
    slot TEXT NOT NULL,
    expires BIGINT NOT NULL,
    uses BIGINT,
    body TEXT NOT NULL,
    PRIMARY KEY (workspace, seq)
);
CREATE INDEX releases_by_slot ON releases (workspace, slot, seq);
CREATE INDEX releases_by_expiry ON releases (workspace, slot, expires);
CREATE INDEX releases_by_time ON releases (at, seq);

CREATE TABLE revocations (
    workspace TEXT NOT NULL, seq BIGINT NOT NULL, at BIGINT NOT NULL, digest TEXT NOT NULL,
    release_id TEXT NOT NULL UNIQUE,
    body TEXT NOT NULL,
    PRIMARY KEY (workspace, seq)
);

CREATE TABLE attempts (
    workspace TEXT NOT NULL, seq BIGINT NOT NULL, at BIGINT NOT NULL, digest TEXT NOT NULL,
    id TEXT NOT NULL UNIQUE,
    run TEXT NOT NULL,
    release_id TEXT,
    use_number BIGINT,
    changes_file BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (workspace, seq),
    UNIQUE (release_id, use_number)
);
CREATE INDEX attempts_by_run ON attempts (run);

CREATE TABLE receipts (
    workspace TEXT NOT NULL, seq BIGINT NOT NULL, at BIGINT NOT NULL, digest TEXT NOT NULL,
    run TEXT NOT NULL,
    attempt TEXT NOT NULL,
    status TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (workspace, seq),
    UNIQUE (attempt, status)
);
CREATE INDEX receipts_by_run ON receipts (run);

CREATE TABLE specs (
    workspace TEXT NOT NULL, seq BIGINT NOT NULL, at BIGINT NOT NULL, digest TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (workspace, seq)
);
CREATE INDEX specs_by_fingerprint ON specs (fingerprint);
