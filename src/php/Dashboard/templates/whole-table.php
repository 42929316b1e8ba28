<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

/**
 * @var Page $page
 * @var Query $query
 * @var Table $table
 * @var int $number
 * @var bool $hasNext
 */

$pageUrl = static fn (int $number): string => $page->text($query->url(['table' => $table->name, 'page' => $number]));

?>
<main>
    <p><a href="<?= $page->text($query->url()) ?>">← Overview</a></p>
    <section class="card" id="<?= $page->text($table->name) ?>">
        <?= $page->render('table', table: $table, query: $query) ?>
    </section>
    <nav class="row" aria-label="Pages of this table">
        <?php if ($number > 1) : ?>
            <a class="button" rel="prev" href="<?= $pageUrl($number - 1) ?>">Previous</a>
        <?php endif ?>
        <?php if ($hasNext) : ?>
            <a class="button" rel="next" href="<?= $pageUrl($number + 1) ?>">Next</a>
        <?php endif ?>
        <a class="button" href="<?= $page->text($query->url(['export' => $table->name])) ?>">Download as CSV</a>
    </nav>
</main>
