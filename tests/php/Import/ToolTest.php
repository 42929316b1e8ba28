<?php

declare(strict_types=1);

namespace Memcounter\Tests\Import;

use Memcounter\Tests\Support\ImportTestCase;

final class ToolTest extends ImportTestCase
{
    public function testTheDaysThatPruneKeepsIncludeToday(): void
    {
        $daemon = $this->daemon();
        $views = self::analytics($daemon);
        do {
            $today = $views->today();
            $views->record('post', 1, at: new \DateTimeImmutable($views->today(1) . ' 12:00 Europe/Kyiv'));
            $outputs = array_map(fn ($days) => $this->tool($daemon, 'prune', $days)->succeed(), ['2', '1']);
        } while ($views->today() !== $today);
        $this->assertSame(["0 aggregates removed\n", "1 aggregates removed\n"], $outputs);
    }

    public function testTheOptionsOfAnImport(): void
    {
        $daemon = $this->daemon();
        $file = $this->save(['Tag,page,views', '01/02/2026,/a,1', '01/02/2026,/b,2']);
        $run = fn (...$flags) => $this
            ->tool($daemon, 'import-csv', '--dates=dmy', '--column', 'date=Tag', $file, ...$flags)->succeed();
        $this->assertSame("$file: 3 views would be added\n  2026-02-01: 3 views\n", $run('--dry-run'));
        $this->assertSame("$file: 2 views added, 1 lines skipped\n", $run('--except=/a'));
        $this->assertStringContainsString('the place of 2 views', $run('--replace'));
        $this->assertSame("$file: 3 views removed\n", $run('--undo'));
    }

    public function testTheOtherCommands(): void
    {
        $daemon = $this->daemon();
        $this->assertSame(self::CSV . ": 1242 views added\n", $this->tool($daemon, 'import-csv', self::CSV)->succeed());
        $this->assertSame("0 aggregates moved\n", $this->tool($daemon, 'migrate')->succeed());
        $this->assertSame("30 views removed\n", $this->tool($daemon, 'forget', '--prefix', 'post', 'caf')->succeed());
        $this->assertSame("0 aggregates removed\n", $this->tool($daemon, 'prune', '36500')->succeed());
        $this->assertSame("2 aggregates removed\n", $this->tool($daemon, 'prune', self::DAY)->succeed());
        $this->assertSame('', $this->tool($daemon, 'claim')->succeed());
        $this->assertStringEndsWith(" views today\n", $this->tool($daemon, 'status')->succeed());
        $mistakes = [
            ['Usage:', 'prune'], ['is not a date', 'prune', '20261024'], ['at least 1 day', 'prune', '0'],
            ['cannot read', 'import-csv', 'x'], ['cannot take "--dryrun"', 'import-csv', self::CSV, '--dryrun'],
            ['cannot take "--dry-run"', 'prune', '1', '--dry-run'], ['only one', 'import-csv', '--add', '--skip', 'x'],
        ];
        foreach ($mistakes as $case) {
            $tool = $this->tool($daemon, ...array_slice($case, 1));
            $this->assertSame(1, $tool->wait());
            $this->assertStringContainsString($case[0], $tool->output());
        }
    }
}
