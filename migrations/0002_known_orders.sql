-- Beside the fingerprints of some orders, the ids of those that were paid or stored a payment's id.
-- It is NULL in the rows of format 1, and the drivers may write an empty list as NULL.
ALTER TABLE fingerprints ADD COLUMN known BYTEA;

-- size now ranks across currencies, by the rough rates of reconcile/worth.go.
CREATE TEMPORARY TABLE rough_rates (code TEXT PRIMARY KEY, rate DOUBLE PRECISION NOT NULL);
INSERT INTO rough_rates (code, rate) VALUES
    ('BTC', 0.00002),
    ('ETH', 0.0005),
    ('BCH', 0.005), ('BNB', 0.005), ('LTC', 0.005), ('SOL', 0.005), ('XMR', 0.005),
    ('BHD', 0.4), ('KWD', 0.4), ('OMR', 0.4),
    ('AED', 4), ('BRL', 4), ('GEL', 4), ('ILS', 4), ('MYR', 4), ('PEN', 4), ('PLN', 4), ('QAR', 4), ('RON', 4), ('SAR', 4), ('TND', 4),
    ('CNY', 10), ('DKK', 10), ('GHS', 10), ('HKD', 10), ('MAD', 10), ('NOK', 10), ('SEK', 10),
    ('CZK', 30), ('EGP', 30), ('MXN', 30), ('THB', 30), ('TRY', 30), ('TWD', 30), ('UAH', 30), ('UYU', 30), ('ZAR', 30),
    ('BDT', 100), ('DOP', 100), ('DZD', 100), ('INR', 100), ('ISK', 100), ('JPY', 100), ('KES', 100), ('PHP', 100), ('RSD', 100), ('RUB', 100),
    ('AMD', 400), ('CRC', 400), ('HUF', 400), ('KZT', 400), ('LKR', 400), ('PKR', 400), ('XAF', 400), ('XOF', 400),
    ('ARS', 1000), ('CLP', 1000), ('IQD', 1000), ('KRW', 1000), ('NGN', 1000), ('RWF', 1000),
    ('COP', 4000), ('KHR', 4000), ('MNT', 4000), ('PYG', 4000), ('TZS', 4000), ('UGX', 4000),
    ('IDR', 20000), ('LAK', 20000), ('UZS', 20000), ('VND', 20000);
UPDATE cases SET size = CAST(round(100 * CAST(at_risk AS DOUBLE PRECISION) / rate) AS BIGINT)
    FROM rough_rates WHERE code = currency AND size < 10000000000000;
UPDATE case_versions SET size = CAST(round(100 * CAST(at_risk AS DOUBLE PRECISION) / rate) AS BIGINT)
    FROM rough_rates WHERE code = currency AND size < 10000000000000;
DROP TABLE rough_rates;
