CREATE TABLE events (hash BIGINT PRIMARY KEY, expires TIMESTAMP) ENGINE = InnoDB;

CREATE TABLE visitors (hash BIGINT PRIMARY KEY, expires TIMESTAMP) ENGINE = InnoDB;

CREATE TABLE views (
    day DATE, metric TINYINT, type TINYINT, subject BIGINT UNSIGNED,
    locale VARBINARY(12), country VARBINARY(2), device VARBINARY(12), browser VARBINARY(12),
    os VARBINARY(12), source VARBINARY(12), views BIGINT NOT NULL, deduplicated BIGINT NOT NULL,
    PRIMARY KEY (day, metric, type, subject, locale, country, device, browser, os, source)
) ENGINE = InnoDB;

CREATE PROCEDURE record(
    event BIGINT, visitor BIGINT, day DATE, subject BIGINT UNSIGNED,
    locale VARBINARY(12), country VARBINARY(2), device VARBINARY(12), browser VARBINARY(12),
    os VARBINARY(12), source VARBINARY(12)
)
BEGIN
    INSERT IGNORE INTO events VALUES (event, NOW() + INTERVAL 1 DAY);
    IF ROW_COUNT() = 1 THEN
        INSERT IGNORE INTO visitors VALUES (visitor, NOW() + INTERVAL 2 DAY);
        INSERT INTO views
        VALUES (day, 1, 1, subject, locale, country, device, browser, os, source, 1, ROW_COUNT())
        ON DUPLICATE KEY UPDATE views = views + 1, deduplicated = deduplicated + VALUES(deduplicated);
    END IF;
    COMMIT;
END;
