<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Write;

use Memcounter\Analytics\Layout;
use Memcounter\Analytics\View;
use Memcounter\Recorded;

/**
 * Several views as one atomic request. A guard cannot skip just one view, so the markers are read
 * first. The write then holds only if those that were missing still are.
 *
 * @internal
 */
final class Batch
{
    /** @var array<int, Recorded> what becomes of each view, once plan() has run */
    public array $results = [];
    public int $guardCount = 0;

    /** @var array<string, string> by key: the command that reads it */
    private array $reads = [];

    /** @var array<int, string> the keys of markers, by the position of their view */
    private array $events = [];

    /** @var array<int, string> */
    private array $visitors = [];

    /** @var array<string, int> what the daemon has at those keys, or will have */
    private array $stored = [];
    private string $guards = '';
    private string $writes = '';

    /** @var array<string, true> the commands that mark days as recorded */
    private array $marks = [];

    private readonly Amounts $amounts;

    /** @param array<int, View> $views */
    public function __construct(private readonly Spelling $spelling, private readonly array $views)
    {
        $this->amounts = new Amounts();
        foreach ($views as $position => $view) {
            if ($view->event !== '') {
                $this->events[$position] = $key = $spelling->event($view);
                $this->reads[$key] = ";count $key";
            }
            if ($view->visitor !== '') {
                $this->visitors[$position] = $key = $spelling->visitor($view);
                $this->reads[$key] = ";get $key";
            }
        }
    }

    /** The commands whose answers plan() takes, each after a semicolon. */
    public function reads(): string
    {
        return implode($this->reads);
    }

    /**
     * @param list<string> $answers
     * @return string the guards and then the writes, each after a semicolon
     */
    public function plan(array $answers): string
    {
        $this->stored = array_combine(array_keys($this->reads), array_map(intval(...), $answers));
        foreach ($this->views as $position => $view) {
            $this->results[$position] = $this->add($position, $view);
        }
        return $this->guards . $this->writes . implode(array_keys($this->marks))
            . $this->amounts->commands($this->spelling->root);
    }

    private function add(int $position, View $view): Recorded
    {
        $event = $this->events[$position] ?? null;
        if ($event !== null) {
            if (!$this->takeIfMissing($event)) {
                return Recorded::Retry;
            }
            $this->writes .= ";once $event-$view->date " . Layout::EVENT_SECONDS;
        }
        $visitor = $this->visitors[$position] ?? null;
        $isFirst = $visitor !== null && $this->takeIfMissing($visitor);
        if ($isFirst) {
            $this->writes .= ";once $visitor " . Layout::VISITOR_SECONDS;
        }
        if ($visitor !== null) {
            $this->writes .= $this->spelling->sightings($view);
        }
        if ($view->network !== null) {
            $this->writes .= $this->spelling->network($view);
        }
        $this->marks[$this->spelling->recorded($view)] = true;
        $this->amounts->add($view, $view->count - (int) $isFirst);
        return $isFirst ? Recorded::FirstView : Recorded::View;
    }

    /** Whether the marker is missing, in which case the request will depend on that. */
    private function takeIfMissing(string $marker): bool
    {
        if ($this->stored[$marker] !== 0) {
            return false;
        }
        $this->stored[$marker] = 1;
        $this->guards .= ";below $marker 1";
        $this->guardCount++;
        return true;
    }
}
