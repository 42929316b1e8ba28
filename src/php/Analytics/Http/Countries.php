<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Http;

use MaxMind\Db\Reader;
use Memcounter\ConfigurationException;

/**
 * Looks addresses up in a MaxMind file.
 *
 * @internal
 */
final class Countries
{
    private const SEEN_MAX = 100_000;

    private ?Reader $reader = null;

    /** @var array<string, string> by address */
    private array $seen = [];

    public function __construct(private readonly string $file)
    {
    }

    /** @return string the code, or '' */
    public function find(#[\SensitiveParameter] string $address): string
    {
        if (\count($this->seen) === self::SEEN_MAX) {
            $this->seen = [];
        }
        return $this->seen[$address] ??= filter_var($address, FILTER_VALIDATE_IP) ? $this->lookUp($address) : '';
    }

    private function lookUp(#[\SensitiveParameter] string $address): string
    {
        try {
            $this->reader ??= new Reader($this->file);
            $isCovered = $this->reader->metadata()->ipVersion === 6 || !str_contains($address, ':');
            $code = $isCovered ? $this->reader->get($address)['country']['iso_code'] ?? '' : '';
        } catch (\Exception $failure) {
            $cause = str_replace($address, 'an address', $failure->getMessage());
            throw new ConfigurationException("the country database $this->file is unusable: $cause");
        }
        return is_string($code) ? $code : '';
    }
}
