<?php

declare(strict_types=1);

namespace Memcounter;

/** A part of the history is still in the layout of release 1.0.0, so a report would be short. */
final class MigrationException extends ConfigurationException
{
}
