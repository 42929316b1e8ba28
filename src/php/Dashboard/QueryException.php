<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

/**
 * The address asks for something that cannot be shown. The message is for the person who opened it.
 *
 * @internal
 */
final class QueryException extends \RuntimeException
{
}
