<?php

declare(strict_types=1);

namespace Memcounter\Tests;

use Memcounter\Recorded;
use Memcounter\Tests\Support\Browser;
use Memcounter\Tests\Support\Cluster;
use Memcounter\Tests\Support\TestCase;
use Nyholm\Psr7\ServerRequest;

final class FloodTest extends TestCase
{
    private const ALWAYS = ['2000-01-01', '2999-12-31'];

    public function testTheSubdomainsOfOneSpammerLeaveRoomForEveryRealReferrer(): void
    {
        $views = self::analytics($this->daemon());
        foreach ([...array_map(fn ($n) => "s$n.spam.co.uk", range(1, 600)), 'a.example', 'b.co.uk'] as $referrer) {
            $views->record('post', 1, ['referrer' => $referrer], at: self::NOON);
        }
        $rows = array_map(current(...), $views->breakdown('referrer', self::DAY, self::DAY));
        $this->assertSame([1, 1], [$rows['a.example'], $rows['b.co.uk']]);
        $this->assertLessThan(30, count($rows));
    }

    public static function kinds(): array
    {
        return [
            'referrers' => ['referrer', '%s.example'], 'campaigns' => ['campaign', '%s'], 'sources' => ['source', '%s'],
        ];
    }

    /** @dataProvider kinds */
    public function testWhatIsPopularGetsAPlaceAfterAnyFlood(string $dimension, string $form): void
    {
        $views = self::analytics($this->daemon(), valuesPerDay: 20);
        $record = fn ($value) => $views->record('post', 1, [$dimension => sprintf($form, $value)], at: self::NOON);
        foreach (range(1, 4) as $_) {
            array_map(fn ($n) => $record("spam$n"), range(1, 100));
        }
        array_map($record, array_fill(0, 50, 'real'));
        $rows = array_map(current(...), $views->breakdown($dimension, self::DAY, self::DAY));
        // Two values got in at their second view and two at their fourth, so the next needs eight.
        $this->assertSame([43, 26, 450], [$rows[sprintf($form, 'real')], count($rows), array_sum($rows)]);
    }

    public function testAPopularPathGetsAPlaceAfterAFlood(): void
    {
        $views = self::analytics($this->daemon(), pathsPerDay: 10);
        foreach ([...range(1, 200), ...array_fill(0, 30, 'real')] as $path) {
            $request = new ServerRequest('GET', "/$path", ['User-Agent' => Browser::AGENT]);
            $this->assertNotSame(Recorded::Failed, $views->recordRequest($request));
        }
        $top = array_column($views->top(...self::ALWAYS, limit: 2), 'views', 'id');
        $this->assertSame(['other' => 191, '/real' => 29], $top);
    }

    public function testACampaignKeepsItsFirstSpellingOnAllShardsUntilThatDayIsPruned(): void
    {
        $shards = (new Cluster($this->scratch, 3))->label()->shards();
        $views = self::analytics($shards);
        $views->record('post', 0, ['campaign' => 'Autumn Sale'], at: self::NOON);
        foreach (range(1, 20) as $id) {
            $views->record('post', $id, ['campaign' => 'AUTUMN SALE'], at: self::NOON + $id % 2 * 86400);
        }
        $this->assertSame(['Autumn Sale' => self::figures(21, 0)], $views->breakdown('campaign', ...self::ALWAYS));
        $views->prune('2026-10-25');
        $this->assertSame(['AUTUMN SALE' => self::figures(10, 0)], $views->breakdown('campaign', ...self::ALWAYS));
    }
}
