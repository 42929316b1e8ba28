<?php

declare(strict_types=1);

namespace Memcounter;

/** What Analytics::record() counted. */
enum Recorded
{
    /** Nothing: the event id had been recorded already. */
    case Retry;

    /** A view only: there was no visitor, or it was not the visitor's first. */
    case View;

    /** A view and a deduplicated view. */
    case FirstView;
}
