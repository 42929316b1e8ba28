<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

/**
 * @var Page $page
 * @var Report $report
 * @var Totals $totals
 * @var Chart $chart
 * @var list<Table> $tables
 */

$query = $report->query;
$isFiltered = $query->where !== [] || $query->type !== null;

?>
<main>
    <section class="card">
        <div class="totals">
            <?php foreach ($totals->figures as $id => $total) : ?>
                <div id="<?= $page->text($id) ?>">
                    <h2><?= $page->text($total->name) ?></h2>
                    <strong><?= $page->number($total->value) ?></strong>
                    <small>
                        <?php if ($total->change) : ?>
                            <b class="<?= $total->change > 0 ? 'up' : 'down' ?>">
                                <?= $total->change > 0 ? '+' : '−' ?><?= number_format(abs($total->change), 1) ?>%
                            </b>
                        <?php elseif ($total->change !== null) : ?>
                            <b>0.0%</b>
                        <?php endif ?>
                        <?= nl2br($page->text($total->note)) ?>
                    </small>
                </div>
            <?php endforeach ?>
            <?php if ($totals->note !== null) : ?>
                <small id="uncompared"><?= $page->text($totals->note) ?></small>
            <?php endif ?>
        </div>
        <?= $page->render('chart', chart: $chart, query: $query) ?>
    </section>

    <?php if ($report->total['views'] === 0) : ?>
        <p class="card" id="empty">
            Nothing was counted in this period<?= $isFiltered ? ' with these filters' : '' ?>.
        </p>
    <?php endif ?>

    <div class="tables">
        <?php foreach ($tables as $table) : ?>
            <?php $heading = $page->text(Table::heading($table->name)) ?>
            <section class="card" id="<?= $page->text($table->name) ?>">
                <?= $page->render('table', table: $table, query: $query, isWhole: false) ?>
                <p class="row links">
                    <a href="<?= $page->text($query->url(['table' => $table->name])) ?>"
                       aria-label="Show all: <?= $heading ?>">Show all</a>
                    <a href="<?= $page->text($query->url(['export' => $table->name])) ?>"
                       aria-label="CSV: <?= $heading ?>">CSV</a>
                </p>
            </section>
        <?php endforeach ?>
    </div>
</main>
<footer>
    <p>Days and hours are those of <?= $page->text($report->analytics->timezone()) ?>.</p>
    <p>
        Visitors are an estimate, in which each counts once in the period. They are kept by page, source,
        referring site, campaign, country and device, for one filter at a time.
    </p>
    <p>A unique view is a visitor's first view of a page on a day, so it does not count people.</p>
</footer>
