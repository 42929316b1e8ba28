<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

/**
 * @var Page $page
 * @var Chart $chart
 * @var Query $query
 */

// Lengths are percentages, so the chart fits any width while its text keeps its size.
$percent = static fn (float $length): string => round($length, 3) . '%';
$width = 100 / count($chart->bars);
$barWidth = min($width * 0.76, 10);
$rectangle = static fn (string $class, float $middle, float $width, float $height): string => sprintf(
    '<rect class="%s" x="%s" y="%s" width="%s" height="%s" rx="2"/>',
    $class,
    ...array_map($percent, [$middle - $width / 2, 100 - $height, $width, $height]),
);
$heading = "{$query->dates->describe()}, by $chart->unit";
$names = Labels::figures($query->metric, $chart->inner === 'visitors');
$drawn = ['views' => $names['views'], $chart->inner => $names[$chart->inner]];
$reading = static function (Bar $bar) use ($page, $drawn): string {
    $parts = [];
    foreach ($drawn as $figure => $name) {
        $parts[] = lcfirst($name) . ' ' . ($bar->$figure === null ? 'not counted' : $page->number($bar->$figure));
    }
    return "{$bar->name()}: " . implode(', ', $parts);
};
$url = static fn (Bar $bar): string
    => $query->dates->days() > 1 ? $page->text($query->url($bar->dates->parameters())) : '';
$exports = $chart->unit === 'month' ? [Csv::MONTHS => 'CSV', Csv::CHART => 'CSV by day'] : [Csv::CHART => 'CSV'];

?>
<div class="row apart">
    <p class="reading">
        <span id="reading"><?= $page->text($heading) ?></span>
        <a id="open" tabindex="-1" hidden>Open</a>
    </p>
    <small>
        <?php foreach ($drawn as $figure => $name) : ?>
            <span class="key <?= $figure ?>"><?= $page->text($name) ?></span>
        <?php endforeach ?>
    </small>
</div>
<div id="chart" tabindex="0" role="slider" aria-label="Chart of <?= $page->text($heading) ?>"
     aria-valuemin="1" aria-valuemax="<?= count($chart->bars) ?>" aria-valuenow="<?= count($chart->bars) ?>">
    <div class="scale">
        <?php foreach ($chart->scale as $value) : ?>
            <span><?= $page->number($value) ?></span>
        <?php endforeach ?>
    </div>
    <svg>
        <?php foreach ($chart->scale as $value) : ?>
            <?php $y = $percent(100 - $chart->height($value)) ?>
            <line x2="100%" y1="<?= $y ?>" y2="<?= $y ?>"/>
        <?php endforeach ?>
        <?php foreach ($chart->bars as $index => $bar) : ?>
            <?php $middle = ($index + 0.5) * $width ?>
            <g data-reading="<?= $page->text($reading($bar)) ?>" data-url="<?= $url($bar) ?>">
                <?= $rectangle('band', $middle, $width, 100) ?>
                <?php foreach (array_keys($drawn) as $figure) : ?>
                    <?= $rectangle($figure, $middle, $barWidth, $chart->height($bar->$figure ?? 0)) ?>
                <?php endforeach ?>
            </g>
            <?php if (($tick = $chart->tick($index)) !== null) : ?>
                <text x="<?= $percent($middle) ?>" y="100%" dy="20"><?= $page->text($tick) ?></text>
            <?php endif ?>
        <?php endforeach ?>
    </svg>
</div>
<div class="below">
    <details id="numbers">
        <summary>Show the numbers</summary>
        <table>
            <thead>
                <tr>
                    <th scope="col" class="name"><?= ucfirst($chart->unit) ?></th>
                    <?php foreach ($names as $name) : ?>
                        <th scope="col"><?= $page->text($name) ?></th>
                    <?php endforeach ?>
                </tr>
            </thead>
            <tbody>
                <?php foreach ($chart->bars as $bar) : ?>
                    <tr>
                        <th scope="row" class="name">
                            <a<?= $url($bar) === '' ? '' : " href=\"{$url($bar)}\"" ?>>
                                <?= $page->text($bar->name()) ?>
                            </a>
                        </th>
                        <?php foreach (array_keys($names) as $figure) : ?>
                            <td data-figure="<?= $figure ?>"><?= $page->number($bar->$figure) ?></td>
                        <?php endforeach ?>
                    </tr>
                <?php endforeach ?>
            </tbody>
        </table>
    </details>
    <p class="row links">
        <?php foreach ($exports as $export => $text) : ?>
            <a href="<?= $page->text($query->url(['export' => $export])) ?>"
               aria-label="<?= $text ?>: the chart's numbers"><?= $text ?></a>
        <?php endforeach ?>
    </p>
</div>
