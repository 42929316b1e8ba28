<?php

declare(strict_types=1);

namespace Memcounter\Laravel;

use Illuminate\Http\Request;
use Illuminate\Http\Response;
use Illuminate\Support\Facades\Gate;
use Memcounter\Analytics;
use Memcounter\Dashboard;

final class DashboardController
{
    /** A gate that the application has not defined allows nobody. */
    public const GATE = 'viewMemcounter';

    public function __invoke(Request $request, Analytics $analytics): Response
    {
        RecordView::skip();
        $dashboard = new Dashboard(
            $analytics,
            allow: static fn (): bool => Gate::allows(self::GATE),
            titles: Models::titles(...),
            name: config('app.name') . ' statistics',
            onFailure: report(...),
        );
        // Laravel trims the request's own parameters, and a filter must be the stored value exactly.
        parse_str((string) $request->server->get('QUERY_STRING'), $parameters);
        $answer = $dashboard->respond($parameters);
        return new Response($answer->body, $answer->status, $answer->headers);
    }
}
