<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

/**
 * @var Page $page
 * @var Report $report
 * @var Chart $chart
 * @var list<Table> $tables
 */

$query = $report->query;
$dates = $query->dates;
$isFiltered = $query->where !== [] || $query->type !== null;

?>
<main>
    <section class="card">
        <div class="totals">
            <?php foreach ($report->totals() as $id => $total) : ?>
                <?= $page->render('total', id: $id, total: $total, isToday: $dates->period === 'today') ?>
            <?php endforeach ?>
        </div>
        <?= $page->render('chart', chart: $chart, query: $query) ?>
    </section>

    <?php if ($report->isEmpty()) : ?>
        <p class="card" id="empty">
            Nothing was counted in this period<?= $isFiltered ? ' with these filters' : '' ?>.
        </p>
    <?php endif ?>

    <div class="tables">
        <?php foreach ($tables as $table) : ?>
            <section class="card" id="<?= $page->text($table->name) ?>">
                <?= $page->render('table', table: $table, query: $query) ?>
                <p class="row links">
                    <?php if ($table->hasMore) : ?>
                        <a href="<?= $page->text($query->url(['table' => $table->name])) ?>"
                           aria-label="Show all: <?= $page->text($table->heading) ?>">Show all</a>
                    <?php endif ?>
                    <a href="<?= $page->text($query->url(['export' => $table->name])) ?>"
                       aria-label="CSV: <?= $page->text($table->heading) ?>">CSV</a>
                </p>
            </section>
        <?php endforeach ?>
    </div>
</main>
<footer>
    <p>
        Days and hours are those of <?= $page->text($report->timezone()) ?>.
        <?php if ($dates->period !== 'all') : ?>
            The figures are compared with <?= Dates::describe($report->previous['from'], $report->previous['to']) ?>.
        <?php endif ?>
    </p>
    <p>
        A unique view is a visitor's first view of a page on a day.
        <?php if (!$report->hasVisitorsAndHours()) : ?>
            Visitors and hours are kept for the site and for each page, so these filters hide them.
        <?php else : ?>
            Visitors are an estimate, in which each counts once in the period.
        <?php endif ?>
    </p>
</footer>
