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
$barWidth = min(count($chart->bars) > 100 ? $width : $width * 0.76, 10);
$rectangle = static fn (string $class, float $middle, float $width, float $height): string => sprintf(
    '<rect class="%s" x="%s" y="%s" width="%s" height="%s" rx="2"/>',
    $class,
    ...array_map($percent, [$middle - $width / 2, 100 - $height, $width, $height]),
);
$heading = Dates::describe($query->dates->from, $query->dates->to) . ", by $chart->unit";

?>
<div class="row apart">
    <p id="reading"><?= $page->text($heading) ?></p>
    <small>
        <span class="key views"><?= $page->text(ucfirst($chart->outer)) ?></span>
        <span class="key"><?= $page->text(ucfirst($chart->inner)) ?></span>
    </small>
</div>
<div id="chart" tabindex="0" role="slider" aria-label="Chart of <?= $page->text($heading) ?>"
     aria-valuemin="1" aria-valuemax="<?= count($chart->bars) ?>" aria-valuenow="<?= count($chart->bars) ?>">
    <div class="scale">
        <?php foreach ($chart->scale as $value) : ?>
            <span><?= number_format($value) ?></span>
        <?php endforeach ?>
    </div>
    <svg>
        <?php foreach ($chart->scale as $value) : ?>
            <?php $y = $percent(100 - $chart->height($value)) ?>
            <line x2="100%" y1="<?= $y ?>" y2="<?= $y ?>"/>
        <?php endforeach ?>
        <?php foreach ($chart->bars as $index => $bar) : ?>
            <?php $middle = ($index + 0.5) * $width ?>
            <g data-reading="<?= $page->text($chart->reading($bar)) ?>" data-url="<?= $page->text($bar->url ?? '') ?>">
                <?= $rectangle('band', $middle, $width, 100) ?>
                <?= $rectangle('views', $middle, $barWidth, $chart->height($bar->views)) ?>
                <?= $rectangle('inner', $middle, $barWidth, $chart->height($bar->inner)) ?>
            </g>
            <?php if ($chart->hasTick($index)) : ?>
                <text x="<?= $percent($middle) ?>" y="100%" dy="20"><?= $page->text($bar->tick) ?></text>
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
                    <?php foreach ([$chart->unit, $chart->outer, $chart->inner] as $column) : ?>
                        <th scope="col"><?= $page->text(ucfirst($column)) ?></th>
                    <?php endforeach ?>
                </tr>
            </thead>
            <tbody>
                <?php foreach ($chart->bars as $bar) : ?>
                    <tr>
                        <th scope="row">
                            <a<?= $bar->url === null ? '' : " href=\"{$page->text($bar->url)}\"" ?>>
                                <?= $page->text($bar->name) ?>
                            </a>
                        </th>
                        <td><?= number_format($bar->views) ?></td>
                        <td><?= number_format($bar->inner) ?></td>
                    </tr>
                <?php endforeach ?>
            </tbody>
        </table>
    </details>
    <a href="<?= $page->text($query->url(['export' => Csv::CHART])) ?>" aria-label="CSV: the chart's numbers">CSV</a>
</div>
