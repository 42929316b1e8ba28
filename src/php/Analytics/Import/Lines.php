<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import;

use Memcounter\ImportException;

/**
 * The lines of a file, plain or gzipped, whatever their endings. A byte order mark may make it UTF-16.
 *
 * @internal
 */
final class Lines
{
    private const BYTES_MAX = 1 << 20;
    private const BYTE_ORDER_MARK = "\u{FEFF}";
    private const UTF_16_MARKS = ["\xff\xfe", "\xfe\xff"];
    private const GZIP_MARK = "\x1f\x8b";

    /** Small enough that no block can inflate to more than a few megabytes. */
    private const BLOCK = 1 << 13;

    /** @return \Generator<int, string> by number, from 1 */
    public static function of(string $path): \Generator
    {
        $rest = '';
        $number = 0;
        foreach (self::blocks($path) as $position => $block) {
            if ($position === 0 && str_starts_with($block, self::BYTE_ORDER_MARK)) {
                $block = substr($block, strlen(self::BYTE_ORDER_MARK));
            }
            $text = $rest . $block;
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

    /** @return \Generator<int, string> the file's text in pieces, numbered from 0 */
    private static function blocks(string $path): \Generator
    {
        $stream = is_dir($path) ? false : @fopen($path, 'rb');
        if ($stream === false) {
            throw new ImportException("cannot read $path");
        }
        if (!is_file($path)) {
            throw new ImportException("$path is a pipe, but an import reads twice: save it as a file");
        }
        $block = (string) fread($stream, self::BLOCK);
        if (in_array(substr($block, 0, 2), self::UTF_16_MARKS, true)) {
            yield from self::fromUtf16($stream, $block);
            return;
        }
        if (str_starts_with($block, self::GZIP_MARK)) {
            yield from self::inflate($path, $stream, $block);
            return;
        }
        while ($block !== '') {
            yield $block;
            $block = (string) fread($stream, self::BLOCK);
        }
    }

    /**
     * @param resource $stream
     * @param string $block what has been read of it
     * @return \Generator<int, string>
     */
    private static function fromUtf16(mixed $stream, string $block): \Generator
    {
        $mark = substr($block, 0, 2);
        for ($block = substr($block, 2); $block !== ''; $block = (string) fread($stream, self::BLOCK)) {
            // The two halves of a surrogate pair must stay together.
            $isHalf = (ord(substr($block, $mark === self::UTF_16_MARKS[0] ? -1 : -2, 1)) & 0xfc) === 0xd8;
            yield mb_convert_encoding($mark . $block . ($isHalf ? fread($stream, 2) : ''), 'UTF-8', 'UTF-16');
        }
    }

    /**
     * PHP's gzopen() reads a file that is cut short as if it were whole, so this inflates by itself.
     *
     * @param resource $stream
     * @param string $block what has been read of it
     * @return \Generator<int, string>
     */
    private static function inflate(string $path, mixed $stream, string $block): \Generator
    {
        $inflater = null;
        while ($block !== '') {
            $inflater ??= inflate_init(ZLIB_ENCODING_GZIP) ?: throw new ImportException('zlib has failed');
            $before = inflate_get_read_len($inflater);
            $text = @inflate_add($inflater, $block);
            if ($text === false) {
                throw new ImportException("$path is damaged");
            }
            yield $text;

            $unused = '';
            if (inflate_get_status($inflater) === ZLIB_STREAM_END) {
                // Another gzipped part may follow.
                $unused = substr($block, inflate_get_read_len($inflater) - $before);
                $inflater = null;
            }
            $block = $unused !== '' ? $unused : (string) fread($stream, self::BLOCK);
        }
        if ($inflater !== null) {
            throw new ImportException("$path is cut short");
        }
    }
}
