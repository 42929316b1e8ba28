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

CREATE TABLE hours (
    day DATE, metric TINYINT, type TINYINT, subject BIGINT UNSIGNED, hour TINYINT,
    views BIGINT NOT NULL, deduplicated BIGINT NOT NULL,
    PRIMARY KEY (day, metric, type, subject, hour)
) ENGINE = InnoDB;

CREATE TABLE summaries (
    day DATE, metric TINYINT, type TINYINT, kind TINYINT, value VARBINARY(40),
    views BIGINT NOT NULL, deduplicated BIGINT NOT NULL,
    PRIMARY KEY (day, metric, type, kind, value)
) ENGINE = InnoDB;

CREATE TABLE visits (
    day DATE, metric TINYINT, type TINYINT, subject BIGINT UNSIGNED, member BIGINT, seen TIMESTAMP,
    PRIMARY KEY (day, metric, type, subject, member)
) ENGINE = InnoDB;

CREATE PROCEDURE record_all(
    member BIGINT, event BIGINT, visitor BIGINT, day DATE, subject BIGINT UNSIGNED,
    locale VARBINARY(12), country VARBINARY(2), device VARBINARY(12), browser VARBINARY(12),
    os VARBINARY(12), source VARBINARY(12)
)
BEGIN
    DECLARE is_first INT;
    INSERT IGNORE INTO events VALUES (event, NOW() + INTERVAL 1 DAY);
    IF ROW_COUNT() = 1 THEN
        INSERT IGNORE INTO visitors VALUES (visitor, NOW() + INTERVAL 2 DAY);
        SET is_first = ROW_COUNT();
        INSERT INTO views
        VALUES (day, 1, 1, subject, locale, country, device, browser, os, source, 1, is_first)
        ON DUPLICATE KEY UPDATE views = views + 1, deduplicated = deduplicated + is_first;
        INSERT INTO hours VALUES (day, 1, 1, subject, HOUR(NOW()), 1, is_first)
        ON DUPLICATE KEY UPDATE views = views + 1, deduplicated = deduplicated + is_first;
        INSERT INTO summaries VALUES
            (day, 1, 1, 1, CONCAT_WS('/', locale, country), 1, is_first),
            (day, 1, 1, 2, CONCAT_WS('/', device, browser, os), 1, is_first),
            (day, 1, 1, 3, source, 1, is_first)
        ON DUPLICATE KEY UPDATE views = views + 1, deduplicated = deduplicated + is_first;
        INSERT INTO visits VALUES (day, 1, 1, subject, member, NOW())
        ON DUPLICATE KEY UPDATE seen = NOW();
    END IF;
    COMMIT;
END;
