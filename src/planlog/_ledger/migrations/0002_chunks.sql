-- The large bodies of other rows, in compressed chunks. `content` is the digest of a chunk's text.

CREATE TABLE chunks (
    workspace TEXT NOT NULL, seq BIGINT NOT NULL, at BIGINT NOT NULL, digest TEXT NOT NULL,
    content TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (workspace, seq),
    UNIQUE (workspace, content)
);
