<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Write;

use Memcounter\Analytics\Layout;
use Memcounter\Analytics\Replies;
use Memcounter\Analytics\Store;
use Memcounter\Analytics\View;
use Memcounter\Recorded;
use Memcounter\RequestException;

/**
 * Writes one view as one request, which assumes the usual case. If a guard finds otherwise, nothing
 * has changed, and a BatchWriter looks closer: at a new configuration, a new referrer or a retry.
 *
 * @internal
 */
final class Recorder
{
    private readonly Spelling $spelling;
    private readonly bool $hasShards;

    /** Every request starts with guards: the daemon is the right one, and knows this configuration. */
    private readonly string $head;
    private readonly int $headCount;

    public function __construct(private readonly Store $store)
    {
        $this->spelling = new Spelling($store->root);
        $this->hasShards = count($store->deployment->daemons) > 1;
        $guards = [...$store->deployment->guards(), 'atleast '];
        $this->head = implode(';', $guards);
        $this->headCount = count($guards);
    }

    public function record(View $view): Recorded
    {
        if ($view->count !== 1) {
            return $this->lookCloser($view);
        }
        $request = "$this->head{$this->store->settings->acceptedOn($view->host)} 1";
        $guardCount = $this->headCount;
        foreach ($this->store->quotas->openValues($view) as $kind => $value) {
            $request .= ";atleast {$this->store->quotas->key($view->date, $kind, $value)} 1";
            $guardCount++;
        }
        if ($view->event !== '') {
            // A guard on a branch fails. The date lies below it so that pruning can find the marker.
            $event = $this->spelling->event($view);
            $request .= ";below $event 1;once $event-$view->date " . Layout::EVENT_SECONDS;
            $guardCount++;
        }
        if ($view->network !== null) {
            $request .= $this->spelling->network($view);
        }
        $request .= $this->spelling->recorded($view);
        $increments = $this->spelling->increments;
        $repeats = '';
        foreach (Layout::counters($view) as $section => $levels) {
            $request .= $increments[$section] . $levels;
            $repeats .= $increments[$section + Layout::REPEATS] . $levels;
        }
        if ($view->visitor !== '') {
            // A visitor's first view stops at this last guard, before it counts as a repeat.
            $marker = $this->spelling->visitor($view);
            $request .= $this->spelling->sightings($view)
                . ";inc $marker;expire $marker " . Layout::VISITOR_SECONDS . ";atleast $marker 2";
        }

        $route = $this->hasShards ? $view->route() : '0';
        $stop = Replies::firstLetter($this->store->deployment->writer->request($request . $repeats, $route));
        return match (true) {
            $stop === null => Recorded::View,
            $stop[0] < $guardCount => $this->lookCloser($view),
            $stop[1] === 'F' => Recorded::FirstView,
            default => throw Replies::notStored($this->store->root, $stop[1]),
        };
    }

    /**
     * Views go to one daemon in a few large requests, and through a proxy subject by subject.
     *
     * @param list<View> $views
     * @return list<Recorded>
     */
    public function recordMany(array $views): array
    {
        $byRoute = [];
        foreach ($views as $position => $view) {
            $byRoute[$this->hasShards ? $view->route() : '0'][$position] = $view;
        }
        $results = [];
        foreach ($byRoute as $route => $alike) {
            $writer = new BatchWriter($this->store, $this->store->deployment->writer, "$route");
            try {
                $results += $writer->write($alike);
            } catch (RequestException $failure) {
                $isPartlyWritten = $results !== [] || $writer->hasWritten;
                throw $isPartlyWritten ? new RequestException($failure->reason, true) : $failure;
            }
        }
        ksort($results);
        return array_values($results);
    }

    private function lookCloser(View $view): Recorded
    {
        return $this->recordMany([$view])[0];
    }
}
