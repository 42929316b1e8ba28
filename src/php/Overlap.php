<?php

declare(strict_types=1);

namespace Memcounter;

/** What the import of a CSV file does with a day that has views of the same metric already. */
enum Overlap
{
    /** Imports nothing at all, and says why. */
    case Refuse;

    /** Takes the place of what earlier CSV files brought to the day. A day that has only other views is skipped. */
    case Replace;

    case Add;
    case Skip;
}
