-- Beside the fingerprints of some orders, the ids of those that were paid or stored a payment's id.
-- It is NULL in the rows of format 1, and the drivers may write an empty list as NULL.
ALTER TABLE fingerprints ADD COLUMN known BYTEA;
