<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

/**
 * Fills in the templates. They write every value through text() or label().
 *
 * @internal
 */
final class Page
{
    private const OVERVIEW_ROWS = 10;
    private const ROWS_A_PAGE = 100;

    public function __construct(private readonly string $name)
    {
    }

    public function overview(Report $report): Response
    {
        return $this->respond(200, $this->render('header', report: $report) . $this->render(
            'overview',
            report: $report,
            chart: Chart::of($report),
            tables: $report->isEmpty() ? [] : $report->tables(self::OVERVIEW_ROWS),
        ));
    }

    public function table(Report $report, string $name): Response
    {
        $lastPage = (int) ceil(Report::ROWS_MAX / self::ROWS_A_PAGE);
        $number = min($report->query->page, $lastPage);
        $offset = ($number - 1) * self::ROWS_A_PAGE;
        $table = $report->table($name, $offset, min(self::ROWS_A_PAGE, Report::ROWS_MAX - $offset));
        return $this->respond(200, $this->render('header', report: $report) . $this->render(
            'whole-table',
            query: $report->query,
            table: $table,
            number: $number,
            hasNext: $table->hasMore && $number < $lastPage,
        ));
    }

    public function message(int $status, string $heading, string $advice): Response
    {
        return $this->respond($status, $this->render('message', status: $status, heading: $heading, advice: $advice));
    }

    public function name(): string
    {
        return $this->text($this->name);
    }

    public function text(string $text): string
    {
        return htmlspecialchars($text, ENT_QUOTES | ENT_SUBSTITUTE, 'UTF-8');
    }

    /** Isolated, so that right-to-left text cannot reorder what stands beside it. */
    public function label(Label $label): string
    {
        $code = $label->code === null ? '' : " data-code=\"$label->code\"";
        return "<bdi$code>{$this->text($label->text)}</bdi>";
    }

    /** Each named argument becomes a variable of the template, and this object becomes $page. */
    public function render(string $template, mixed ...$variables): string
    {
        extract(['page' => $this] + $variables);
        ob_start();
        try {
            require __DIR__ . "/templates/$template.php";
            return (string) ob_get_contents();
        } finally {
            ob_end_clean();
        }
    }

    /** The style and the script are in the page, and its policy lets nothing else load or run. */
    private function respond(int $status, string $content): Response
    {
        $style = (string) file_get_contents(__DIR__ . '/assets/dashboard.css');
        $script = (string) file_get_contents(__DIR__ . '/assets/dashboard.js');
        $hash = static fn (string $code): string
            => "'sha256-" . base64_encode(hash('sha256', str_replace("\r\n", "\n", $code), binary: true)) . "'";
        return new Response($status, [
            'Content-Type' => 'text/html; charset=utf-8',
            'Content-Security-Policy' => "default-src 'none'; style-src {$hash($style)}; script-src {$hash($script)}; "
                . "img-src data:; base-uri 'none'; form-action 'self'; frame-ancestors 'self'",
        ], $this->render('layout', content: $content, style: $style, script: $script));
    }
}
