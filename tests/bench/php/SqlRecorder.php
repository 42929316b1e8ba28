<?php

declare(strict_types=1);

namespace Bench;

use Memcounter\Analytics\Hasher;

/** What Analytics::record() does, or its main part, as one transaction of prepared statements on MariaDB. */
final class SqlRecorder
{
    private const EVENT = 'INSERT IGNORE INTO events VALUES (?, NOW() + INTERVAL 1 DAY)';
    private const VISITOR = 'INSERT IGNORE INTO visitors VALUES (?, NOW() + INTERVAL 2 DAY)';
    private const AGGREGATE = 'INSERT INTO views VALUES (?, 1, 1, ?, ?, ?, ?, ?, ?, ?, 1, ?) ON DUPLICATE KEY
        UPDATE views = views + 1, deduplicated = deduplicated + VALUES(deduplicated)';

    private readonly \mysqli $database;
    private readonly Hasher $hasher;
    private readonly string $day;

    /** @var array<string, \mysqli_stmt> */
    private array $statements = [];

    public function __construct(string $socket)
    {
        $this->database = new \mysqli('localhost', 'root', '', 'bench', 0, $socket);
        $this->database->autocommit(false);
        $this->hasher = new Hasher(SECRET);
        $this->day = date('Y-m-d');
    }

    /** @param array<string, string> $dimensions */
    public function byStatements(int $id, array $dimensions, string $visitor, string $event): void
    {
        if ($this->run(self::EVENT, [$this->event("$id:$event")]) === 1) {
            $first = $this->run(self::VISITOR, [$this->hasher->keyed("$this->day-$id:$visitor")]);
            $this->run(self::AGGREGATE, [$this->day, $id, ...array_values($dimensions), $first]);
        }
        $this->database->commit();
    }

    /**
     * The same in one round trip.
     *
     * @param array<string, string> $dimensions
     */
    public function byProcedure(int $id, array $dimensions, string $visitor, string $event): void
    {
        $hashes = [$this->event("$id:$event"), $this->hasher->keyed("$this->day-$id:$visitor")];
        $values = [...$hashes, $this->day, $id, ...array_values($dimensions)];
        $this->run('CALL record(?, ?, ?, ?, ?, ?, ?, ?, ?, ?)', $values);
    }

    /**
     * With the hours, the summaries and the visitors that memcounter keeps too.
     *
     * @param array<string, string> $dimensions
     */
    public function byFullProcedure(int $id, array $dimensions, string $visitor, string $event): void
    {
        $hashes = [$this->event("$id:$event"), $this->hasher->keyed("$this->day-$id:$visitor")];
        $values = [$this->hasher->keyed($visitor), ...$hashes, $this->day, $id, ...array_values($dimensions)];
        $this->run('CALL record_all(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)', $values);
    }

    private function event(string $event): int
    {
        return unpack('J', hash('xxh3', $event, true, ['seed' => 1]))[1] & PHP_INT_MAX;
    }

    /** @param list<int|string> $values */
    private function run(string $sql, array $values): int
    {
        $statement = $this->statements[$sql] ??= $this->database->prepare($sql);
        $statement->execute($values);
        return $statement->affected_rows;
    }
}
