<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import;

use Memcounter\ImportException;

/**
 * The lines of a file, plain or gzipped, whatever their endings, and without a byte order mark.
 *
 * @internal
 */
final class Lines
{
    private const BYTES_MAX = 1 << 20;

    /** Small enough that no block can inflate to more than a few megabytes. */
    private const BLOCK = 1 << 13;

    /** @return \Generator<int, string> by number, from 1 */
    public static function of(string $path): \Generator
    {
        $rest = '';
        $number = 0;
        foreach (self::blocks($path) as $position => $block) {
            $text = $position === 0 && str_starts_with($block, "\xef\xbb\xbf") ? substr($block, 3) : $rest . $block;
            // A CR at the end of a block may be half of a CRLF.
            $lines = \str_contains($text, "\r")
                ? preg_split('/\r*\n|\r(?!\r*$)/D', $text) ?: []
                : \explode("\n", $text);
            $rest = (string) \array_pop($lines);
            foreach ($lines as $line) {
                yield ++$number => $line;
            }
            if (\strlen($rest) > self::BYTES_MAX) {
                throw new ImportException("$path, line " . ($number + 1) . ': the line is longer than a megabyte');
            }
        }
        yield ++$number => rtrim($rest, "\r\x1a");
    }

    /**
     * PHP's gzopen() reads a file that is cut short as if it were whole, so this inflates by itself.
     *
     * @return \Generator<int, string>
     */
    private static function blocks(string $path): \Generator
    {
        $stream = (is_dir($path) ? false : @fopen($path, 'rb')) ?: throw new ImportException("cannot read $path");
        $block = (string) fread($stream, self::BLOCK);
        $isGzipped = str_starts_with($block, "\x1f\x8b");
        $inflater = null;
        for (; $block !== ''; $block = $left !== '' ? $left : (string) fread($stream, self::BLOCK)) {
            $left = '';
            if (!$isGzipped) {
                yield $block;
                continue;
            }
            $inflater ??= inflate_init(ZLIB_ENCODING_GZIP) ?: throw new ImportException('zlib has failed');
            $before = inflate_get_read_len($inflater);
            $text = @inflate_add($inflater, $block);
            yield $text !== false ? $text : throw new ImportException("$path is damaged");
            if (inflate_get_status($inflater) === ZLIB_STREAM_END) {
                // Another gzipped part may follow.
                $left = substr($block, inflate_get_read_len($inflater) - $before);
                $inflater = null;
            }
        }
        if ($inflater !== null) {
            throw new ImportException("$path is cut short");
        }
    }
}
