<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

/** @internal */
final class Label
{
    /** @param 'region'|'language'|null $code set if the text is such a code, for which the browser has a name */
    public function __construct(public readonly string $text, public readonly ?string $code = null)
    {
    }
}
