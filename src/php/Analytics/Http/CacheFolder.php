<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Http;

/**
 * The folder in which a site's processes share what they can do without.
 *
 * @internal
 */
final class CacheFolder
{
    /** @return ?string null if it cannot be made */
    public static function open(?string $given): ?string
    {
        if ($given !== null) {
            return is_dir($given) || @mkdir($given, recursive: true) ? $given : null;
        }
        // Anyone can make a folder among the temporary files, so it has to be this user's own.
        $probe = @tmpfile();
        $user = $probe === false ? null : (fstat($probe) ?: [])['uid'] ?? null;
        $folder = sys_get_temp_dir() . "/memcounter-agents-$user";
        @mkdir($folder, 0700);
        return !is_link($folder) && @fileowner($folder) === $user ? $folder : null;
    }
}
