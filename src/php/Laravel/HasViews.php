<?php

declare(strict_types=1);

namespace Memcounter\Laravel;

use Illuminate\Database\Eloquent\Builder;
use Illuminate\Database\Eloquent\Collection;
use Memcounter\Analytics;

/**
 * For an Eloquent model whose pages are counted. If the daemon fails, that is reported, a count is
 * null and a list is empty, so the page still appears.
 *
 * @phpstan-ignore trait.unused (applications use it)
 */
trait HasViews
{
    /** @internal Not an attribute, since save() would look for its column. */
    public ?int $loadedViewCount = null;

    /**
     * Fetches the counts of a whole list in one request, after which viewCount() makes none.
     *
     * @template T of iterable<static>
     * @param T $models an array, a collection or a paginator
     * @return T
     */
    public static function loadViewCounts(iterable $models): iterable
    {
        $byType = [];
        foreach ($models as $model) {
            [$type, $id] = Models::subject($model);
            $byType[$type][$id][] = $model;
        }
        foreach ($byType as $type => $byId) {
            $totals = app(Failsafe::class)->read(
                static fn (Analytics $analytics): array => $analytics->totals("$type", array_keys($byId)),
            );
            foreach ($totals ?? [] as $id => $figures) {
                foreach ($byId[$id] as $model) {
                    $model->loadedViewCount = $figures['views'];
                }
            }
        }
        return $models;
    }

    /** All its views, ever. */
    public function viewCount(): ?int
    {
        if (!$this->exists) {
            return 0;
        }
        if ($this->loadedViewCount === null) {
            static::loadViewCounts([$this]);
        }
        return $this->loadedViewCount;
    }

    /** About how many different visitors it has had in so many days, today included. */
    public function visitorCount(int $days = 30): ?int
    {
        if (!$this->exists) {
            return 0;
        }
        return app(Failsafe::class)->read(fn (Analytics $analytics): int
            => $analytics->visitors($analytics->today($days - 1), $analytics->today(), ...Models::subject($this)));
    }

    /**
     * Ends a query, as in Post::where('published', true)->mostRead(). It chooses among the 1,000 most read.
     *
     * @param Builder<static> $query
     * @return Collection<int, static> most views first, in so many days, today included
     */
    public function scopeMostRead(Builder $query, int $days = 7, int $limit = 10): Collection
    {
        $top = app(Failsafe::class)->read(fn (Analytics $analytics): array
            => $analytics->top($analytics->today($days - 1), $analytics->today(), $this->getMorphClass(), limit: 1000));
        $ranked = array_column($top ?? [], 'id');

        // As a scope, this condition also holds for a query with an "or" in it.
        $among = static fn (array $ids): Builder => (clone $query)->withGlobalScope(
            'mostRead',
            static fn (Builder $scoped): Builder => $scoped->whereKey($ids),
        );
        $allowed = $among($ranked)->toBase()->select($this->getQualifiedKeyName())->pluck($this->getKeyName())->all();
        $winners = array_slice(array_intersect($ranked, $allowed), 0, $limit);
        $places = array_flip($winners);
        return $among($winners)->get()
            ->sortBy(static fn (self $model): int => $places[(string) $model->getKey()])
            ->values();
    }

    /** Removes its history, and returns how many views that was. Unlike the counts, it throws after a failure. */
    public function forgetViews(): int
    {
        $this->loadedViewCount = null;
        return app(Analytics::class)->forget(...Models::subject($this));
    }

    /** What the dashboard calls it. A model with no text in `title` or `name` may override this. */
    public function viewsTitle(): ?string
    {
        foreach (['title', 'name'] as $attribute) {
            if ($this->hasAttribute($attribute) && is_string($title = $this->getAttribute($attribute))) {
                return $title;
            }
        }
        return null;
    }
}
