<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Http;

use DeviceDetector\Cache\CacheInterface;

/**
 * Keeps the detector's rules as JSON, since parsing its YAML takes a good part of a second.
 * A folder that cannot be used costs only that time.
 *
 * @internal
 */
final class RuleCache implements CacheInterface
{
    private readonly ?string $folder;

    public function __construct(?string $folder)
    {
        $this->folder = CacheFolder::open($folder);
    }

    public function fetch(string $id): mixed
    {
        return $this->contains($id) ? json_decode((string) @file_get_contents($this->file($id)), true) : false;
    }

    public function contains(string $id): bool
    {
        return $this->folder !== null && is_file($this->file($id));
    }

    /** The file gets its name only when it is whole. */
    public function save(string $id, mixed $data, int $lifeTime = 0): bool
    {
        if ($this->folder === null) {
            return false;
        }
        $draft = $this->file($id) . '.' . bin2hex(random_bytes(8));
        if (@file_put_contents($draft, json_encode($data)) && @rename($draft, $this->file($id))) {
            return true;
        }
        @unlink($draft);
        return false;
    }

    public function delete(string $id): bool
    {
        return $this->contains($id) && @unlink($this->file($id));
    }

    /** The detector never asks for this, since its ids have its version in them. */
    public function flushAll(): bool
    {
        return false;
    }

    private function file(string $id): string
    {
        return "$this->folder/" . rawurlencode($id) . '.json';
    }
}
