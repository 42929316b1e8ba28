<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

/**
 * Fills in the templates. They write every value through text(), label() or number().
 *
 * @internal
 */
final class Page
{
    private const OVERVIEW_ROWS = 10;
    private const ROWS_A_PAGE = 100;

    public function __construct(private readonly string $name, private readonly Labels $labels)
    {
    }

    public function overview(Report $report): Response
    {
        $totals = new Totals($report);
        $chart = Chart::of($report);
        $tables = $report->total['views'] === 0
            ? []
            : (new Tables($report, $this->labels))->overview(self::OVERVIEW_ROWS);
        $content = $this->render('jumps', tables: $tables)
            . $this->header($report->query, $report)
            . $this->render('overview', report: $report, totals: $totals, chart: $chart, tables: $tables);
        return $this->respond(200, $this->title($report->query), $content);
    }

    public function table(Report $report, string $name): Response
    {
        $query = $report->query;
        $table = (new Tables($report, $this->labels))->whole($name, $query->page, self::ROWS_A_PAGE);
        $content = $this->header($query, $report)
            . $this->render('whole-table', query: $query, table: $table, size: self::ROWS_A_PAGE);
        return $this->respond(200, $this->title($query, Table::heading($name)), $content);
    }

    /** The form and the filters stay, so that the owner has only the slip to put right. */
    public function mistakes(Query $query): Response
    {
        $heading = 'There is a mistake in this address';
        return $this->respond(400, $heading, $this->header($query, null) . $this->render(
            'message',
            heading: $heading,
            advice: implode(' ', $query->mistakes),
            link: ['Go on without it', $query->urlHere([])],
        ));
    }

    public function message(int $status, string $heading, string $advice): Response
    {
        $link = $status === 400 ? ['Show the last 30 days', '?'] : null;
        $content = "<header><h1>{$this->name()}</h1></header>\n"
            . $this->render('message', heading: $heading, advice: $advice, link: $link);
        return $this->respond($status, $heading, $content);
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
    public function label(string $label): string
    {
        return "<bdi>{$this->text($label)}</bdi>";
    }

    public function number(?int $number): string
    {
        return $number === null ? '–' : number_format($number);
    }

    /** @param array<string, string> $fields */
    public function hiddenFields(array $fields): string
    {
        $inputs = '';
        foreach ($fields as $name => $value) {
            $inputs .= "<input type=\"hidden\" name=\"{$this->text($name)}\" value=\"{$this->text($value)}\">";
        }
        return $inputs;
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

    private function header(Query $query, ?Report $report): string
    {
        $metrics = [Query::DEFAULT_METRIC, ...$report?->select()->metrics() ?? [], $query->metric];
        return $this->render(
            'header',
            query: $query,
            filters: $this->labels->filters($query),
            metrics: array_unique($metrics),
            live: $query->where === [] ? $report?->select()->liveVisitors() : null,
            warnings: $report?->analytics->warnings() ?? [],
        );
    }

    /** Such as "Views by Country, 1 – 24 Oct 2026, Device: Mobile". */
    private function title(Query $query, ?string $table = null): string
    {
        $figure = Labels::figures($query->metric)['views'] . ($table === null ? '' : " by $table");
        $filters = $this->labels->describeFilters($query);
        return implode(', ', array_filter([$figure, $query->dates->describe(), $filters]));
    }

    /** The style and the script are in the page, and its policy lets nothing else load or run. */
    private function respond(int $status, string $title, string $content): Response
    {
        $style = (string) file_get_contents(__DIR__ . '/assets/dashboard.css');
        $script = (string) file_get_contents(__DIR__ . '/assets/dashboard.js');
        $hash = static fn (string $code): string
            => "'sha256-" . base64_encode(hash('sha256', str_replace("\r\n", "\n", $code), binary: true)) . "'";
        return new Response($status, [
            'Content-Type' => 'text/html; charset=utf-8',
            'Content-Security-Policy' => "default-src 'none'; style-src {$hash($style)}; script-src {$hash($script)}; "
                . "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'self'; frame-ancestors 'self'",
        ], $this->render('layout', title: $title, content: $content, style: $style, script: $script));
    }
}
