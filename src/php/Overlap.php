<?php

declare(strict_types=1);

namespace Memcounter;

/** What an import does with a day that has views of the same metric already, unless they and it are all logs. */
enum Overlap
{
    /** Imports nothing at all, and says why. */
    case Refuse;

    /** A CSV file takes the place of what earlier ones brought to the day. Any other such day is skipped. */
    case Replace;

    case Add;
    case Skip;
}
