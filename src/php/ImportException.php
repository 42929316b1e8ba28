<?php

declare(strict_types=1);

namespace Memcounter;

/** A file cannot be imported. The message names the file, the line and the cause. */
final class ImportException extends \RuntimeException
{
}
