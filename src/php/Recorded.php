<?php

declare(strict_types=1);

namespace Memcounter;

/** What a call of Analytics counted. */
enum Recorded
{
    /** Nothing: the event id had been recorded already. */
    case Retry;

    /** A view only: there was no visitor, or it was not the visitor's first. */
    case View;

    /** A view and a deduplicated view. */
    case FirstView;

    /** Only from recordRequest(): nothing, since no person opened a page, or its path is left out. */
    case Skipped;

    /** Only from recordRequest(): the daemon failed, and the site's onFailure has been told. */
    case Failed;
}
