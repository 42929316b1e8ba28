<?php

declare(strict_types=1);

namespace Memcounter\Laravel;

use Illuminate\Database\Eloquent\Model;
use Illuminate\Database\Eloquent\Relations\Relation;
use Illuminate\Routing\Route;

/**
 * Between models and subjects. A model's type is its morph class, and its id is its key.
 *
 * @internal
 */
final class Models
{
    /**
     * What a route's page is about: the last of its bound models that has views, as in /blogs/{blog}/posts/{post}.
     * A word after it, as in /posts/{post}/edit, makes it a page about something else.
     */
    public static function boundTo(Route $route): ?Model
    {
        foreach (array_reverse($route->parameters()) as $name => $parameter) {
            if ($parameter instanceof Model && self::hasViews($parameter::class)) {
                $wordAfter = '~\{' . preg_quote("$name", '~') . '\??}.*/[^{/]+(?:/|$)~';
                return preg_match($wordAfter, $route->uri()) === 1 ? null : $parameter;
            }
        }
        return null;
    }

    /** @return array{string, int|string} */
    public static function subject(Model $model): array
    {
        $key = $model->getKey();
        return [(string) $model->getMorphClass(), is_int($key) ? $key : (string) $key];
    }

    /**
     * @param list<int|string> $ids
     * @return array<int|string, ?string>
     */
    public static function titles(string $type, array $ids): array
    {
        $class = Relation::getMorphedModel($type) ?? $type;
        if (!is_subclass_of($class, Model::class) || !self::hasViews($class)) {
            return [];
        }
        // Drafts and deleted models have had views too.
        $titles = [];
        foreach ($class::query()->withoutGlobalScopes()->findMany($ids) as $model) {
            // @phpstan-ignore method.notFound (HasViews has it)
            $titles[self::subject($model)[1]] = $model->viewsTitle();
        }
        return $titles;
    }

    private static function hasViews(string $class): bool
    {
        return in_array(HasViews::class, class_uses_recursive($class), true);
    }
}
