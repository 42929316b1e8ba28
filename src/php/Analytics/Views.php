<?php

declare(strict_types=1);

namespace Memcounter\Analytics;

use DateTimeInterface;
use InvalidArgumentException;
use Memcounter\Dimension\Dimensions;
use Memcounter\Dimension\Text;
use Memcounter\Wire\Syntax;

/**
 * Checks what a caller says of a view, and makes a View of it.
 *
 * @internal
 */
final class Views
{
    public const COUNT_MAX = 1_000_000_000_000;
    private const NAMES_MAX = 1000;

    /** @var array<int|string, string> the levels of the types and metrics in use */
    private array $names = [];

    public function __construct(
        private readonly Calendar $calendar,
        private readonly Dimensions $dimensions,
        private readonly Hasher $hasher,
    ) {
    }

    /**
     * Takes the arguments of Analytics::record().
     *
     * @param array<mixed> $dimensions
     */
    public function make(
        string $type,
        mixed $id = null,
        array $dimensions = [],
        #[\SensitiveParameter] int|string|false|null $visitor = null,
        int|string|false|null $eventId = null,
        DateTimeInterface|int|false|null $at = null,
        string $metric = 'views',
        int $count = 1,
    ): View {
        if ($at === false) {
            throw new InvalidArgumentException('the time is false: could it not be parsed?');
        }
        if ($count < 1 || $count > self::COUNT_MAX) {
            throw new InvalidArgumentException('the count must be from 1 to ' . self::COUNT_MAX . ", not $count");
        }
        $now = \time();
        $time = $at instanceof DateTimeInterface ? $at->getTimestamp() : $at ?? $now;
        [$date, $hour] = $this->calendar->dateAndHour($time);
        $view = new View(
            $date,
            $hour,
            $this->names[$metric] ?? $this->name($metric, 'metric'),
            $this->names[$type] ?? $this->name($type, 'subject type'),
            \is_int($id) && $id >= 0 ? "$id" : self::maskedId($id),
            $this->dimensions->levels($dimensions),
            $count,
        );
        $view->given = $dimensions;
        $view->visitor = (string) $visitor;
        $view->event = (string) $eventId;
        $this->hasher->identify($view);
        if ($time <= $now && $time > $now - Layout::LIVE_SECONDS) {
            $view->tick = \intdiv($time, Layout::TICK_SECONDS);
        }
        return $view;
    }

    /** @param string $what what the name is of, for the message if it is refused */
    public function name(string $name, string $what): string
    {
        if (count($this->names) === self::NAMES_MAX) {
            $this->names = [];
        }
        return $this->names[$name] = Syntax::level(Text::check($name, $what));
    }

    /** The level under which a subject's id is recorded. A path loses its email addresses. */
    public static function maskedId(mixed $id): string
    {
        return self::id(\is_string($id) && \str_starts_with($id, '/') ? Text::withoutEmails($id) : $id);
    }

    /** The level of a subject's id. */
    public static function id(mixed $id): string
    {
        if ($id === null) {
            return Layout::NO_ID;
        }
        $text = \is_string($id) || \is_int($id) || $id instanceof \Stringable ? (string) $id : null;
        if ($text === null || $text === '' || \strlen($text) > Syntax::NAME_MAX) {
            throw new InvalidArgumentException(
                'a subject id is an integer or a text of 1 to ' . Syntax::NAME_MAX . ' bytes, not '
                . ($text === null ? get_debug_type($id) : Syntax::quote($text))
            );
        }
        return Syntax::level($text);
    }
}
