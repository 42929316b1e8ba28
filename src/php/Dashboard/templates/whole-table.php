<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

/**
 * @var Page $page
 * @var Query $query
 * @var Table $table
 * @var int $size the rows of a full page
 */

$number = intdiv($table->offset, $size) + 1;
$last = $table->offset + count($table->rows);
$pageUrl = static fn (int $number): string => $page->text($query->urlHere(['page' => $number]));
$all = match (true) {
    $table->count > Tables::ROWS_MAX => 'more than ' . $page->number(Tables::ROWS_MAX) . ' rows',
    $table->count === 1 => '1 row',
    default => $page->number($table->count) . ' rows',
};
$summary = ($query->search === null ? ucfirst($all) : $page->number($table->matchCount) . " found in $all")
    . ($number > 1 || $table->hasMore ? ", showing {$page->number($table->offset + 1)} to {$page->number($last)}" : '');

?>
<main>
    <div class="row apart">
        <p><a href="<?= $page->text($query->url()) ?>">← Overview</a></p>
        <form id="search" class="row" role="search">
            <input type="search" name="search" value="<?= $page->text($query->search ?? '') ?>"
                   aria-label="Words to find">
            <?= $page->hiddenFields($query->hiddenFields('search')) ?>
            <button class="button">Search</button>
        </form>
    </div>
    <section class="card whole" id="<?= $page->text($table->name) ?>">
        <p id="count"><small><?= $page->text($summary) ?></small></p>
        <?= $page->render('table', table: $table, query: $query, isWhole: true) ?>
        <nav class="row" aria-label="Pages of this table">
            <?php if ($number > 1) : ?>
                <a class="button" rel="prev" href="<?= $pageUrl($number - 1) ?>">Previous</a>
            <?php endif ?>
            <?php if ($table->hasMore && $last < Tables::ROWS_MAX) : ?>
                <a class="button" rel="next" href="<?= $pageUrl($number + 1) ?>">Next</a>
            <?php endif ?>
            <?php $export = $query->url(['export' => $table->name, 'search' => $query->search]) ?>
            <a class="button" href="<?= $page->text($export) ?>">Download as CSV</a>
        </nav>
    </section>
</main>
