<?php

declare(strict_types=1);

namespace Memcounter\Laravel;

use Illuminate\Contracts\Http\Kernel as KernelContract;
use Illuminate\Database\Eloquent\Model;
use Illuminate\Foundation\Http\Kernel;
use Illuminate\Http\Request;
use Illuminate\Routing\Middleware\ValidateSignature;
use Illuminate\Routing\Route;
use Illuminate\Routing\Router;
use Illuminate\Support\Str;

/**
 * What a route's page counts as: its pattern if its path has a secret, or else its model, or else its path.
 *
 * @internal
 */
final class Routes
{
    /** A parameter's name in snake case. A country_code or a sort_key is no secret. */
    private const SECRET_NAME = '/token|secret|passw|(?:^|_)(?:signature|hash|otp|nonce|jwt|invite|invitation)(?:$|_)'
        . '|^(?:(?:api|access|auth|login|licen[cs]e|share|reset|verif|confirm|activat|unsubscri)[a-z]*_?)?'
        . '(?:key|code)$/D';

    /** Whatever its name, such a value was made by Str::random() or a hash. */
    private const SECRET_VALUE = '/^(?=.*\d)[a-z\d]{32,}$/iD';

    /** @return ?array{string, int|string} a type and an id; null to count it by its path */
    public static function subjectOf(Request $request, mixed $route): ?array
    {
        if (!$route instanceof Route || !$route->hasParameters()) {
            return null;
        }
        $model = Models::boundTo($route);
        if ($request->query->has('signature') || self::isSigned($route) || self::hasSecret($route, $model)) {
            return ['page', '/' . ltrim($route->uri(), '/')];
        }
        return $model === null ? null : Models::subject($model);
    }

    public static function isRecorded(Route $route): bool
    {
        $kernel = app(KernelContract::class);
        return ($kernel instanceof Kernel && $kernel->hasMiddleware(RecordView::class))
            || in_array(RecordView::class, self::middleware($route), true);
    }

    private static function isSigned(Route $route): bool
    {
        foreach (self::middleware($route) as $name) {
            if (is_string($name) && is_a(Str::before($name, ':'), ValidateSignature::class, allow_string: true)) {
                return true;
            }
        }
        return $route->named('password.reset', '*.password.reset', 'verification.verify', '*.verification.verify');
    }

    /** @param ?Model $model the page's own. It is stored by its key, whatever the path finds it by. */
    private static function hasSecret(Route $route, ?Model $model): bool
    {
        foreach (array_filter($route->originalParameters(), is_string(...)) as $name => $value) {
            $names = array_map(Str::snake(...), ["$name", $route->bindingFieldFor($name) ?? '']);
            $isSecret = preg_grep(self::SECRET_NAME, $names) || preg_match(self::SECRET_VALUE, $value) === 1;
            if ($isSecret && ($model === null || $route->parameter($name) !== $model)) {
                return true;
            }
        }
        return false;
    }

    /** @return array<mixed> */
    private static function middleware(Route $route): array
    {
        // Making the kernel also tells the router what each alias and group stands for.
        app(KernelContract::class);
        return app(Router::class)->gatherRouteMiddleware($route);
    }
}
