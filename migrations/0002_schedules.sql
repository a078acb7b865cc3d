-- A schedule of frequent runs prunes after each of them.
CREATE INDEX runs_by_start ON runs (shop, started_at);
